package equation

import (
	"math"
	"strings"

	"github.com/samber/lo"

	"condp/internal/syntax"
)

// How tightly each kind of expression binds.
const (
	bindsAsComparison = iota
	bindsAsSum
	bindsAsProduct
	bindsAsSign
	bindsAsPower
	bindsAsAtom
)

func (e *Expr) binding() int {
	switch {
	case e.Op.Compares():
		return bindsAsComparison
	case e.Op == syntax.Add || e.Op == syntax.Sub:
		return bindsAsSum
	case e.Op == syntax.Mul || e.Op == syntax.Div:
		return bindsAsProduct
	case e.Op == syntax.Neg || e.Op == syntax.Number && math.Signbit(e.Value):
		return bindsAsSign
	case e.Op == syntax.Pow:
		return bindsAsPower
	}
	return bindsAsAtom
}

// String returns text that is read back as an equal tree.
func (e *Expr) String() string {
	switch e.Op {
	case syntax.Number:
		return syntax.Numeral(e.Value)
	case syntax.Name:
		return syntax.Quote(e.Name)
	case syntax.Add, syntax.Sub:
		return e.Args[0].within(bindsAsSum) + " " + e.Op.String() + " " + e.Args[1].within(bindsAsProduct)
	case syntax.Less, syntax.LessEq:
		left, relation, right := e.written()
		return left.within(bindsAsSum) + " " + relation + " " + right.within(bindsAsSum)
	case syntax.Mul, syntax.Div:
		return e.Args[0].within(bindsAsProduct) + e.Op.String() + e.Args[1].within(bindsAsPower)
	case syntax.Pow:
		return e.Args[0].within(bindsAsAtom) + "^" + e.Args[1].within(bindsAsPower)
	case syntax.Neg:
		if e.Args[0].Op == syntax.Number { // without brackets, it would be a negative number
			return "-(" + e.Args[0].String() + ")"
		}
		return "-" + e.Args[0].within(bindsAsPower)
	}
	args := lo.Map(e.Args, func(arg *Expr, _ int) string { return arg.String() })
	return e.Op.String() + "(" + strings.Join(args, ", ") + ")"
}

// written returns the parts of a comparison in the order in which they were written.
func (e *Expr) written() (left *Expr, relation string, right *Expr) {
	if e.Mirrored {
		return e.Args[1], strings.Replace(e.Op.String(), "<", ">", 1), e.Args[0]
	}
	return e.Args[0], e.Op.String(), e.Args[1]
}

// within prints e where an expression must bind at least so tightly.
func (e *Expr) within(binding int) string {
	if e.binding() < binding {
		return "(" + e.String() + ")"
	}
	return e.String()
}
