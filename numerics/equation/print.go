package equation

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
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
	case e.Op.compares():
		return bindsAsComparison
	case e.Op == Add || e.Op == Sub:
		return bindsAsSum
	case e.Op == Mul || e.Op == Div:
		return bindsAsProduct
	case e.Op == Neg || e.Op == Number && math.Signbit(e.Value):
		return bindsAsSign
	case e.Op == Pow:
		return bindsAsPower
	}
	return bindsAsAtom
}

// String returns text that [ParseExpr] reads back as an equal tree.
func (e *Expr) String() string {
	switch e.Op {
	case Number:
		return numeral(e.Value)
	case Name:
		return Quote(e.Name)
	case Add, Sub:
		return e.Args[0].within(bindsAsSum) + " " + e.Op.String() + " " + e.Args[1].within(bindsAsProduct)
	case Less, LessEq:
		left, relation, right := e.written()
		return left.within(bindsAsSum) + " " + relation + " " + right.within(bindsAsSum)
	case Mul, Div:
		return e.Args[0].within(bindsAsProduct) + e.Op.String() + e.Args[1].within(bindsAsPower)
	case Pow:
		return e.Args[0].within(bindsAsAtom) + "^" + e.Args[1].within(bindsAsPower)
	case Neg:
		if e.Args[0].Op == Number { // without brackets, it would be a negative number
			return "-(" + e.Args[0].String() + ")"
		}
		return "-" + e.Args[0].within(bindsAsPower)
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.String()
	}
	return e.Op.String() + "(" + strings.Join(args, ", ") + ")"
}

// written returns the parts of a comparison in the order in which they were written.
func (e *Expr) written() (left *Expr, relation string, right *Expr) {
	if e.mirrored {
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

func numeral(v float64) string {
	if math.IsInf(v, 0) {
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(v), "+"))
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

var plainName = regexp.MustCompile(`^` + namePattern + `$`)

// Quote returns a name as equations spell it: in backticks, unless it is a plain word.
func Quote(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// String returns text that [Parse] reads back as the same system.
func (s *System) String() string {
	var b strings.Builder
	for _, l := range s.Rates {
		fmt.Fprintf(&b, "%s' = %s\n", Quote(l.Name), l.Expr)
	}
	for _, l := range s.Definitions {
		fmt.Fprintf(&b, "%s = %s\n", Quote(l.Name), l.Expr)
	}
	for _, l := range s.Initials {
		fmt.Fprintf(&b, "%s(0) = %s\n", Quote(l.Name), l.Expr)
	}
	for _, l := range s.Doses {
		fmt.Fprintf(&b, "%s -> %s\n", l.Expr, Quote(l.Name))
	}
	for _, n := range s.Noise {
		fmt.Fprintf(&b, "%s %s = %s\n", noiseWord, Quote(n.Channel), n.Kind)
	}
	for _, name := range s.Hidden {
		fmt.Fprintf(&b, "hidden %s\n", Quote(name))
	}
	for _, p := range s.Parameters {
		fmt.Fprintln(&b, p)
	}
	return b.String()
}

// String returns the line that declares p.
func (p Parameter) String() string {
	line := "parameter " + Quote(p.Name)
	if p.Shared {
		line = "shared " + Quote(p.Name)
	}
	if !math.IsNaN(p.Start) {
		line += " = " + numeral(p.Start)
	}
	if !math.IsInf(p.Lower, 0) || !math.IsInf(p.Upper, 0) {
		line += " in [" + numeral(p.Lower) + ", " + numeral(p.Upper) + "]"
	}
	return line
}
