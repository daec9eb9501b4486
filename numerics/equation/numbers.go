package equation

import (
	"strconv"

	"condp/internal/syntax"
)

// Substituted returns e with a number in place of each name that has one.
func (e *Expr) Substituted(values map[string]float64) *Expr {
	return e.Replace(func(part *Expr) *Expr {
		if value, ok := values[part.Name]; ok && part.Op == syntax.Name {
			return Num(value)
		}
		if part.Op == syntax.Neg && part.Args[0].Op == syntax.Name {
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
		if part.Op != syntax.Number {
			return nil
		}
		v, _ := strconv.ParseFloat(strconv.FormatFloat(part.Value, 'g', digits, 64), 64)
		return Num(v)
	})
}
