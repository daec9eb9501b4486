package symbolic

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/internal/formula"
	"condp/numerics/random"
)

const (
	// maxSize is about the longest formula that anyone would read.
	maxSize = 44
	// maxNesting allows a function within a quotient, or a quotient within a function.
	maxNesting = 2
	// maxFits is how often one structure is fitted, each time from other constants.
	maxFits = 3
	// exact is an error that rounding alone could leave. Nothing larger than such a formula is tried.
	exact = 1e-5
	// extensions is how often in a search the best formula is offered every plain term.
	extensions = 2
	// polishGain is how near the front a candidate must be for a thorough fit at the end.
	polishGain = 3
)

// Evolve breeds a number of formulas, and returns the best of each size. The front is also the
// population: a parent is drawn from it, changed or crossed with another, and has its constants
// fitted before it is judged. Searches with different keys are independent, and their fronts merge.
func (p Problem) Evolve(key random.Key, births int) Front {
	s := search{fitter: fitter{Problem: p}, rng: key.Rand(), fits: map[string]int{}, largest: maxSize}
	s.allowed = slices.DeleteFunc(formula.Functions(), func(name string) bool { return name == "abs" || slices.Contains(p.Forbidden, name) })
	for column := 0; p.Among == nil && column < len(p.Columns)-p.Whole; column++ {
		s.Among = append(s.Among, column)
	}
	s.try(nil)
	s.try(formula.Formula{{}})
	for column := range p.Columns {
		s.try(formula.Formula{{Factors: []formula.Factor{{Column: column, Power: 1}}}})
	}
	for next := 0; s.births < births && len(s.Among) > 0; {
		if s.births >= next {
			s.extend(s.births + births/(2*extensions))
			next += births/extensions + 1
		}
		child := s.parent().Clone()
		for s.mutate(&child); s.rng.IntN(3) == 0; {
			s.mutate(&child)
		}
		if c := s.try(child); c.Error < math.Inf(1) {
			s.prune(c)
		}
	}
	var polished Front
	least := math.Inf(1)
	for _, c := range s.front {
		least = min(least, c.Error)
		if c.Error <= polishGain*least {
			polished.Add(s.fit(c.Formula, formula.Thorough, math.Inf(1)))
		}
	}
	return polished
}

type search struct {
	fitter
	rng     *rand.Rand
	allowed []string // functions
	front   Front
	fits    map[string]int // by shape
	births  int
	largest int // the size beyond which nothing is tried
}

// extend adds each plain term to the best formula, for as long as one improves on it and the births
// are under a limit. Chance alone could miss even sin(x).
func (s *search) extend(limit int) {
	const gain = 1.05
	for last := ""; s.births < limit; {
		best := slices.MinFunc(s.front, byCost(gain, exact)).Formula
		if best.Shape(s.Columns) == last {
			return
		}
		last = best.Shape(s.Columns)
		for _, t := range s.plainTerms() {
			if c := s.try(append(best.Clone(), t)); c.Error < math.Inf(1) {
				s.prune(c)
			}
		}
	}
}

// plainTerms returns 1, and for each variable itself, two ways to saturate, its functions and its products.
func (s *search) plainTerms() []formula.Term {
	terms := []formula.Term{{}}
	for i, column := range s.Among {
		x := formula.Factor{Column: column, Power: 1}
		alone := func() formula.Term { return formula.Term{Factors: []formula.Factor{x}} }
		terms = append(terms, alone(), formula.Term{Factors: []formula.Factor{x, s.divisor(alone())}})
		terms = append(terms, formula.Term{Factors: []formula.Factor{s.divisor(formula.Term{Factors: []formula.Factor{{Column: column, Power: 2}}})}})
		for _, name := range s.allowed {
			terms = append(terms, formula.Term{Factors: []formula.Factor{{Function: name, Inner: formula.Formula{alone()}, Power: 1}}})
		}
		for _, other := range s.Among[:i+1] {
			terms = append(terms, formula.Term{Factors: []formula.Factor{{Column: other, Power: 1}, x}})
		}
	}
	return terms
}

// parent holds a tournament between two, in which a symbol is worth a little error.
func (s *search) parent() formula.Formula {
	const gain = 1.1
	a, b := s.front[s.rng.IntN(len(s.front))], s.front[s.rng.IntN(len(s.front))]
	return slices.MinFunc(Front{a, b}, byCost(gain, exact)).Formula
}

// try fits a formula, which it may change, and offers it to the front.
func (s *search) try(f formula.Formula) Candidate {
	s.births++
	f, ok := f.Normalise(len(s.Tables))
	if !ok || f.Size() > s.largest || !s.admits(f, 0) {
		return Candidate{Error: math.Inf(1)}
	}
	shape := f.Shape(s.Columns)
	s.fits[shape]++
	if s.fits[shape] > maxFits || s.fits[shape] > 1 && len(f.Constants()) == len(f) {
		return Candidate{Error: math.Inf(1)}
	}
	c := s.fit(f, formula.Hasty, s.front.bar(f))
	if c.Error < math.Inf(1) {
		s.front.Add(c)
		s.confine()
	}
	return c
}

// confine keeps the search from growing formulas that only fit the noise.
func (s *search) confine() {
	// A symbol that gains less than this is not yet on its way to a law.
	const gain, headroom = 1.02, 16
	best := slices.MinFunc(s.front, byCost(gain, exact))
	s.largest = best.Formula.Size()
	if best.Error > exact {
		s.largest = min(s.largest+headroom, maxSize)
	}
	_, end := s.front.span(s.largest)
	s.front = s.front[:end]
}

// prune tries a newcomer to the front without each of its parts, as a lucky change often makes
// another part idle.
func (s *search) prune(c Candidate) {
	smaller := c.Formula.OverOneDivisor()
	for _, simpler := range c.Formula.Simplifications() {
		smaller = append(smaller, simpler.Formula)
	}
	for _, f := range smaller {
		if next := s.try(f); next.Error < 2*c.Error && next.Formula.Size() < c.Formula.Size() {
			s.prune(next)
			return
		}
	}
}

func (s *search) admits(f formula.Formula, depth int) bool {
	for _, t := range f {
		if depth == 0 && len(s.Forbidden) > 0 && slices.Contains(s.Forbidden, s.Name(t)) {
			return false
		}
		for _, factor := range t.Factors {
			whole := factor.Inner == nil && factor.Column >= len(s.Columns)-s.Whole
			if whole && (depth > 0 || len(t.Factors) > 1 || factor.Power != 1 || factor.Exponent != nil) ||
				factor.Inner != nil && (depth == maxNesting || !s.admits(factor.Inner, depth+1)) {
				return false
			}
		}
	}
	return true
}
