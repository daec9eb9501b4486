package dynamics

import (
	"math"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

// Flat is the differential of a number that does not depend on the states.
var Flat = local("flat")

// Differential returns that of e by the chain rule, given each name's. One that is nil is zero. As in
// [syntax.Op.Slopes], a jump has no slope, and neither has a root at zero.
func Differential(e *equation.Expr, of map[string]*equation.Expr) *equation.Expr {
	switch e.Op {
	case syntax.Number, syntax.Less, syntax.LessEq, syntax.Sign:
		return nil
	case syntax.Name:
		return of[e.Name]
	case syntax.If:
		return choice(e.Args[0], Differential(e.Args[1], of), Differential(e.Args[2], of))
	}
	a, b := e.Args[0], e.Args[len(e.Args)-1]
	var da, db *equation.Expr = Differential(a, of), nil
	if len(e.Args) > 1 {
		db = Differential(b, of)
	}
	if da == nil && db == nil {
		return nil
	}
	times := func(slope string, d *equation.Expr) *equation.Expr { return product(Expr(slope, a, b, e), d) }
	switch e.Op {
	case syntax.Add:
		return sum(da, db)
	case syntax.Sub:
		return sum(da, negative(db))
	case syntax.Neg:
		return negative(da)
	case syntax.Mul:
		return sum(product(b, da), product(a, db))
	case syntax.Div:
		return Expr("a/b", sum(da, negative(product(e, db))), b)
	case syntax.Pow:
		return sum(byBase(a, b, da), choice(Expr("a > 0", a), times("c*log(a)", db), nil))
	case syntax.Exp:
		return product(e, da)
	case syntax.Log:
		return Expr("a/b", da, a)
	case syntax.Sqrt:
		return choice(a, times("0.5/c", da), nil)
	case syntax.Sin:
		return times("cos(a)", da)
	case syntax.Cos:
		return negative(times("sin(a)", da))
	case syntax.Tanh:
		return times("1 - c^2", da)
	case syntax.Abs:
		return times("sign(a)", da)
	case syntax.Min:
		return sum(times("a <= b", da), times("a > b", db))
	case syntax.Max:
		return sum(times("a >= b", da), times("a < b", db))
	}
	panic("no slope of " + e.Op.String())
}

// byBase returns what the differential of a^b owes to da.
func byBase(a, b, da *equation.Expr) *equation.Expr {
	switch {
	case b.Op != syntax.Number || b.Value != math.Trunc(b.Value):
		return choice(a, product(Expr("b*a^(b - 1)", a, b), da), nil)
	case b.Value == 0:
		return nil
	case b.Value == 1:
		return da
	case b.Value == 2:
		return product(Expr("2*a", a), da)
	}
	return product(Expr("b*a^c", a, b, b.Value-1), da)
}

func choice(condition, then, otherwise *equation.Expr) *equation.Expr {
	switch {
	case then == nil && otherwise == nil:
		return nil
	case then == nil:
		then = Flat
	case otherwise == nil:
		otherwise = Flat
	}
	return equation.New(syntax.If, condition, then, otherwise)
}

func sum(a, b *equation.Expr) *equation.Expr {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return equation.Plus(a, b)
}

func negative(e *equation.Expr) *equation.Expr {
	if e == nil {
		return nil
	}
	return equation.New(syntax.Neg, e)
}

// product needs no brackets around a b that is a product too.
func product(a, b *equation.Expr) *equation.Expr {
	switch {
	case b == nil:
		return nil
	case b.Op == syntax.Mul:
		return equation.New(syntax.Mul, product(a, b.Args[0]), b.Args[1])
	}
	return equation.New(syntax.Mul, a, b)
}
