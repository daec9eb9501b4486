package formula

import "slices"

// MaxPower is the steepest whole power, as in a Hill function of four sites.
const MaxPower = 4

// Normalise gives f, which it may change, its one spelling: sorted, with like terms and like factors
// joined, and no constant that another could stand in for. The values of constants may then need
// fitting again. It fails for what is never worth a fit.
func (f Formula) Normalise(tables int) (Formula, bool) {
	f, ok := f.tidy(tables)
	for i := range f {
		f[i].Negative = false
		if f[i].Coefficient == nil {
			f[i].Coefficient = make([]float64, tables)
		}
	}
	return f, ok
}

func (f Formula) tidy(tables int) (Formula, bool) {
	for i := range f {
		if !f[i].tidy(tables) {
			return nil, false
		}
	}
	slices.SortStableFunc(f, compareProducts)
	return slices.CompactFunc(f, func(a, b Term) bool { return compareProducts(a, b) == 0 }), true
}

func (t *Term) tidy(tables int) bool {
	var factors []Factor
	for _, f := range t.Factors {
		if f.Inner != nil {
			var ok bool
			if f.Inner, ok = f.Inner.tidy(tables); !ok {
				return false
			}
		}
		if f.Hill && !f.Inner.isHill() { // its power is now whole, or it is gone
			f.Hill = false
			if len(f.Inner) > 0 {
				factors = append(factors, f.Inner[len(f.Inner)-1:].Clone()[0].Factors...)
			}
		}
		switch {
		case f.Power == 0:
		case f.Inner == nil:
			factors = append(factors, f)
		case len(f.Inner) == 0 || len(f.Inner[len(f.Inner)-1].Factors) == 0: // a mere number
		case f.Function == "" && len(f.Inner) == 1:
			for _, inner := range f.Inner[0].Factors {
				inner.Power *= f.Power
				factors = append(factors, inner)
			}
		default:
			f.tidyInner(tables)
			factors = append(factors, f)
		}
	}
	slices.SortStableFunc(factors, compareBases)
	t.Factors = nil
	for _, f := range factors {
		if last := len(t.Factors) - 1; last >= 0 && compareBases(t.Factors[last], f) == 0 && len(f.Inner.Constants()) == 0 {
			t.Factors[last].Power += f.Power
		} else {
			t.Factors = append(t.Factors, f)
		}
	}
	t.Factors = slices.DeleteFunc(t.Factors, func(f Factor) bool { return f.Power == 0 })
	if len(t.Factors) == 0 && t.Coefficient == nil {
		t.Coefficient, t.Negative = t.Values(tables), false
	}
	return !slices.ContainsFunc(t.Factors, Factor.redundant)
}

// isHill reports whether f is k + x^n.
func (f Formula) isHill() bool {
	return len(f) == 2 && f[0].Factors == nil && f[0].Coefficient != nil && len(f[1].Factors) == 1 && f[1].Factors[0].Exponent != nil
}

// Values returns t's coefficient, even if that is fixed.
func (t Term) Values(tables int) []float64 {
	switch {
	case t.Coefficient != nil:
		return t.Coefficient
	case t.Negative:
		return slices.Repeat([]float64{-1}, tables)
	}
	return slices.Repeat([]float64{1}, tables)
}

// tidyInner removes the constants that the coefficient outside the factor makes idle.
func (f *Factor) tidyInner(tables int) {
	kind := functions[f.Function]
	if f.Function == "exp" && len(f.Inner[0].Factors) == 0 {
		f.Inner = f.Inner[1:]
	}
	last := &f.Inner[len(f.Inner)-1]
	if kind.symmetric && len(f.Inner) == 1 {
		last.Negative = false
	}
	if f.Function != "" && f.Function != "sqrt" && f.Function != "abs" {
		return
	}
	// A root keeps the sign of its last term, as in sqrt(k - x).
	scale := last.Values(tables)
	last.Coefficient, last.Negative = nil, f.Function == "sqrt" && scale[0] < 0
	for i := range f.Inner[:len(f.Inner)-1] {
		t := &f.Inner[i]
		t.Coefficient, t.Negative = t.Values(tables), false
		for table, s := range scale {
			if last.Negative {
				s = -s
			}
			if s != 0 {
				t.Coefficient[table] /= s
			}
		}
	}
}

// redundant reports whether a factor is too steep, or says what a plainer formula can.
func (f Factor) redundant() bool {
	switch {
	case max(f.Power, -f.Power) > MaxPower:
		return true
	case f.Exponent != nil || f.Function == "exp":
		return f.Power != 1
	}
	return f.Inner != nil && f.Function == "" && (f.Power > 0 || slices.ContainsFunc(f.Inner, Term.divides))
}

func (t Term) divides() bool {
	return slices.ContainsFunc(t.Factors, func(f Factor) bool { return f.Power < 0 })
}
