package symbolic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/formula"
)

// mutate makes one random change to f, at any depth.
func (s *search) mutate(f *formula.Formula) {
	sums := f.Sums()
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
		grown := formula.Term{Factors: append(slices.Clone(t.Factors), s.newFactor())}
		*t = s.scaledLike(grown, formula.Formula{*t})
	default:
		if len(t.Factors) > 0 {
			s.mutateFactor(t, s.rng.IntN(len(t.Factors)))
		}
	}
}

func (s *search) mutateFactor(t *formula.Term, i int) {
	f := &t.Factors[i]
	switch choice := s.rng.IntN(8); {
	case choice == 0:
		t.Factors = slices.Delete(t.Factors, i, i+1)
	case choice == 1:
		*f = s.newFactor()
	case choice == 2:
		f.Power += 2*s.rng.IntN(2) - 1
	case choice < 5 && f.Inner == nil: // let it saturate
		t.Factors = append(t.Factors, s.divisor(formula.Term{Factors: formula.Formula{{Factors: []formula.Factor{*f}}}.Clone()[0].Factors}))
	case choice == 5 && f.Inner == nil:
		f.Power, f.Exponent = 1, slices.Repeat([]float64{float64(f.Power) * s.spread()}, len(s.Tables))
	case f.Inner == nil:
		*f = s.call(formula.Term{Factors: []formula.Factor{*f}})
	case choice < 5 && f.Function != "":
		f.Function = s.allowed[s.rng.IntN(len(s.allowed))]
	default: // start its constants elsewhere, some with the other sign
		for j := range f.Inner {
			inner := &f.Inner[j]
			inner.Coefficient, inner.Negative = inner.Values(len(s.Tables)), false
			floats.Scale(math.Copysign(s.spread(), s.rng.Float64()-0.25), inner.Coefficient)
		}
	}
}

func (s *search) newTerm() (t formula.Term) {
	if s.Whole > 0 && s.rng.IntN(4) == 0 {
		return formula.Term{Factors: []formula.Factor{{Column: len(s.Columns) - 1 - s.rng.IntN(s.Whole), Power: 1}}}
	}
	for range [...]int{0, 1, 1, 1, 2, 2, 2, 3}[s.rng.IntN(8)] {
		t.Factors = append(t.Factors, s.newFactor())
	}
	return t
}

func (s *search) newFactor() formula.Factor {
	column := formula.Factor{Column: s.Among[s.rng.IntN(len(s.Among))], Power: 1}
	choice := s.rng.IntN(10)
	if choice < 6 {
		return column
	}
	if s.rng.IntN(4) == 0 {
		column.Power = [...]int{-1, 2, 2, formula.MaxPower}[s.rng.IntN(4)]
	}
	if choice < 8 {
		return s.divisor(formula.Term{Factors: []formula.Factor{column}})
	}
	return s.call(formula.Term{Factors: []formula.Factor{column}})
}

// divisor returns 1/(k + t), with k of the order of t. Constants start from the sizes of the data,
// so that a search does not depend on their units.
func (s *search) divisor(t formula.Term) formula.Factor {
	return formula.Factor{Inner: formula.Formula{s.scaledLike(formula.Term{}, formula.Formula{t}), t}, Power: -1}
}

// call returns a function of t, or of a multiple of t that is of the order of 1.
func (s *search) call(t formula.Term) formula.Factor {
	if len(s.allowed) == 0 {
		return s.divisor(t)
	}
	name := s.allowed[s.rng.IntN(len(s.allowed))]
	falls := name == "exp" && s.rng.IntN(3) > 0
	if s.rng.IntN(3) == 0 {
		t.Negative = falls
	} else {
		t = s.scaledLike(t, formula.Formula{{}})
		if falls {
			floats.Scale(-1, t.Coefficient)
		}
	}
	return formula.Factor{Function: name, Inner: formula.Formula{t}, Power: 1}
}

// scaledLike gives t a coefficient that makes it of the order of f.
func (s *search) scaledLike(t formula.Term, f formula.Formula) formula.Term {
	factor := s.spread()
	coefficient := make([]float64, len(s.Tables))
	for i, table := range s.Tables {
		s.Data, s.Table = table.Columns, i
		like, own := s.Borrow(len(table.Target)), s.Borrow(len(table.Target))
		coefficient[i] = 1
		if s.Sum(like, f) && s.Product(own, t.Factors) {
			if ratio := floats.Dot(like, like) / floats.Dot(own, own); ratio > 0 && ratio < math.Inf(1) {
				coefficient[i] = factor * math.Sqrt(ratio)
			}
		}
		s.Release(like, own)
	}
	return formula.Term{Coefficient: coefficient, Factors: t.Factors}
}

// spread returns a random factor, usually between a third and three.
func (s *search) spread() float64 { return math.Exp(0.8 * s.rng.NormFloat64()) }
