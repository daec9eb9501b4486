package equation

import "math"

// Plus returns a + b as one would write it: with no zero, no brackets around b, and a minus where a
// term of b begins with one.
func Plus(a, b *Expr) *Expr {
	switch zero := Num(0); {
	case b.Equal(zero):
		return a
	case a.Equal(zero):
		return b
	case b.Op == Add || b.Op == Sub:
		return New(b.Op, Plus(a, b.Args[0]), b.Args[1])
	}
	if size, negative := b.unsigned(); negative {
		return New(Sub, a, size)
	}
	return New(Add, a, b)
}

// unsigned takes the minus off the front of a product, if it has one.
func (e *Expr) unsigned() (size *Expr, negative bool) {
	switch e.Op {
	case Number:
		return Num(math.Abs(e.Value)), e.Value < 0
	case Neg:
		return e.Args[0], true
	case Mul, Div:
		size, negative = e.Args[0].unsigned()
		return New(e.Op, size, e.Args[1]), negative
	}
	return e, false
}
