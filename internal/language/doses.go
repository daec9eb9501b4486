package language

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"condp/internal/dosing"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// doseName stands for the amount given, in a dose's line. The other two words begin its clauses.
const doseName, lagWord, spanWord = "dose", "after", "over"

const doseExample = "F*dose[2] -> x after lag over span"

// A DoseLine says what a dose adds to the state of its name, and when.
type DoseLine struct {
	Line
	Route     int            // of the doses that it takes; 0 for all
	Lag, Span *equation.Expr // nil where the line has none
}

// A Dose is such a line in a [Law].
type Dose struct {
	State, Route int
	Amount       *equation.Expr
	// Available is the amount without any change of units. An infusion at a given rate lasts until that is in.
	Available *equation.Expr
	Lag, Span *equation.Expr // or nil

	assumed bool // no line was written
}

// Takes reports whether the line is about the doses of a route.
func (d Dose) Takes(route int) bool { return d.Route == 0 || d.Route == max(route, dosing.First) }

// readDose reads the line: AMOUNT -> STATE [after LAG] [over SPAN].
func (s *System) readDose(tokens []token, arrow int) (err error) {
	state, rest := tokens[arrow+1], tokens[min(arrow+2, len(tokens)-1):]
	if state.kind != word {
		return state.Errorf("a dose enters one state, as in dose -> x")
	}
	l := DoseLine{Line: Line{Name: state.text, at: state.Place}}
	if l.Expr, l.Route, err = routed(tokens[:arrow+1], -1); err != nil {
		return err
	}
	for rest[0].kind != end {
		clause := map[string]**equation.Expr{lagWord: &l.Lag, spanWord: &l.Span}[rest[0].text]
		if clause == nil || *clause != nil {
			return rest[0].Errorf("a dose enters one state, and only a lag and a length may follow, as in %s", doseExample)
		}
		last := clauseEnd(rest)
		if *clause, _, err = routed(rest[1:last+1], l.Route); err != nil {
			return err
		}
		rest = rest[last:]
	}
	if i := slices.IndexFunc(s.Doses, func(d DoseLine) bool { return d.Name == l.Name && d.Route == l.Route && d.clauses() == l.clauses() }); i >= 0 {
		return state.Errorf("line %d already gives this for %s; keep one of the two", s.Doses[i].at.Line, state)
	}
	if len(s.Doses) == maxDoseLines {
		return state.Errorf("there are more than %d lines of doses; simplify the equations", maxDoseLines)
	}
	s.Doses = append(s.Doses, l)
	return nil
}

// clauseEnd returns the place of the token that ends the clause which the first begins. Where a value is wanted, a clause's word is a name.
func clauseEnd(tokens []token) int {
	for i := 2; i < len(tokens); i++ {
		if before := tokens[i-1]; (tokens[i].text == lagWord || tokens[i].text == spanWord) && (before.kind != sign || before.is(")", "]")) {
			return i
		}
	}
	return len(tokens) - 1
}

// routed reads an expression in which a dose may name its route, and returns that, or 0. It must be the wanted one, unless that is negative.
func routed(tokens []token, wanted int) (e *equation.Expr, route int, err error) {
	var plain []token
	for i := 0; i < len(tokens); i++ {
		plain = append(plain, tokens[i])
		if i == len(tokens)-1 || tokens[i].text != doseName || !tokens[i+1].is("[") {
			continue
		}
		given := tokens[min(i+2, len(tokens)-1)]
		if given.kind != number || given.value != math.Trunc(given.value) || given.value < dosing.First || given.value > math.MaxInt32 || !tokens[i+3].is("]") {
			return nil, 0, given.Errorf("a route is a whole number from 1 in square brackets, as in dose[2] for the doses whose CMT is 2")
		}
		route = int(given.value)
		if wanted >= 0 && route != wanted {
			return nil, 0, given.Errorf("a line is about one route, which stands before the arrow; give each route a line of its own")
		}
		wanted, i = route, i+3
	}
	e, err = expression(plain)
	return e, route, err
}

// naming returns e with [Amount] for the dose.
func naming(e *equation.Expr) *equation.Expr {
	return e.Replace(func(e *equation.Expr) *equation.Expr {
		if e.Op == syntax.Name && e.Name == doseName {
			return equation.Var(Amount)
		}
		return nil
	})
}

// amount returns what stands before the arrow, in some notation.
func (l DoseLine) amount(write func(*equation.Expr) string) string {
	if l.Route == 0 {
		return write(l.Expr)
	}
	return strings.ReplaceAll(write(naming(l.Expr)), write(equation.Var(Amount)), fmt.Sprintf("%s[%d]", write(equation.Var(doseName)), l.Route))
}

// clausesIn returns what follows the state, in some notation. layout takes a clause's word and its expression.
func (l DoseLine) clausesIn(layout string, write func(*equation.Expr) string) (text string) {
	if l.Lag != nil {
		text += fmt.Sprintf(layout, lagWord, write(l.Lag))
	}
	if l.Span != nil {
		text += fmt.Sprintf(layout, spanWord, write(l.Span))
	}
	return text
}

func (l DoseLine) clauses() string { return l.clausesIn(" %s %s", (*equation.Expr).String) }

// doseParts returns a line for each expression of the doses.
func (s *System) doseParts() (lines []Line) {
	for _, l := range s.Doses {
		for _, e := range []*equation.Expr{l.Expr, l.Lag, l.Span} {
			if e != nil {
				lines = append(lines, Line{l.Name, e, l.at})
			}
		}
	}
	return lines
}

