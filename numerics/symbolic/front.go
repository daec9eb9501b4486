package symbolic

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/formula"
)

// rivals is how many structures of one size a front keeps. They keep a search varied, and the best
// by this error need not be the best by a later test.
const rivals = 4

// A Front holds the best few candidates of each size, by size and then by error.
type Front []Candidate

// Add enters c, unless the front has better ones of its size.
func (f *Front) Add(c Candidate) {
	if !(c.Error < f.bar(c.Formula)) {
		return
	}
	from, to := f.span(c.Formula.Size())
	worst := slices.IndexFunc((*f)[from:to], func(other Candidate) bool { return formula.Compare(other.Formula, c.Formula) == 0 })
	if worst < 0 && to-from == rivals {
		worst = rivals - 1
	}
	if worst >= 0 {
		*f, to = slices.Delete(*f, from+worst, from+worst+1), to-1
	}
	for from < to && (*f)[from].Error <= c.Error {
		from++
	}
	*f = slices.Insert(*f, from, c)
}

// bar returns the error that a formula must beat to be entered.
func (f Front) bar(next formula.Formula) float64 {
	from, to := f.span(next.Size())
	for i, c := range f[from:to] {
		if i == rivals-1 || formula.Compare(c.Formula, next) == 0 {
			return c.Error
		}
	}
	return math.Inf(1)
}

func (f Front) span(size int) (from, to int) {
	from, _ = slices.BinarySearchFunc(f, size, func(c Candidate, size int) int { return cmp.Compare(c.Formula.Size(), size) })
	for to = from; to < len(f) && f[to].Formula.Size() == size; {
		to++
	}
	return from, to
}

// Pareto returns the candidates whose error is less, by a factor of gain, than that of the last
// smaller one that it returns.
func (f Front) Pareto(gain float64) (best []Candidate) {
	for _, c := range f {
		if len(best) == 0 || c.Error*gain < best[len(best)-1].Error {
			best = append(best, c)
		}
	}
	return best
}

// Ranked returns the candidates from best to worst, when each symbol has to cut the error by a factor
// of gain, and an error below floor counts as floor.
func (f Front) Ranked(gain, floor float64) []Candidate {
	return slices.SortedStableFunc(slices.Values(f), byCost(gain, floor))
}

func byCost(gain, floor float64) func(a, b Candidate) int {
	cost := func(c Candidate) float64 {
		return math.Log(math.Hypot(c.Error, floor)) + float64(c.Formula.Size())*math.Log(gain)
	}
	return func(a, b Candidate) int { return cmp.Compare(cost(a), cost(b)) }
}
