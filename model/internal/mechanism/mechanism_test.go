package mechanism

import (
	"math"
	"slices"
	"testing"

	"condp/internal/autodiff"
	"condp/model"
	"condp/numerics/equation"
)

// sized binds equations to a channel x that falls by its own size in a unit of time.
func sized(t *testing.T, text string, size, unit float64) *Mechanism {
	t.Helper()
	law, err := model.Equations{Text: text, Columns: equation.Columns{Channels: []string{"x"}}}.Law()
	if err != nil {
		t.Fatal(err)
	}
	traj := model.Trajectory{Times: []float64{0, unit, 2 * unit}, Values: []float64{2 * size, size, 0}}
	m, err := New(law, model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{traj}), nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSizesFollowTheUnits(t *testing.T) {
	const text = "x' = v - most*x/(half + x) - drag*x^2*sin(w*t)\nv' = nn()"
	const size, unit = 1e7, 1e-3
	plain, other := sized(t, text, 1, 1), sized(t, text, size, unit)
	for i, want := range []float64{size, size / unit, size / unit, size, 1 / size / unit, 1 / unit, size / unit / unit} {
		if got := other.Sizes[i] / plain.Sizes[i]; math.Abs(got/want-1) > 0.01 || math.Abs(math.Log(plain.Sizes[i])) > 1 {
			t.Errorf("%q has the size %g, and %g times that in the other units; want about 1 and %g", plain.Variables()[i], plain.Sizes[i], got, want)
		}
	}
}

func TestAnAxisKeepsItsBoundsAndItsStart(t *testing.T) {
	m := sized(t, "x' = a + b + c + d + e\nparameter a = -3, b = 5 in [2, inf], c = -4 in [-inf, -1], d = 0.3 in [0, 1], e in [7, 9]", 1, 1)
	for i, want := range []float64{-3, 5, -4, 0.3, 8} {
		a, p := m.Axes[i], m.Parameters[i]
		value, slope := a.Value(a.Start)
		above, _ := a.Value(a.Start + 1e-7)
		low, _ := a.Value(-50)
		high, _ := a.Value(50)
		if math.Abs(value-want) > 1e-12 || math.Abs((above-value)/1e-7-slope) > 1e-5 || min(low, high) < p.Lower || max(low, high) > p.Upper {
			t.Errorf("%v starts at %g with the slope %g, and reaches %g and %g", p, value, slope, low, high)
		}
	}
}

func TestATapeAgreesWithTheProgram(t *testing.T) {
	for _, rate := range []string{
		"2*3 - x/k + -k*x^3 + x^-2", "exp(-k*x)*log(x/4) + sqrt(2*x)", "sin(x) - cos(k*x) + tanh(k - x)",
		"min(x, k) - 3*max(x, 1) + abs(k - x)", "x^1.5 + x^k + 2^x + log(-(-x))", "1e30*x*1e30*k/1e60",
	} {
		m := sized(t, "x' = "+rate+"\nparameter k = 1", 1, 1)
		var tape autodiff.Tape[float32]
		rows, point, want := make([]Row, 2), []float64{1.7, 0.6, 0, 0}, make([]float64, 1)
		for i := range rows {
			v, values := tape.Input(1, 1)
			rows[i], values[0] = Row{v, -1e3}, float32(point[i]/-1e3)
		}
		out := RecordRate(&tape, m, 0, 2, rows, tape.Filled(1, 1, 1))
		tape.Grad(out)[0] = 1
		tape.Backward()
		got := []float64{float64(tape.Value(out)[0]) / 2, float64(tape.Grad(rows[0].Var)[0]) / -2e3, float64(tape.Grad(rows[1].Var)[0]) / -2e3}
		p := m.Compile(m.Rates)
		p.Evaluate(want, point)
		want = append(want, p.Gradient(0)[:2]...)
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
			t.Errorf("%s and its slopes are %v, want %v", rate, got, want)
		}
	}
}

func TestAStateJustBelowZeroHasARoot(t *testing.T) {
	m, got := sized(t, "x' = 1 - sqrt(x) - x^1.5 + x*log(x) + x^3", 1, 1), make([]float64, 1)
	m.Compile(m.Rates).Evaluate(got, []float64{-1e-9, 0, 0})
	if !(math.Abs(got[0]-1) < 1e-6) {
		t.Errorf("the rate is %g, want 1", got[0])
	}
}
