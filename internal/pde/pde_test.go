package pde

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"condp/internal/language"
	"condp/internal/spectral"
)

// Each solution is in closed form, on a grid whose points are 0.1 apart along x and 0.05 along y.
func TestSolutions(t *testing.T) {
	const pi = math.Pi
	for name, c := range map[string]struct {
		points, waves [2]int
		edges         spectral.Boundary
		stencil       bool
		rate          string
		solution      func(x, y, t float64) float64
	}{
		"a soliton": {[2]int{400, 1}, [2]int{150, 1}, spectral.Periodic, false, "-6*u*u_x - u_xxx", func(x, _, t float64) float64 {
			return 0.5 / math.Pow(math.Cosh((x-20-t)/2), 2)
		}},
		"a drift across a plane": {[2]int{20, 20}, [2]int{7, 7}, spectral.Periodic, false, "u_x - 2*u_y - 0.001*lap(lap(u))", func(x, y, t float64) float64 {
			return math.Sin(pi*(x+t)+2*pi*(y-2*t)) * math.Exp(-0.025*pi*pi*pi*pi*t)
		}},
		"a stencil between walls": {[2]int{1, 20}, [2]int{1, 20}, spectral.Walls, true, "0.01*u_yy", func(_, y, t float64) float64 {
			return math.Cos(5*pi*(y+0.025)) * math.Exp(-0.01*(2-2*math.Cos(5*pi*0.05))/(0.05*0.05)*t)
		}},
		"a source between walls": {[2]int{40, 20}, [2]int{9, 5}, spectral.Walls, false, "t*cos(3.141592653589793*(x + 0.05))", func(x, _, t float64) float64 {
			return 1 + t*t/2*math.Cos(pi*(x+0.05))
		}},
		// The edges are curved, and hold up a steady part that would otherwise decay.
		"a plate": {[2]int{21, 41}, [2]int{21, 41}, spectral.Fixed, true, "0.1*lap(u)", func(x, y, t float64) float64 {
			decay := (2-2*math.Cos(pi*0.05))/0.01 + (2-2*math.Cos(pi*0.05))/0.0025
			return x*x - y*y + x*y + math.Sin(pi*x/2)*math.Sin(pi*y)*math.Exp(-0.1*decay*t)
		}},
		"ends that rise": {[2]int{31, 1}, [2]int{31, 1}, spectral.Fixed, true, "0.5*u_xx", func(x, _, t float64) float64 { return x*x + x + t }},
	} {
		s := NewSpace(Grid{c.points, [2]float64{0.1, 0.05}, c.edges}, []string{"u"}, c.waves)
		s.Stencil = c.stencil
		at := func(time float64) (values, state []float64) {
			for p := range c.points[0] * c.points[1] {
				values = append(values, c.solution(0.1*float64(p/c.points[1]), 0.05*float64(p%c.points[1]), time))
			}
			state = make([]float64, s.Size())
			s.NewBasis().Analyse(state, values)
			return values, state
		}
		rate, err := language.ParseExpr(c.rate)
		if err != nil {
			t.Fatal(err)
		}
		var terms []Term
		for _, term := range language.Expand(rate, append(language.GridNames(s.Columns), "t")) {
			terms = append(terms, Term{0, term.Coefficient.Eval(nil), term.Shape})
		}
		got, state := at(0.5)
		want, ends := at(1.5)
		steps := s.NewSolver(terms).Settle(state, Gap{From: 0.5, Span: 1, Ends: ends}, 1, 1024, Tolerance{Relative: 1e-7})
		s.NewBasis().Synthesise(got, state)
		if steps == 0 || !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("%s is off by %g after %d steps", name, floats.Distance(got, want, math.Inf(1)), steps)
		}
	}
}
