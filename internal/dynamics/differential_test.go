package dynamics

import (
	"math"
	"testing"

	"condp/internal/language"
	"condp/numerics/equation"
)

func TestDifferentialsAreTheSlopes(t *testing.T) {
	of := map[string]*equation.Expr{"x": equation.Num(1), "y": equation.Num(0.3)}
	for _, text := range []string{
		"-x*y/(1 + x) - y", "k/x + y/k", "x^y + 2^x + y^3 + x^2 + x^1 + x^0 + x^-2 + x^0.5", "exp(x)*log(y) - sqrt(x*y)", "sin(x)*cos(y)*tanh(k*x)",
		"abs(x - y) + min(x, y) - 3*max(x, y^2) + min(max(x, 0), 1)", "if(x > y, x*x, k) + if(x - x, y, 2*y) + sign(x)*(y <= 1)*y",
	} {
		e, err := language.ParseExpr(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range [][2]float64{{0.4, 1.7}, {1.9, 0.6}} {
			const step = 1e-6
			moved := func(by float64) map[string]float64 {
				return map[string]float64{"x": at[0] + by, "y": at[1] + 0.3*by, "k": 2, Flat.Name: 0}
			}
			got, want := Differential(e, of).Eval(moved(0)), (e.Eval(moved(step))-e.Eval(moved(-step)))/(2*step)
			if !(math.Abs(got-want) < 1e-6) {
				t.Errorf("%s at %v has the differential %v, and the difference %v", text, at, got, want)
			}
		}
	}
}

func TestAnEmptyStateHasAFiniteSlope(t *testing.T) {
	for _, text := range []string{"sqrt(x)", "x^0.7", "x^k", "k^x*log(x)", "if(x > 0, 1/x, 0)"} {
		e, err := language.ParseExpr(text)
		if err != nil {
			t.Fatal(err)
		}
		d := Differential(language.Guarded(e, []string{"x"}), map[string]*equation.Expr{"x": equation.Num(1)})
		if slope := d.Eval(map[string]float64{"x": 0, "k": 0.5, Flat.Name: 0}); !(math.Abs(slope) < 50) {
			t.Errorf("%s has the slope %v at zero", text, slope)
		}
	}
}
