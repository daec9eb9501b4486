package optim

import (
	"math"
	"slices"
	"testing"
)

// rosenbrock has the residuals 10(y − x²) and 1 − x.
func rosenbrock(p []float64) Quadratic {
	x := p[0]
	valley, along := 10*(p[1]-x*x), 1-x
	return Quadratic{
		Cost:      (valley*valley + along*along) / 2,
		Gradient:  []float64{-20*x*valley - along, 10 * valley},
		Curvature: []float64{400*x*x + 1, -200 * x, -200 * x, 100},
	}
}

func minimise(t *testing.T, start []float64, cost func([]float64) Quadratic) *Marquardt {
	t.Helper()
	m, lowest := NewMarquardt(start, 1e-14), math.Inf(1)
	for trials := 1; m.Tell(cost(m.Trial)); trials++ {
		if m.At.Cost > lowest || trials > 200 {
			t.Fatalf("after %d trials the cost goes from %v to %v", trials, lowest, m.At.Cost)
		}
		lowest = m.At.Cost
	}
	return m
}

func TestMarquardtSolvesRosenbrock(t *testing.T) {
	for _, start := range [][]float64{{-1.2, 1}, {3, -4}, {0, 0}, {1, 1}} {
		if m := minimise(t, start, rosenbrock); !(math.Hypot(m.Best[0]-1, m.Best[1]-1) < 1e-5) {
			t.Errorf("from %v it ends at %v", start, m.Best)
		}
	}
}

func TestMarquardtBacksOffFromNaN(t *testing.T) {
	// The residual is log x, and the undamped step from 10 lands below zero.
	m := minimise(t, []float64{10}, func(p []float64) Quadratic {
		x, r := p[0], math.Log(p[0])
		return Quadratic{r * r / 2, []float64{r / x}, []float64{1 / (x * x)}}
	})
	if !(math.Abs(m.Best[0]-1) < 1e-6) {
		t.Errorf("it ends at %v, want 1", m.Best)
	}
}

func TestMarquardtStaysPutWithoutAWayDown(t *testing.T) {
	for name, q := range map[string]Quadratic{
		"a flat cost":        {1, []float64{1}, []float64{1}},
		"no curvature":       {1, []float64{1}, []float64{0}},
		"a NaN at the start": {math.NaN(), []float64{math.NaN()}, []float64{1}},
	} {
		if m := minimise(t, []float64{2}, func([]float64) Quadratic { return q }); !slices.Equal(m.Best, []float64{2}) {
			t.Errorf("%s: it moved to %v", name, m.Best)
		}
	}
}
