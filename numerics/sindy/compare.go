package sindy

import (
	"math"
	"slices"
)

// A Truth is the true right-hand side of one channel.
type Truth struct {
	Channel string
	Terms   []Term

	// Inexpressible marks a right-hand side with a part that no library term stands for. A fit
	// spreads that part over the other terms, so none of its coefficients has a true value,
	// unless Terms lists the whole right-hand side and the fit has found each of those.
	Inexpressible bool
}

// A Comparison sets one coefficient beside its true value.
type Comparison struct {
	Channel, Term string
	Coefficient   float64 // zero for a true term that was missed
	Known         bool    // whether Truth and AbsError mean anything
	Truth         float64 // zero for a false term
	AbsError      float64
}

// Compare lists, channel by channel, the terms that were found and then the true ones that were
// missed. A term that is zero on both sides is not listed. A channel whose truth is absent or
// inexpressible lists only what was found; truth may be nil.
func Compare(found []Equation, truth []Truth) []Comparison {
	var rows []Comparison
	for _, equation := range found {
		var trueTerms []Term
		i := slices.IndexFunc(truth, func(t Truth) bool { return t.Channel == equation.Channel })
		known := i >= 0 && (!truth[i].Inexpressible || hasAll(equation.Terms, truth[i].Terms))
		if known {
			trueTerms = truth[i].Terms
		}
		add := func(name string) {
			row := Comparison{Channel: equation.Channel, Term: name, Coefficient: coefficient(equation.Terms, name), Known: known}
			if known {
				row.Truth = coefficient(trueTerms, name)
				row.AbsError = math.Abs(row.Coefficient - row.Truth)
			}
			rows = append(rows, row)
		}
		for _, term := range equation.Terms {
			if term.Coefficient != 0 {
				add(term.Name)
			}
		}
		for _, term := range trueTerms {
			if term.Coefficient != 0 && coefficient(equation.Terms, term.Name) == 0 {
				add(term.Name)
			}
		}
	}
	return rows
}

// hasAll reports whether there are true terms, and each was found.
func hasAll(found, truth []Term) bool {
	return len(truth) > 0 && !slices.ContainsFunc(truth, func(t Term) bool { return coefficient(found, t.Name) == 0 })
}

// coefficient returns the named term's coefficient, or zero if there is no such term.
func coefficient(terms []Term, name string) float64 {
	for _, term := range terms {
		if term.Name == name {
			return term.Coefficient
		}
	}
	return 0
}
