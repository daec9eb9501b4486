// Package recovery sets discovered equations beside the true ones.
package recovery

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/numerics/sindy"
)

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
func Compare(found []sindy.Equation, truth []sindy.Equation) []Comparison {
	var rows []Comparison
	for _, equation := range found {
		var trueTerms []sindy.Term
		i := slices.IndexFunc(truth, func(t sindy.Equation) bool { return t.Channel == equation.Channel })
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
func hasAll(found, truth []sindy.Term) bool {
	return len(truth) > 0 && !slices.ContainsFunc(truth, func(t sindy.Term) bool { return coefficient(found, t.Name) == 0 })
}

// coefficient returns the named term's coefficient, or zero if there is no such term.
func coefficient(terms []sindy.Term, name string) float64 {
	term, _ := lo.Find(terms, func(term sindy.Term) bool { return term.Name == name })
	return term.Coefficient
}
