package export

import (
	"math"
	"strings"

	"github.com/samber/lo"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

// How tightly each kind of Python expression binds.
const (
	bindsLoosely = iota // a conditional, or a comparison
	bindsAsSum
	bindsAsProduct
	bindsAsSign
	bindsAsPower
	bindsAsAtom
)

// pythonNumber never gives an integer, whose powers and quotients follow other rules.
func pythonNumber(v float64) string {
	switch text := syntax.Numeral(v); {
	case math.IsNaN(v):
		return "np.nan"
	case v == math.Pi:
		return "np.pi"
	case math.IsInf(v, 0):
		return strings.Replace(text, "inf", "np.inf", 1)
	case strings.ContainsAny(text, ".e"):
		return text
	default:
		return text + ".0"
	}
}

// within writes e where an expression must bind at least so tightly.
func (s *scope) within(binding int, e *equation.Expr) string {
	text, binds := s.expression(e)
	if binds < binding {
		return "(" + text + ")"
	}
	return text
}

func (s *scope) expression(e *equation.Expr) (text string, binds int) {
	arg := func(i, binding int) string { return s.within(binding, e.Args[i]) }
	switch e.Op {
	case syntax.Number:
		if math.Signbit(e.Value) {
			return pythonNumber(e.Value), bindsAsSign
		}
		return pythonNumber(e.Value), bindsAsAtom
	case syntax.Name:
		return s.id(e.Name), bindsAsAtom
	case syntax.Add, syntax.Sub:
		return strings.Join(s.summands(e), " "), bindsAsSum
	case syntax.Mul, syntax.Div:
		return arg(0, bindsAsProduct) + e.Op.String() + arg(1, bindsAsPower), bindsAsProduct
	case syntax.Neg:
		return "-" + arg(0, bindsAsPower), bindsAsSign
	case syntax.Pow:
		exponent := arg(1, bindsAsPower)
		if e.Args[1].Op == syntax.Number {
			exponent = strings.TrimSuffix(exponent, ".0")
		}
		return arg(0, bindsAsAtom) + "**" + exponent, bindsAsPower
	case syntax.Less, syntax.LessEq: // as NumPy's truth values do not add up like numbers
		return "np.float64(" + s.condition(e) + ")", bindsAsAtom
	case syntax.If: // which leaves the other branch alone
		return arg(1, bindsAsSum) + " if " + s.condition(e.Args[0]) + " else " + arg(2, bindsAsSum), bindsLoosely
	case syntax.Min:
		if inner := e.Args[0]; inner.Op == syntax.Max {
			return s.call("clip", inner.Args[0], inner.Args[1], e.Args[1]), bindsAsAtom
		}
		return s.call("minimum", e.Args...), bindsAsAtom
	case syntax.Max:
		return s.call("maximum", e.Args...), bindsAsAtom
	}
	return s.call(e.Op.String(), e.Args...), bindsAsAtom
}

// summands returns the terms of a sum, each but the first with its sign.
func (s *scope) summands(e *equation.Expr) []string {
	if e.Op != syntax.Add && e.Op != syntax.Sub {
		return []string{s.within(bindsAsSum, e)}
	}
	return append(s.summands(e.Args[0]), e.Op.String()+" "+s.within(bindsAsProduct, e.Args[1]))
}

func (s *scope) condition(e *equation.Expr) string {
	if !e.Op.Compares() {
		return s.within(bindsAsSum, e) + " != 0"
	}
	left, right := s.within(bindsAsSum, e.Args[0]), s.within(bindsAsSum, e.Args[1])
	if e.Mirrored {
		return right + " " + strings.Replace(e.Op.String(), "<", ">", 1) + " " + left
	}
	return left + " " + e.Op.String() + " " + right
}

func (s *scope) call(function string, args ...*equation.Expr) string {
	texts := lo.Map(args, func(arg *equation.Expr, _ int) string { return s.within(bindsLoosely, arg) })
	return "np." + function + "(" + strings.Join(texts, ", ") + ")"
}
