package equation

import "strconv"

// Rounded returns s with each number cut to some significant digits, for reading.
func (s *System) Rounded(digits int) *System {
	out := s.replace(func(e *Expr) *Expr { return e.Rounded(digits) })
	for i, p := range out.Parameters {
		out.Parameters[i].Start = round(p.Start, digits)
	}
	return out
}

// Substituted returns s with a number in place of each name that has one, outside its declarations.
func (s *System) Substituted(values map[string]float64) *System {
	return s.replace(func(e *Expr) *Expr { return e.Substituted(values) })
}

// Substituted returns e with a number in place of each name that has one.
func (e *Expr) Substituted(values map[string]float64) *Expr {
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

// Rounded returns e with each number cut to some significant digits, for reading.
func (e *Expr) Rounded(digits int) *Expr {
	return e.Replace(func(part *Expr) *Expr {
		if part.Op != Number {
			return nil
		}
		return Num(round(part.Value, digits))
	})
}

func round(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return v
}
