package language

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

func TestStopsAreWherePartsSwitchAndTurn(t *testing.T) {
	for text, want := range map[string][]float64{
		"-k*x + (x > 1)":                  nil,
		"x*exp(-k*t)":                     nil,
		"if(t > k, x, 0)":                 {3},
		"exp(-(x*(t - 7.3)/1e-6)^2)":      {7.3},
		"abs(t - k) < 0.001":              {2.999, 3, 3.001},
		"exp(-1e6*(t*t - 8.2*t + 16.82))": {4.1, 8.2},
		"sin(t/2)^9":                      {math.Pi, 2 * math.Pi, 3 * math.Pi},
		"max(0, 1 - abs(t - 5))":          {4, 5, 6},
	} {
		got, err := Stops([]*equation.Expr{nil, mustExpr(t, text)}, map[string]float64{"k": 3}, 1, 10)
		near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
		got = slices.CompactFunc(got, near)
		if err != nil || !slices.EqualFunc(got, want, near) {
			t.Errorf("%s stops at %v, with %v; want %v", text, got, err, want)
		}
	}
	if _, err := Stops([]*equation.Expr{mustExpr(t, "sin(1e12*t)")}, nil, 0, 1); err == nil {
		t.Error("a wave of 1e11 periods is no error")
	}
}

func TestNoSwitchLiesBetweenTwoStops(t *testing.T) {
	r, switched := rand.New(rand.NewPCG(5, 6)), 0
	for range 400 {
		e := equation.New(syntax.LessEq, randomExpr(r, 2, []string{syntax.Time}), randomExpr(r, 2, []string{syntax.Time}))
		stops, err := Stops([]*equation.Expr{e}, nil, 0.1, 4)
		if err != nil {
			t.Fatalf("%s: %v", e, err)
		}
		edges, seen := slices.Concat([]float64{0.1}, stops, []float64{4}), map[float64]bool{}
		for i, from := range edges[:len(edges)-1] {
			first, last := e.Eval(map[string]float64{syntax.Time: from}), math.Nextafter(edges[i+1], from)
			if math.IsNaN(first) || last-from < 1e-9 {
				continue
			}
			seen[first] = true
			for k := range 50 {
				at := from + (last-from)*(float64(k)+0.5)/50
				if got := e.Eval(map[string]float64{syntax.Time: at}); got == 1-first {
					t.Fatalf("%s is %g at %g and %g at %g, and stops at %v", e, first, from, got, at, stops)
				}
			}
		}
		switched += len(seen) / 2
	}
	if switched < 50 {
		t.Errorf("only %d comparisons switched", switched)
	}
}
