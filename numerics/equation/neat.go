package equation

import (
	"math"

	"condp/internal/syntax"
)

// Plus returns a + b as one would write it: with no zero, no brackets around b, and a minus where a
// term of b begins with one.
func Plus(a, b *Expr) *Expr {
	switch zero := Num(0); {
	case b.Equal(zero):
		return a
	case a.Equal(zero):
		return b
	case b.Op == syntax.Add || b.Op == syntax.Sub:
		return New(b.Op, Plus(a, b.Args[0]), b.Args[1])
	}
	if size, negative := b.unsigned(); negative {
		return New(syntax.Sub, a, size)
	}
	return New(syntax.Add, a, b)
}

// unsigned takes the minus off the front of a product, if it has one.
func (e *Expr) unsigned() (size *Expr, negative bool) {
	switch e.Op {
	case syntax.Number:
		return Num(math.Abs(e.Value)), e.Value < 0
	case syntax.Neg:
		return e.Args[0], true
	case syntax.Mul, syntax.Div:
		size, negative = e.Args[0].unsigned()
		return New(e.Op, size, e.Args[1]), negative
	}
	return e, false
}
