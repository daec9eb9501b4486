// Package formula holds the formulas of a symbolic regression: their one spelling, their
// simplifications, and their values down the columns of a table.
package formula

import (
	"cmp"
	"slices"
)

// A Formula is a sum of terms. It is kept as sums of products, rather than as a free tree, so that
// one law has one spelling and the outermost constants can be solved for exactly.
//
// A constant is a slice, with a value for each table.
type Formula []Term

// A Term is a product. A formula's own terms all have a coefficient; those nested in it need not.
type Term struct {
	Coefficient []float64 `json:",omitempty"`
	Negative    bool      `json:",omitempty"` // of a term with no coefficient
	Factors     []Factor  `json:",omitempty"`
}

// A Factor is a power of a column, of a function of a formula, or of a formula in brackets.
type Factor struct {
	Column   int       `json:",omitempty"` // unless there is an Inner
	Function string    `json:",omitempty"`
	Inner    Formula   `json:",omitempty"`
	Power    int       // never 0
	Exponent []float64 `json:",omitempty"` // a fitted power of a column, in place of Power
	// Hill marks a divisor k + x^n with a fitted power, by which it is also multiplied.
	Hill bool `json:",omitempty"`
}

// Product returns the term that multiplies the columns, each raised to its power.
func Product(powers []int) Term {
	var t Term
	for column, power := range powers {
		if power != 0 {
			t.Factors = append(t.Factors, Factor{Column: column, Power: power})
		}
	}
	return t
}

// Clone returns a copy that shares no memory with f.
func (f Formula) Clone() Formula { return f.MapConstants(slices.Clone[[]float64]) }

// MapConstants returns a copy of f with each constant changed.
func (f Formula) MapConstants(change func([]float64) []float64) Formula {
	f = slices.Clone(f)
	for i := range f {
		t := &f[i]
		if t.Coefficient != nil {
			t.Coefficient = change(t.Coefficient)
		}
		t.Factors = slices.Clone(t.Factors)
		for j := range t.Factors {
			factor := &t.Factors[j]
			factor.Inner = factor.Inner.MapConstants(change)
			if factor.Exponent != nil {
				factor.Exponent = change(factor.Exponent)
			}
		}
	}
	return f
}

// Constants returns f's constants themselves, not copies, term by term. A term's coefficient comes
// before the constants in its factors.
func (f Formula) Constants() [][]float64 { return f.appendConstants(nil) }

func (f Formula) appendConstants(all [][]float64) [][]float64 {
	for _, t := range f {
		if t.Coefficient != nil {
			all = append(all, t.Coefficient)
		}
		for _, factor := range t.Factors {
			all = factor.Inner.appendConstants(all)
			if factor.Exponent != nil {
				all = append(all, factor.Exponent)
			}
		}
	}
	return all
}

// Size counts the symbols of f. A column or an operator is one, a constant or a function is two, a
// square adds two, any other whole power three, and a fitted one five.
func (f Formula) Size() int {
	size := max(len(f)-1, 0)
	for _, t := range f {
		operands := len(t.Factors)
		if t.Coefficient != nil {
			operands, size = operands+1, size+2
		}
		size += max(operands-1, 0)
		for _, factor := range t.Factors {
			size += factor.size()
		}
	}
	return size
}

func (f Factor) size() int {
	size := max(f.Inner.Size(), 1)
	if f.Function != "" {
		size += 2
	}
	if power := max(f.Power, -f.Power); f.Exponent != nil {
		size += 5
	} else if power > 1 {
		size += min(power, 3)
	}
	return size
}

// Compare orders structures, whatever their constants' values: simplest first, as a library does.
func Compare(a, b Formula) int { return slices.CompareFunc(a, b, compareTerms) }

func compareTerms(a, b Term) int {
	return cmp.Or(compareProducts(a, b), order(a.Coefficient != nil, b.Coefficient != nil), order(a.Negative, b.Negative))
}

func compareProducts(a, b Term) int {
	return cmp.Or(cmp.Compare(a.degree(), b.degree()), slices.CompareFunc(a.Factors, b.Factors, func(a, b Factor) int {
		return cmp.Or(compareBases(a, b), cmp.Compare(b.Power, a.Power))
	}))
}

func compareBases(a, b Factor) int {
	return cmp.Or(
		order(a.Inner != nil, b.Inner != nil), cmp.Compare(a.Column, b.Column), cmp.Compare(b.Function, a.Function),
		Compare(a.Inner, b.Inner), order(a.Exponent != nil, b.Exponent != nil), order(a.Hill, b.Hill),
	)
}

func (t Term) degree() (degree int) {
	for _, f := range t.Factors {
		degree += max(f.Power, -f.Power) * max(f.Inner.Size(), 1)
	}
	return degree
}

// order puts false before true.
func order(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// Key returns a text that only terms of the same structure share, whatever their coefficients.
func (t Term) Key() string { return string(t.appendKey(nil)) }

func (t Term) appendKey(key []byte) []byte {
	for _, f := range t.Factors {
		key = append(append(key, '*', byte(f.Column), byte(f.Column>>8), byte(f.Power), flags(f.Exponent != nil, f.Hill)), f.Function...)
		for _, inner := range f.Inner {
			key = append(inner.appendKey(append(key, '(', flags(inner.Coefficient != nil, inner.Negative))), ')')
		}
	}
	return key
}

func flags(a, b bool) byte { return byte(2*order(a, false) + order(b, false)) }

// Key is like that of a term.
func (f Formula) Key() string {
	var key []byte
	for _, t := range f {
		key = append(t.appendKey(key), '+')
	}
	return string(key)
}

// Columns returns those that f holds, in order.
func (f Formula) Columns() (columns []int) {
	for _, sum := range f.Sums() {
		for _, t := range *sum {
			for _, factor := range t.Factors {
				if factor.Inner == nil {
					columns = append(columns, factor.Column)
				}
			}
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Sums returns f and the formulas within it.
func (f *Formula) Sums() []*Formula {
	all := []*Formula{f}
	for _, t := range *f {
		for i := range t.Factors {
			if inner := &t.Factors[i].Inner; *inner != nil {
				all = append(all, inner.Sums()...)
			}
		}
	}
	return all
}
