package autodiff_test

import (
	"fmt"
	"math"
	"testing"

	ad "condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/numerics/random"
)

type tape = ad.Tape[float64]

type squash struct{ w ad.Var }

func (s *squash) Apply(t *tape, i int, x ad.Var) ad.Var {
	return t.Shift(t.Dense(s.w, ad.None, x, ad.Tanh), float64(i))
}

func normals(key random.Key, n int) []float64 {
	r, values := key.Rand(), make([]float64, n)
	for i := range values {
		values[i] = r.NormFloat64()
	}
	return values
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// powers lists the rows of each monomial. They leave row 3 out.
var powers = [][]int{{0}, {2}, {1, 0}, {2, 2}, {1, 2}, {0, 0, 0}, {2, 1, 0}}

var monomials = func() *ad.Monomials {
	m := new(ad.Monomials)
	for _, rows := range powers {
		m.Add(rows...)
	}
	return m
}()

func TestPolynomialIsItsSumOfProducts(t *testing.T) {
	const lanes = 5
	key := random.NewKey(3, "test")
	w, x := normals(key.At(0), 2*len(powers)), normals(key.At(1), 3*lanes)
	w[2], w[4], w[5] = 0, 0, 0 // which leaves one row with no term, and one with only itself
	var tp tape
	got := tp.Value(tp.Polynomial(monomials, tp.Param(w, nil, 2, len(powers)), tp.Filled(2, lanes, 7),
		tp.Param(x, nil, 1, lanes), tp.Param(x[lanes:], nil, 2, lanes)))
	for at := range got {
		want := 7.0
		for i, rows := range powers {
			term := w[at/lanes*len(powers)+i]
			for _, row := range rows {
				term *= x[row*lanes+at%lanes]
			}
			want += term
		}
		if math.Abs(got[at]-want) > 1e-12 {
			t.Errorf("element %d is %g, want %g", at, got[at], want)
		}
	}
}

func TestBothModesMatchFiniteDifferences(t *testing.T) {
	key := random.NewKey(1, "test")
	alongX, alongY := normals(key.At(1), 9), normals(key.At(2), 16)
	transform := func(x, y []float64) func(*tape, []ad.Var) ad.Var {
		s := ad.NewSeparable(3, 4, x, y)
		return func(t *tape, v []ad.Var) ad.Var { return t.Transform(s, v[0]) }
	}
	dense := func(act ad.Activation) func(*tape, []ad.Var) ad.Var {
		return func(t *tape, v []ad.Var) ad.Var { return t.Dense(v[0], v[1], v[2], act) }
	}
	layer, one, two := [][2]int{{3, 4}, {3, 1}, {4, 19}}, [][2]int{{3, 5}}, [][2]int{{3, 5}, {3, 5}}
	cases := map[string]struct {
		shapes [][2]int
		f      func(*tape, []ad.Var) ad.Var
	}{
		"dense":       {layer, dense(ad.Linear)},
		"dense silu":  {layer, dense(ad.SiLU)},
		"dense tanh":  {layer, dense(ad.Tanh)},
		"combine":     {two, func(t *tape, v []ad.Var) ad.Var { return t.Combine([]float64{2, -3, 0.5}, v[0], v[1], v[0]) }},
		"addmul":      {two, func(t *tape, v []ad.Var) ad.Var { return t.AddMul(v[0], v[1], t.Mul(v[0], v[0])) }},
		"exp log":     {one, func(t *tape, v []ad.Var) ad.Var { return t.Log(t.Shift(t.Exp(v[0]), 1)) }},
		"inverse":     {one, func(t *tape, v []ad.Var) ad.Var { return t.Inverse(t.Shift(t.Tanh(v[0]), 2)) }},
		"bound":       {one, func(t *tape, v []ad.Var) ad.Var { return t.Mul(t.Bound(v[0], 0.5), t.Bound(v[0], 50)) }},
		"clip":        {one, func(t *tape, v []ad.Var) ad.Var { return t.Clip(v[0], -0.5, 0.7) }},
		"products":    {[][2]int{{6, 5}, {3, 5}}, func(t *tape, v []ad.Var) ad.Var { return t.Products(ad.Mixture(3, 2), v[0], v[1]) }},
		"squares":     {one, func(t *tape, v []ad.Var) ad.Var { return t.Products(ad.Mixture(3, 1), v[0], v[0]) }},
		"stack rows":  {two, func(t *tape, v []ad.Var) ad.Var { return t.Rows(t.Stack(t.Filled(1, 5, 2), v[0], v[1]), 2, 4) }},
		"reshape sum": {one, func(t *tape, v []ad.Var) ad.Var { return t.Sum(t.Exp(t.Reshape(v[0], 5, 3))) }},
		"gather":      {one, func(t *tape, v []ad.Var) ad.Var { return t.Gather(v[0], []int{4, 0, 0, 2}) }},
		"scatter":     {one, func(t *tape, v []ad.Var) ad.Var { return t.Scatter(v[0], []int{1, 1, 0, 3, 1}, 4) }},
		"attend":      {[][2]int{{3, 9}, {3, 9}}, func(t *tape, v []ad.Var) ad.Var { return t.Attend(v[0], v[1], []int{0, 4, 5, 5, 9}) }},
		"separable":   {[][2]int{{2, 12}}, transform(alongX, alongY)},
		"along x":     {[][2]int{{2, 12}}, transform(alongX, nil)},
		"along y":     {[][2]int{{2, 12}}, transform(nil, alongY)},
		"step": {two, func(t *tape, v []ad.Var) ad.Var {
			return t.Step(v[0], t.Filled(3, 5, 0.3), []float64{2, -1, 1}, v[1], v[0], t.Exp(v[1]))
		}},
		"polynomial": {[][2]int{{2, len(powers)}, {2, 5}, {2, 5}, {2, 5}}, func(t *tape, v []ad.Var) ad.Var {
			return t.Polynomial(monomials, v[0], v[1], v[2], v[3])
		}},
		"recompute": {[][2]int{{3, 3}, {3, 5}}, func(t *tape, v []ad.Var) ad.Var {
			s := &squash{t.Scale(0.5, v[0])}
			return t.Recompute(s, 1, t.Recompute(s, 0, v[1]))
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for moved, shape := range c.shapes {
				direction := normals(key.With("direction"), shape[0]*shape[1])
				var tp tape
				eval := func(step float64) ([]ad.Var, ad.Var) {
					tp.Reset()
					var args []ad.Var
					for i, s := range c.shapes {
						v, value := tp.Input(s[0], s[1])
						copy(value, normals(key.With(name).At(i), len(value)))
						args = append(args, v)
					}
					for i, d := range direction {
						tp.Value(args[moved])[i] += step * d
					}
					return args, c.f(&tp, args)
				}
				_, y := eval(1e-6)
				probe := normals(key.With("probe"), len(tp.Value(y)))
				above := dot(probe, tp.Value(y))
				_, y = eval(-1e-6)
				want := (above - dot(probe, tp.Value(y))) / 2e-6

				args, y := eval(0)
				copy(tp.Grad(y), probe)
				tp.Backward()
				copy(tp.Tangent(args[moved]), direction)
				tp.Forward(ad.Mark{})
				for mode, got := range map[string]float64{"reverse": dot(tp.Grad(args[moved]), direction), "forward": dot(probe, tp.Tangent(y))} {
					if want == 0 || math.Abs(got-want) > 1e-6*(1+math.Abs(want)) {
						t.Errorf("argument %d, %s mode: got %g, want %g", moved, mode, got, want)
					}
				}
			}
		})
	}
}

func TestLaneGradientsAreEachLanesOwn(t *testing.T) {
	key := random.NewKey(2, "test")
	const lanes = 5
	w, bias, x := normals(key.At(0), 12), normals(key.At(1), 3), normals(key.At(2), 4*lanes)
	var tp tape
	perLane, perLaneBias := make([]float64, 8*lanes), make([]float64, 3*lanes)
	var wanted []kernels.Term // the first two rows
	for i := range int32(8) {
		wanted = append(wanted, kernels.Term{Dst: i, A: i / 4, B: i % 4})
	}
	biases := []kernels.Term{{Dst: 0, A: 0}, {Dst: 1, A: 1}, {Dst: 2, A: 2}}
	y := tp.Dense(tp.LaneParam(w, perLane, 3, 4, wanted), tp.LaneParam(bias, perLaneBias, 3, 1, biases), tp.Param(x, nil, 4, lanes), ad.SiLU)
	tp.Grad(tp.Sum(y))[0] = 1
	tp.Backward()
	for lane := range lanes {
		tp.Reset()
		grad, biasGrad := make([]float64, 12), make([]float64, 3)
		y := tp.Dense(tp.Param(w, grad, 3, 4), tp.Param(bias, biasGrad, 3, 1), tp.Gather(tp.Param(x, nil, 4, lanes), []int{lane}), ad.SiLU)
		tp.Grad(tp.Sum(y))[0] = 1
		tp.Backward()
		for i := range 8 {
			if math.Abs(perLane[i*lanes+lane]-grad[i]) > 1e-12 || math.Abs(perLaneBias[i%3*lanes+lane]-biasGrad[i%3]) > 1e-12 {
				t.Fatalf("lane %d, element %d differs from the lane's gradient on its own", lane, i)
			}
		}
	}
}

func TestAttendAveragesTheOthers(t *testing.T) {
	var tp tape
	memory := tp.Param([]float64{1, 2, 6, 9}, nil, 1, 4)
	got := tp.Value(tp.Attend(tp.Filled(1, 4, 0), memory, []int{0, 3, 4}))
	if fmt.Sprint(got) != "[4 3.5 1.5 0]" {
		t.Errorf("got %v", got)
	}
}

func ExampleTape() {
	var t ad.Tape[float32]
	x, value := t.Input(1, 2)
	copy(value, []float32{3, -1})
	loss := t.Sum(t.Mul(x, x))
	t.Grad(loss)[0] = 1
	t.Backward()
	fmt.Println(t.Value(loss), t.Grad(x))
	// Output: [10] [6 -2]
}
