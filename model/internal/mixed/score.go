package mixed

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/kernels"
)

const (
	// worstError, in standard deviations of a channel, is what a failed forecast scores, and the most that any does.
	worstError = 10
	// fullGroup is how many targets of a channel and an outlook it takes for them to count in full.
	fullGroup = 20
	// Bands are made to hold bandLevel of the errors within bandSDs.
	bandLevel, bandSDs = 0.95, 1.96
)

// rankedScore is the continuous ranked probability score of a Gaussian guess: its absolute
// error, less a credit for an honest spread.
func rankedScore(g guess, value float64) float64 {
	sd := math.Sqrt(g.variance())
	z := (value - g.mean) / sd
	return sd * (z*math.Erf(z/math.Sqrt2) + (math.Sqrt2*math.Exp(-z*z/2)-1)/math.SqrtPi)
}

// misses returns each target's ranked score, in its channel's standard deviations.
func (u *units) misses(targets []target, of func(target int) guess) []float64 {
	all := make([]float64, len(targets))
	for i, t := range targets {
		sd := cmp.Or(u.data.Channels[t.channel].SD()/u.channels[t.channel].Size, 1)
		if all[i] = rankedScore(of(i), t.value) / sd; !(all[i] < worstError) {
			all[i] = worstError
		}
	}
	return all
}

// summary returns the geometric mean, over the channels and the outlooks from the first one given, of the
// mean miss. It is NaN if there are no such targets. weights, unless nil, are those of the targets' groups.
func (u *units) summary(targets []target, first outlook, misses []float64, weights map[int]float64) float64 {
	type tally struct{ sum, weight, count float64 }
	tallies := make([][outlooks]tally, len(u.channels))
	for i, t := range targets {
		weight, at := cmp.Or(weights[t.group], 1), &tallies[t.channel][t.outlook]
		*at = tally{at.sum + weight*misses[i], at.weight + weight, at.count + 1}
	}
	sum, total := 0.0, 0.0
	for _, channel := range tallies {
		for _, t := range channel[first:] {
			if weight := min(t.count, fullGroup); weight > 0 {
				sum, total = sum+weight*math.Log(t.sum/t.weight), total+weight
			}
		}
	}
	return math.Exp(sum / total)
}

func (u *units) score(targets []target, first outlook, of func(target int) guess) float64 {
	return u.summary(targets, first, u.misses(targets, of), nil)
}

// calibrate returns the factor on each channel's bands that makes them hold their level of the targets.
// The fewer those are, the nearer it stays to 1.
func (u *units) calibrate(targets []target, of func(target int) guess) []float64 {
	const halfTrust, narrowest = 40, 0.8 // targets, which are far from independent
	errors, widths := make([][]float64, len(u.channels)), make([]float64, len(u.channels))
	for i, t := range targets {
		if g := of(i); kernels.Finite(g.mean) {
			errors[t.channel] = append(errors[t.channel], math.Abs(t.value-g.mean)/math.Sqrt(g.variance()))
		}
	}
	for c, all := range errors {
		if widths[c] = 1; len(all) > 0 {
			slices.Sort(all)
			count := float64(len(all))
			needed := all[min(int(bandLevel*(count+1)), len(all)-1)] / bandSDs
			widths[c] = math.Pow(max(needed, narrowest), count/(count+halfTrust))
		}
	}
	return widths
}
