package ode

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"condp/internal/kernels"
)

func scalarProblem[T kernels.Float](f func(t, y float64) float64, start T) Problem[T] {
	return Problem[T]{Start: []T{start}, Field: func(rate []T, t float64, y []T) { rate[0] = T(f(t, float64(y[0]))) }}
}

func mustSolve[T kernels.Float](t *testing.T, s *Adaptive[T], p Problem[T], times ...float64) []T {
	t.Helper()
	states := make([]T, len(times)*len(p.Start))
	if err := s.Solve(states, p, times); err != nil {
		t.Fatal(err)
	}
	return states
}

func TestAdaptiveMeetsItsTolerance(t *testing.T) {
	t.Run("float32", func(t *testing.T) { meetsTolerance[float32](t, 1e-3, 1e-6) })
	t.Run("float64", func(t *testing.T) { meetsTolerance[float64](t, 1e-3, 1e-6, 1e-12) })
}

func meetsTolerance[T kernels.Float](t *testing.T, tolerances ...float64) {
	times := []float64{0, 0.1, 0.1, math.Nextafter(0.1, 1), 0.73, 2.9, 10}
	for _, tolerance := range tolerances {
		s := &Adaptive[T]{RelTol: tolerance, AbsTol: tolerance}
		for i, y := range mustSolve(t, s, scalarProblem[T](bell, 1), times...) {
			if miss := math.Abs(float64(y) - bellAt(times[i])); !(miss < 10*tolerance) {
				t.Errorf("tolerance %g: off by %g at t = %g", tolerance, miss, times[i])
			}
		}
	}
}

// timesAsked solves p up to a time, and returns the state there and each time at which the field was evaluated.
func timesAsked(t *testing.T, tolerance float64, p Problem[float64], end float64) (state, times []float64) {
	t.Helper()
	field := p.Field
	p.Field = func(rate []float64, time float64, y []float64) {
		times = append(times, time)
		field(rate, time, y)
	}
	state = mustSolve(t, &Adaptive[float64]{RelTol: tolerance, AbsTol: tolerance}, p, end)
	return state, times
}

func TestAdaptiveWorkGrowsAtOrderFive(t *testing.T) {
	spring := Problem[float64]{Start: []float64{1, 0}, Field: func(rate []float64, _ float64, y []float64) { rate[0], rate[1] = y[1], -y[0] }}
	run := func(tolerance float64) (miss, steps float64) {
		y, times := timesAsked(t, tolerance, spring, 30)
		return math.Hypot(y[0]-math.Cos(30), y[1]+math.Sin(30)), float64(len(times))
	}
	coarse, few := run(1e-7)
	fine, many := run(1e-11)
	if order := math.Log(coarse/fine) / math.Log(many/few); math.Abs(order-5) > 0.3 {
		t.Errorf("the error falls at order %.2f in the steps", order)
	}
}

func TestAdaptiveLongStateMatchesShort(t *testing.T) {
	want, short := timesAsked(t, 1e-6, scalarProblem(bell, 1.0), 5)
	copies := Problem[float64]{Start: slices.Repeat([]float64{1}, longState+3), Field: func(rate []float64, t float64, y []float64) {
		for i := range y {
			rate[i] = bell(t, y[i])
		}
	}}
	states, long := timesAsked(t, 1e-6, copies, 5)
	for _, y := range states {
		if math.Abs(y-want[0]) > 1e-12 || len(long) != len(short) {
			t.Fatalf("got %v in %d evaluations, want %v in %d", y, len(long), want[0], len(short))
		}
	}
	s, times := new(Adaptive[float64]), []float64{5}
	if allocations := testing.AllocsPerRun(3, func() { _ = s.Solve(states, copies, times) }); allocations != 0 {
		t.Errorf("a warm solve allocates %v times", allocations)
	}
}

func TestAdaptiveEvents(t *testing.T) {
	p := scalarProblem(func(_, y float64) float64 { return -y }, 0.0)
	p.Events = []float64{-1, 0, 0.7, 1, 1, 3, 4}
	var fired []int
	p.Jump = func(event int, y []float64) { y[0]++; fired = append(fired, event) }
	times := []float64{0, 0.5, 1, 3}
	for i, y := range mustSolve(t, &Adaptive[float64]{RelTol: 1e-11, AbsTol: 1e-11}, p, times...) {
		want := 0.0
		for _, dose := range p.Events[1:] {
			if dose < times[i] {
				want += math.Exp(dose - times[i])
			}
		}
		if math.Abs(y-want) > 1e-9 {
			t.Errorf("y(%g) = %v, want %v", times[i], y, want)
		}
	}
	if !slices.Equal(fired, []int{1, 2, 3, 4}) {
		t.Errorf("events %v fired", fired)
	}
}

