package symbolic

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"condp/internal/formula"
	"condp/numerics/equation"
	"condp/numerics/random"
)

var xy = []*equation.Expr{equation.Var("x"), equation.Var("y")}

// planted returns tables of a law of x, y and a constant k that differs between them. Both columns
// lie between 0.1 and 3 times unit, and the target has a relative noise of 0.1%.
func planted(tables int, unit float64, law func(x, y, k float64) float64) Problem {
	p, rng := Problem{Columns: xy}, random.NewKey(0, "planted").Rand()
	for i := range tables {
		t := Table{Columns: make([][]float64, 2)}
		for range 48 {
			x, y := 0.1+2.9*rng.Float64(), 0.1+2.9*rng.Float64()
			t.Columns[0], t.Columns[1] = append(t.Columns[0], unit*x), append(t.Columns[1], unit*y)
			t.Target = append(t.Target, law(x, y, 0.5+0.3*float64(i))*(1+1e-3*rng.NormFloat64()))
		}
		p.Tables = append(p.Tables, t)
	}
	return p
}

func saturating(x, y, k float64) float64 { return 0.3*y - 2*x/(k+x) }

func best(p Problem) Candidate {
	var front Front
	for island := range 2 {
		for _, c := range p.Evolve(random.NewKey(0, "test").At(island), 2000) {
			front.Add(c)
		}
	}
	return front.Ranked(1.1, 2e-3)[0]
}

func TestEvolveFindsPlantedLaws(t *testing.T) {
	for _, c := range []struct {
		want string
		unit float64
		law  func(x, y, k float64) float64
	}{
		{"k*x + k*x*y", 1, func(x, y, k float64) float64 { return x - k*x*y }},
		{"k*y + k*x/(k + x)", 1, saturating},
		{"k*y + k*x/(k + x)", 1e-6, saturating},
		{"k*y + k*sin(x)", 1, func(x, y, k float64) float64 { return -0.2*y - 4*k*math.Sin(x) }},
		{"k*y + k*sin(k*x)", 1e3, func(x, y, k float64) float64 { return -0.2*y - 4*k*math.Sin(x) }},
		{"k*x + k/(k + y^4)", 1, func(x, y, k float64) float64 { return 3/(k+y*y*y*y) - x }},
		{"k*y*exp(k*x)", 1, func(x, y, k float64) float64 { return y * math.Exp(-k*x) }},
		{"k*x*y/(k + x)", 1, func(x, y, k float64) float64 { return x * y / (k + x) }},
		{"k*x^k", 1, func(x, _, k float64) float64 { return math.Pow(x, k+0.1) }},
	} {
		p := planted(3, c.unit, c.law)
		if got := best(p); got.Formula.Shape(p.Columns) != c.want || got.Error > 3e-3 {
			t.Errorf("in units of %g, found %s with error %.2g, want %s", c.unit, got.Formula.Shape(p.Columns), got.Error, c.want)
		}
	}
}

func TestEachTableHasItsOwnConstants(t *testing.T) {
	x := formula.Factor{Column: 0, Power: 1}
	divisor := formula.Factor{Inner: formula.Formula{{Coefficient: []float64{5, 5, 5}}, {Factors: []formula.Factor{x}}}, Power: -1}
	got := planted(3, 1, saturating).Fit(formula.Formula{formula.Product([]int{0, 1}), {Factors: []formula.Factor{x, divisor}}}).Formula.Constants()
	for i, want := range [][]float64{{0.3, 0.3, 0.3}, {-2, -2, -2}, {0.5, 0.8, 1.1}} {
		for table := range want {
			if math.Abs(got[i][table]/want[table]-1) > 0.01 {
				t.Errorf("constant %d is %v, want %v", i, got[i], want)
			}
		}
	}
}

func TestPoleIsRefused(t *testing.T) {
	divisor := formula.Factor{Inner: formula.Formula{{Coefficient: []float64{-1}}, formula.Product([]int{1})}, Power: -1}
	p := planted(1, 1, func(x, _, _ float64) float64 { return 1 / (x - 1) })
	if c := p.Fit(formula.Formula{{Factors: []formula.Factor{divisor}}}); !math.IsInf(c.Error, 1) {
		t.Errorf("the error is %g", c.Error)
	}
}

func TestForbiddenTermsAreNeverUsed(t *testing.T) {
	p := planted(1, 1, func(x, y, _ float64) float64 { return x*y + math.Sin(x) })
	p.Forbidden = []string{"sin", "x*y"}
	for _, c := range p.Evolve(1, 500) {
		for _, term := range c.Formula {
			if name := p.Name(term); name == "x*y" || strings.Contains(name, "sin") {
				t.Errorf("found %s", c.Formula.Shape(p.Columns))
			}
		}
	}
}

func TestEvolveRepeats(t *testing.T) {
	p := planted(2, 1, saturating)
	if !reflect.DeepEqual(p.Evolve(7, 200), p.Evolve(7, 200)) {
		t.Error("one key gave two fronts")
	}
}

func TestParetoErrorsFallWithSize(t *testing.T) {
	front := planted(1, 1, saturating).Evolve(3, 300).Pareto(1)
	if len(front) < 3 {
		t.Fatalf("the front has %d formulas", len(front))
	}
	for i, c := range front[1:] {
		if c.Error >= front[i].Error || c.Formula.Size() <= front[i].Formula.Size() {
			t.Errorf("size %d has error %g, after size %d with %g", c.Formula.Size(), c.Error, front[i].Formula.Size(), front[i].Error)
		}
	}
}
