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

// Rounded returns s with each number cut to some significant digits, for reading.
func (s *System) Rounded(digits int) *System {
	out := s.replace(func(e *Expr) *Expr { return Rounded(e, digits) })
	for i, p := range out.Parameters {
		out.Parameters[i].Start = round(p.Start, digits)
	}
	return out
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

// Substituted returns s with a number in place of each name that has one, outside its declarations.
func (s *System) Substituted(values map[string]float64) *System {
	return s.replace(func(e *Expr) *Expr { return Substitute(e, values) })
}

// Substitute returns e with a number in place of each name that has one.
func Substitute(e *Expr, values map[string]float64) *Expr {
	return e.Replace(func(part *Expr) *Expr {
		if value, ok := values[part.Name]; ok && part.Op == Name {
			return Num(value)
		}
		if part.Op == Neg && part.Args[0].Op == Name {
			if value, ok := values[part.Args[0].Name]; ok {
				return Num(-value)
			}
		}
		return nil
	})
}