func TestAdaptiveEventSwitchesTheField(t *testing.T) {
	slope := 1.0
	p := scalarProblem(func(_, _ float64) float64 { return slope }, 0.0)
	p.Events, p.Jump = []float64{0.3}, func(int, []float64) { slope = -2 }
	if y := mustSolve(t, new(Adaptive[float64]), p, 1)[0]; math.Abs(y-(0.3-2*0.7)) > 1e-14 {
		t.Errorf("y(1) = %v", y)
	}
}

func TestAdaptiveLateOrigin(t *testing.T) {
	const origin = 1.7e9
	p := scalarProblem[float32](func(t, _ float64) float64 { return math.Cos(t - origin) }, 0)
	p.T0 = origin
	if y := mustSolve(t, new(Adaptive[float32]), p, origin+2)[0]; math.Abs(float64(y)-math.Sin(2)) > 1e-5 {
		t.Errorf("y = %v, want %v", y, math.Sin(2))
	}
}

func TestAdaptiveFailures(t *testing.T) {
	t.Run("float32", adaptiveFailures[float32])
	t.Run("float64", adaptiveFailures[float64])
}

func adaptiveFailures[T kernels.Float](t *testing.T) {
	for name, c := range map[string]struct {
		f    func(t, y float64) float64
		want error
	}{
		"pole":     {func(_, y float64) float64 { return y * y }, ErrDiverged},
		"overflow": {func(_, y float64) float64 { return 1000 * y }, ErrDiverged},
		"NaN":      {func(_, _ float64) float64 { return math.NaN() }, ErrDiverged},
		"late NaN": {func(t, _ float64) float64 { return math.Sqrt(1 - t) }, ErrDiverged},
		"stiff":    {func(t, y float64) float64 { return 1e6 * (math.Cos(t) - y) }, ErrMaxSteps},
	} {
		states := make([]T, 2)
		err := new(Adaptive[T]).Solve(states, scalarProblem[T](c.f, 1), []float64{0, 2})
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if states[0] != 1 || !math.IsNaN(float64(states[1])) {
			t.Errorf("%s: states %v, want 1 and NaN", name, states)
		}
	}
}

func TestAdaptiveRefusesDisorder(t *testing.T) {
	var s Adaptive[float64]
	p := scalarProblem(bell, 1.0)
	for _, times := range [][]float64{{2, 1}, {-1, 1}, {1, math.NaN()}, {1, math.Inf(1)}} {
		if s.Solve(make([]float64, 2), p, times) == nil {
			t.Errorf("times %v were accepted", times)
		}
	}
	p.Events = []float64{2, 1}
	if s.Solve(make([]float64, 1), p, []float64{3}) == nil {
		t.Error("descending events were accepted")
	}
}

func TestAdaptiveReuse(t *testing.T) {
	s, p, times := new(Adaptive[float32]), scalarProblem[float32](bell, 1), []float64{1, 5}
	p.Events, p.Jump = []float64{2}, func(_ int, y []float32) { y[0]++ }
	first, again := mustSolve(t, s, p, times...), make([]float32, 2)
	allocations := testing.AllocsPerRun(10, func() {
		if err := s.Solve(again, p, times); err != nil {
			t.Fatal(err)
		}
	})
	if allocations != 0 || !slices.Equal(first, again) {
		t.Errorf("a warm solve allocates %v times and gives %v, after %v", allocations, again, first)
	}
}

// A drug with a half-life of one hour is given at hours 0 and 2.
func ExampleAdaptive() {
	problem := Problem[float64]{
		Field:  func(rate []float64, _ float64, y []float64) { rate[0] = -math.Ln2 * y[0] },
		Start:  []float64{0},
		Events: []float64{0, 2},
		Jump:   func(_ int, y []float64) { y[0] += 100 },
	}
	var solver Adaptive[float64]
	levels := make([]float64, 3)
	err := solver.Solve(levels, problem, []float64{1, 2, 3})
	fmt.Printf("%.1f %v\n", levels, err)
	// Output: [50.0 25.0 62.5] <nil>
}
