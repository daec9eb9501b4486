package equation

import "slices"

// Filled returns s with an expression in place of each call of nn, in the order of the parts of l,
// which s was bound to.
func (s *System) Filled(l *Law, fillings []*Expr) *System {
	var fill func(*Expr) *Expr
	fill = func(e *Expr) *Expr {
		if e.Op == Add && e.Find(isNetwork) != nil {
			return Plus(e.Args[0].Replace(fill), e.Args[1].Replace(fill))
		}
		if part := slices.IndexFunc(l.Parts, func(p Part) bool { return isNetwork(e) && l.place(p) == e.at }); part >= 0 {
			return fillings[part]
		}
		return nil
	}
	return s.replace(fill)
}

// place returns where a part's call was written.
func (l *Law) place(p Part) place {
	for _, e := range slices.Concat(l.Rates, l.Observed) {
		if call := e.Find(func(e *Expr) bool { return e.Op == Name && e.Name == p.Name }); call != nil {
			return call.at
		}
	}
	return place{}
}

// Owner returns the name on the left of the line that calls a part of l, which s was bound to.
func (s *System) Owner(l *Law, p Part) string {
	for _, line := range s.lines() {
		if line.Expr.Find(func(e *Expr) bool { return isNetwork(e) && e.at == l.place(p) }) != nil {
			return line.Name
		}
	}
	return ""
}

func (s *System) replace(with func(*Expr) *Expr) *System {
	out := *s
	out.Parameters = slices.Clone(s.Parameters)
	for _, lines := range []*[]Line{&out.Rates, &out.Definitions, &out.Initials, &out.Doses} {
		*lines = slices.Clone(*lines)
		for i, line := range *lines {
			(*lines)[i].Expr = line.Expr.Replace(with)
		}
	}
	return &out
}
