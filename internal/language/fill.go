package language

import (
	"slices"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

// Filled returns s with an expression in place of each call of nn, in the order of the parts of l,
// which s was bound to.
func (s *System) Filled(l *Law, fillings []*equation.Expr) *System {
	var fill func(*equation.Expr) *equation.Expr
	fill = func(e *equation.Expr) *equation.Expr {
		if e.Op == syntax.Add && e.Find(isNetwork) != nil {
			return equation.Plus(e.Args[0].Replace(fill), e.Args[1].Replace(fill))
		}
		if part := slices.IndexFunc(l.Parts, func(p Part) bool { return isNetwork(e) && l.place(p) == e.At }); part >= 0 {
			return fillings[part]
		}
		return nil
	}
	return s.replace(fill)
}

// place returns where a part's call was written.
func (l *Law) place(p Part) syntax.Place {
	for _, e := range slices.Concat(l.Rates, l.Observed) {
		if call := e.Find(func(e *equation.Expr) bool { return e.Op == syntax.Name && e.Name == p.Name }); call != nil {
			return call.At
		}
	}
	return syntax.Place{}
}

// Owner returns the name on the left of the line that calls a part of l, which s was bound to.
func (s *System) Owner(l *Law, p Part) string {
	for _, line := range s.lines() {
		if line.Expr.Find(func(e *equation.Expr) bool { return isNetwork(e) && e.At == l.place(p) }) != nil {
			return line.Name
		}
	}
	return ""
}

func (s *System) replace(with func(*equation.Expr) *equation.Expr) *System {
	out := *s
	out.Parameters = slices.Clone(s.Parameters)
	for _, lines := range []*[]Line{&out.Rates, &out.Definitions, &out.Initials, &out.Derived} {
		*lines = slices.Clone(*lines)
		for i, line := range *lines {
			(*lines)[i].Expr = line.Expr.Replace(with)
		}
	}
	out.Doses = slices.Clone(s.Doses)
	for i := range out.Doses {
		for _, e := range []**equation.Expr{&out.Doses[i].Expr, &out.Doses[i].Lag, &out.Doses[i].Span} {
			if *e != nil {
				*e = (*e).Replace(with)
			}
		}
	}
	return &out
}

// Rounded returns s with each number cut to some significant digits, for reading.
func (s *System) Rounded(digits int) *System {
	out := s.replace(func(e *equation.Expr) *equation.Expr { return e.Rounded(digits) })
	for i, p := range out.Parameters {
		out.Parameters[i].Start = equation.Num(p.Start).Rounded(digits).Value
	}
	return out
}

// Substituted returns s with a number in place of each name that has one, outside its declarations.
func (s *System) Substituted(values map[string]float64) *System {
	return s.replace(func(e *equation.Expr) *equation.Expr { return e.Substituted(values) })
}
