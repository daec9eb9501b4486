package language

import (
	"math"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

// Guarded returns e as a fit evaluates it. Noise can push an inferred state just below zero, so there
// the roots, fractional powers and logarithms that hold a state see the least value that they can take.
func Guarded(e *equation.Expr, states []string) *equation.Expr {
	const tiny = 1e-30
	return e.Replace(func(e *equation.Expr) *equation.Expr {
		floor := 0.0
		switch {
		case e.Op == syntax.Log:
			floor = tiny
		case e.Op == syntax.Pow && (e.Args[1].Op != syntax.Number || e.Args[1].Value != math.Trunc(e.Args[1].Value)):
		case e.Op != syntax.Sqrt:
			return nil
		}
		if !e.Args[0].Uses(states...) {
			return nil
		}
		guarded := equation.New(e.Op, equation.New(syntax.Max, Guarded(e.Args[0], states), equation.Num(floor)))
		for _, arg := range e.Args[1:] {
			guarded.Args = append(guarded.Args, Guarded(arg, states))
		}
		return guarded
	})
}