func (b *binder) bindDoses() error {
	lines := b.Doses
	switch {
	case len(lines) > 0 && !b.law.Dosed:
		return lines[0].at.Errorf("the data have no doses; name their column with --dose, or give a single dose as %s(0) = ...", syntax.Quote(lines[0].Name))
	case len(lines) == 0 && b.law.Dosed && len(b.Rates) > 1:
		return syntax.Place{}.Errorf("the data have doses, but no line says which state they enter; add one such as: dose -> %s", syntax.Quote(b.Rates[0].Name))
	case len(lines) == 0 && b.law.Dosed:
		lines = []DoseLine{{Line: Line{Name: b.Rates[0].Name, Expr: equation.Var(doseName)}}}
	}
	for _, l := range lines {
		if !l.Expr.Uses(doseName) {
			return l.Expr.At.Errorf("the amount given is called dose here, whatever its column's name, as in F*dose -> %s", syntax.Quote(l.Name))
		}
		var errs [4]error
		d := Dose{State: slices.Index(b.law.States, l.Name), Route: l.Route, assumed: len(b.Doses) == 0}
		d.Amount, errs[0] = b.stateless(naming(l.Expr), "what a dose adds")
		d.Available, errs[1] = b.stateless(naming(available(l.Expr)), "what a dose adds")
		d.Lag, errs[2] = b.bindLength(l.Lag, "a dose's lag")
		d.Span, errs[3] = b.bindLength(l.Span, "a dose's length")
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
		b.law.Doses = append(b.law.Doses, d)
	}
	return nil
}

// available returns a product without what changes its units: its divisors, and its factors that are powers of 1000.
func available(e *equation.Expr) *equation.Expr {
	switch {
	case e.Op == syntax.Neg, e.Op == syntax.Div && !e.Args[1].Uses(doseName):
		return available(e.Args[0])
	case e.Op == syntax.Mul:
		return equation.New(syntax.Mul, available(e.Args[0]), available(e.Args[1]))
	case e.Op == syntax.Number && slices.Contains([]float64{1e-9, 1e-6, 1e-3, 1e3, 1e6, 1e9}, math.Abs(e.Value)):
		return equation.Num(1)
	}
	return e
}

// bindLength resolves a length of time, which may be nil. A parameter that is all of it is positive, unless it has a lower bound of its own.
func (b *binder) bindLength(e *equation.Expr, what string) (*equation.Expr, error) {
	if e == nil {
		return nil, nil
	}
	length, err := b.stateless(naming(e), what)
	if err != nil {
		return nil, err
	}
	if length.Eval(nil) < 0 {
		return nil, e.At.Errorf("%s cannot be negative", what)
	}
	for k, p := range b.law.Parameters {
		if length.Equal(equation.Var(p.Name)) && math.IsInf(p.Lower, -1) {
			if p.Start < 0 || p.Upper <= 0 {
				return nil, p.at.Errorf("%s is %s, and cannot be negative", syntax.Quote(p.Name), what)
			}
			b.law.Parameters[k].Lower = 0
		}
	}
	return length, nil
}

// DoseExprs returns those of the doses that enter a state, or any state if that is negative.
func (l *Law) DoseExprs(state int) (all []*equation.Expr) {
	for _, d := range l.Doses {
		if state < 0 || d.State == state {
			all = append(all, d.Amount, d.Lag, d.Span)
		}
	}
	return slices.DeleteFunc(all, func(e *equation.Expr) bool { return e == nil })
}

// CheckRoutes refuses doses that the law would lose, or could not give as their records ask.
func (l *Law) CheckRoutes(routes dosing.Routes) error {
	for _, r := range routes {
		lines := slices.DeleteFunc(slices.Clone(l.Doses), func(d Dose) bool { return !d.Takes(r.Number) })
		switch {
		case len(lines) == 0:
			return fmt.Errorf("some doses have the route (CMT) %d, and no line of the equations takes them\nAdd one such as: dose[%[1]d] -> %s", r.Number, syntax.Quote(l.States[0]))
		case lines[0].assumed && len(routes) > 1:
			return fmt.Errorf("the doses take %d routes (CMT), and no line says where each leads\nAdd a line for each, such as: dose[%d] -> %s. Or if they are all alike: dose -> %[3]s",
				len(routes), r.Number, syntax.Quote(l.States[0]))
		case r.Modelled && !slices.ContainsFunc(lines, func(d Dose) bool { return d.Span != nil }):
			return fmt.Errorf("some doses of route (CMT) %d leave their rate or duration to the model (RATE is -1 or -2), and no line gives it\n"+
				"Write a duration D as: dose[%[1]d] -> %s over D. A rate R is: over dose/R", r.Number, syntax.Quote(l.States[lines[0].State]))
		}
	}
	return nil
}

// CheckSpans refuses to fit a length that no dose of the training data leaves to the model.
func (l *Law) CheckSpans(routes dosing.Routes) error {
	for _, d := range l.Doses {
		fitted := d.Span != nil && slices.ContainsFunc(l.Parameters, func(p Parameter) bool { return d.Span.Uses(p.Name) })
		if fitted && !slices.ContainsFunc(routes, func(r dosing.Route) bool { return r.Modelled && d.Takes(r.Number) }) {
			return fmt.Errorf("a line gives the length of doses into %s, but none of them leaves its length to the model\n"+
				"Give those a RATE of -2, under --layout nonmem, or leave out the line's %q", syntax.Quote(l.States[d.State]), spanWord)
		}
	}
	return nil
}
