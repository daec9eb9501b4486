package selection

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/numerics/random"
)

const (
	// The mixture is the mean of the best pairs under so many reweightings of the held-out environments. It keeps
	// at most maxMembers candidates, each with leastShare or more.
	reweightings, maxMembers, leastShare = 32, 5, 0.05
	// thrift is what a weight costs, in the logarithm of the score, times the number of values.
	thrift = 0.5
)

// mixture returns the guesses of a mixture of some entries. With no shares, they all fail.
func mixture(entries []entry, shares []float64) func(target int) guess {
	return func(target int) guess {
		return mix(shares, func(i int) guess { return entries[i].guess(target) })
	}
}

// A pairing scores even mixtures of two entries, which may be the same one.
type pairing struct {
	*selector
	targets []target
	entries []entry
	missed  map[[2]int][]float64
}

// best returns the entry that scores best beside a partner, or alone if that is negative. It is negative if none was fitted.
func (p pairing) best(partner int, weights map[int]float64) int {
	best, lowest := -1, math.Inf(1)
	for i, e := range p.entries {
		if e.Weights == nil || !e.Tried {
			continue
		}
		pair := [2]int{i, i}
		if partner >= 0 {
			pair = [2]int{min(i, partner), max(i, partner)}
		}
		if p.missed[pair] == nil {
			p.missed[pair] = p.misses(p.targets, mixture([]entry{p.entries[pair[0]], p.entries[pair[1]]}, []float64{1, 1}))
		}
		size := float64(p.entries[pair[0]].Standing.Weights+p.entries[pair[1]].Standing.Weights) / 2
		if s := math.Log(p.summary(p.targets, blind, p.missed[pair], weights)) + thrift*size/float64(p.data.Values()); best < 0 || s < lowest {
			best, lowest = i, s
		}
	}
	return best
}

// stack returns the shares of the entries in a mixture, or nil if none was fitted. On a few
// environments, an average over what could have been the best is safer than the seeming best.
func (m *selector) stack(targets []target, entries []entry) []float64 {
	p, shares := pairing{m, targets, entries, map[[2]int][]float64{}}, make([]float64, len(entries))
	for draw := range reweightings {
		weights, r := map[int]float64{}, random.NewKey(0, "stack").At(draw).Rand()
		for _, t := range targets {
			if weights[t.Group] == 0 {
				weights[t.Group] = r.ExpFloat64()
			}
		}
		first := p.best(-1, weights)
		if first < 0 {
			return nil
		}
		shares[first] += 0.5 / reweightings
		shares[p.best(first, weights)] += 0.5 / reweightings
	}
	order := make([]int, len(shares))
	floats.ArgsortStable(slices.Clone(shares), order)
	for rank, i := range order {
		if rank < len(order)-maxMembers || shares[i] < leastShare {
			shares[i] = 0
		}
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}
