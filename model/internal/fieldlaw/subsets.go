package fieldlaw

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/linear"
)

// A regression is a cost ½·cᵀ·H·c − bᵀ·c in each environment's coefficients c of the same terms.
type regression struct {
	curvatures, targets [][]float64 // H and b
}

// solve returns the best coefficients of some of the terms alone, and by how much they lower the cost.
func (r regression) solve(terms []int) (coefficients [][]float64, gain float64) {
	const ridge = 1e-12
	n := len(terms)
	for env, target := range r.targets {
		factor, b := block(r.curvatures[env], len(target), terms), picked(target, terms)
		for j := range n {
			factor[j*n+j] = factor[j*n+j]*(1+ridge) + 1e-100
		}
		c := make([]float64, n)
		if linear.Cholesky(factor, n) {
			copy(c, b)
			linear.SolveCholesky(factor, n, c)
		}
		coefficients, gain = append(coefficients, c), gain+floats.Dot(b, c)/2
	}
	return coefficients, gain
}

// A subset is some terms, in order, and their score.
type subset struct {
	terms []int
	score float64
}

// neighbours returns the subsets of n terms that lack one of these, have one more, or both.
func neighbours(terms []int, n int) (all [][]int) {
	for drop := -1; drop < len(terms); drop++ {
		rest := slices.Clone(terms)
		if drop >= 0 {
			rest = slices.Delete(rest, drop, drop+1)
			all = append(all, rest)
		}
		for add := range n {
			if at, _ := slices.BinarySearch(rest, add); !slices.Contains(terms, add) {
				all = append(all, slices.Insert(slices.Clone(rest), at, add))
			}
		}
	}
	return all
}

// descend goes from each start to its best neighbour for as long as that scores lower. It returns all that it has scored, the best first.
func descend(n int, score func(terms []int) float64, starts ...[]int) (scored []subset) {
	known := map[string]float64{}
	try := func(terms []int) subset {
		key := fmt.Sprint(terms)
		if _, ok := known[key]; !ok {
			known[key] = score(terms)
			if math.IsNaN(known[key]) {
				known[key] = math.Inf(1)
			}
			scored = append(scored, subset{terms, known[key]})
		}
		return subset{terms, known[key]}
	}
	for _, start := range starts {
		for best, last := try(start), math.Inf(1); best.score < last; {
			last = best.score
			for _, terms := range neighbours(best.terms, n) {
				if s := try(terms); s.score < best.score {
					best = s
				}
			}
		}
	}
	slices.SortStableFunc(scored, func(a, b subset) int { return cmp.Compare(a.score, b.score) })
	return scored
}
