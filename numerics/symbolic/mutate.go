package symbolic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// mutate makes one random change to f, at any depth.
func (s *search) mutate(f *Formula) {
	sums := f.sums()
	sum := sums[0]
	if s.rng.IntN(2) == 0 {
		sum = sums[s.rng.IntN(len(sums))]
	}
	choice := s.rng.IntN(12)
	if len(*sum) == 0 || choice < 3 {
		*sum = append(*sum, s.scaledLike(s.newTerm(), *sum))
		return
	}
	i := s.rng.IntN(len(*sum))
	t := &(*sum)[i]
	switch choice {
	case 3:
		*sum = slices.Delete(*sum, i, i+1)
	case 4:
		*t = s.scaledLike(s.newTerm(), *sum)
	case 5: // cross with another parent
		if other := s.parent().Clone(); len(other) > 0 {
			if s.rng.IntN(2) == 0 {
				*sum = slices.Delete(*sum, i, i+1)
			}
			*sum = append(*sum, other[s.rng.IntN(len(other))])
		}
	case 6, 7:
		grown := Term{Factors: append(slices.Clone(t.Factors), s.newFactor())}
		*t = s.scaledLike(grown, Formula{*t})
	default:
		if len(t.Factors) > 0 {
			s.mutateFactor(t, s.rng.IntN(len(t.Factors)))
		}
	}
}

func (s *search) mutateFactor(t *Term, i int) {
	f := &t.Factors[i]
	switch choice := s.rng.IntN(8); {
	case choice == 0:
		t.Factors = slices.Delete(t.Factors, i, i+1)
	case choice == 1:
		*f = s.newFactor()
	case choice == 2:
		f.Power += 2*s.rng.IntN(2) - 1
	case choice < 5 && f.Inner == nil: // let it saturate
		t.Factors = append(t.Factors, s.divisor(Term{Factors: Formula{{Factors: []Factor{*f}}}.Clone()[0].Factors}))
	case choice == 5 && f.Inner == nil:
		f.Power, f.Exponent = 1, slices.Repeat([]float64{float64(f.Power) * s.spread()}, len(s.Tables))
	case f.Inner == nil:
		*f = s.call(Term{Factors: []Factor{*f}})
	case choice < 5 && f.Function != "":
		f.Function = s.allowed[s.rng.IntN(len(s.allowed))]
	default: // start its constants elsewhere, some with the other sign
		for j := range f.Inner {
			inner := &f.Inner[j]
			inner.Coefficient, inner.Negative = inner.values(len(s.Tables)), false
			floats.Scale(math.Copysign(s.spread(), s.rng.Float64()-0.25), inner.Coefficient)
		}
	}
}

// sums returns f and the formulas within it.
func (f *Formula) sums() []*Formula {
	all := []*Formula{f}
	for _, t := range *f {
		for i := range t.Factors {
			if inner := &t.Factors[i].Inner; *inner != nil {
				all = append(all, inner.sums()...)
			}
		}
	}
	return all
}

func (s *search) newTerm() (t Term) {
	if s.Whole > 0 && s.rng.IntN(4) == 0 {
		return Term{Factors: []Factor{{Column: len(s.Columns) - 1 - s.rng.IntN(s.Whole), Power: 1}}}
	}
	for range [...]int{0, 1, 1, 1, 2, 2, 2, 3}[s.rng.IntN(8)] {
		t.Factors = append(t.Factors, s.newFactor())
	}
	return t
}

func (s *search) newFactor() Factor {
	column := Factor{Column: s.rng.IntN(len(s.Columns) - s.Whole), Power: 1}
	choice := s.rng.IntN(10)
	if choice < 6 {
		return column
	}
	if s.rng.IntN(4) == 0 {
		column.Power = [...]int{-1, 2, 2, maxPower}[s.rng.IntN(4)]
	}
	if choice < 8 {
		return s.divisor(Term{Factors: []Factor{column}})
	}
	return s.call(Term{Factors: []Factor{column}})
}

// divisor returns 1/(k + t), with k of the order of t. Constants start from the sizes of the data,
// so that a search does not depend on their units.
func (s *search) divisor(t Term) Factor {
	return Factor{Inner: Formula{s.scaledLike(Term{}, Formula{t}), t}, Power: -1}
}

// call returns a function of t, or of a multiple of t that is of the order of 1.
func (s *search) call(t Term) Factor {
	if len(s.allowed) == 0 {
		return s.divisor(t)
	}
	name := s.allowed[s.rng.IntN(len(s.allowed))]
	falls := name == "exp" && s.rng.IntN(3) > 0
	if s.rng.IntN(3) == 0 {
		t.Negative = falls
	} else if t = s.scaledLike(t, Formula{{}}); falls {
		floats.Scale(-1, t.Coefficient)
	}
	return Factor{Function: name, Inner: Formula{t}, Power: 1}
}

// scaledLike gives t a coefficient that makes it of the order of f.
func (s *search) scaledLike(t Term, f Formula) Term {
	factor := s.spread()
	coefficient := make([]float64, len(s.Tables))
	for i, table := range s.Tables {
		s.columns, s.table = table.Columns, i
		like, own := s.borrow(len(table.Target)), s.borrow(len(table.Target))
		coefficient[i] = 1
		if s.sum(like, f) && s.product(own, t.Factors) {
			if ratio := floats.Dot(like, like) / floats.Dot(own, own); ratio > 0 && ratio < math.Inf(1) {
				coefficient[i] = factor * math.Sqrt(ratio)
			}
		}
		s.release(like, own)
	}
	return Term{Coefficient: coefficient, Factors: t.Factors}
}

// spread returns a random factor, usually between a third and three.
func (s *search) spread() float64 { return math.Exp(0.8 * s.rng.NormFloat64()) }
