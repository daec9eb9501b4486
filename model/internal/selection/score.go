package selection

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
	z := (value - g.Mean) / sd
	return sd * (z*math.Erf(z/math.Sqrt2) + (math.Sqrt2*math.Exp(-z*z/2)-1)/math.SqrtPi)
}

// misses returns each target's ranked score, in its channel's standard deviations.
func (m *selector) misses(targets []target, of func(target int) guess) []float64 {
	all := make([]float64, len(targets))
	for i, t := range targets {
		values := m.data.Channels[t.Channel]
		sd := cmp.Or(values.SD(), math.Abs(values.Mean), 1)
		if all[i] = rankedScore(of(i), t.Value) / sd; !(all[i] < worstError) {
			all[i] = worstError
		}
	}
	return all
}

// summary returns the geometric mean, over the channels and the outlooks from the first one given, of the
// mean miss. It is NaN if there are no such targets. weights, unless nil, are those of the targets' groups.
func (m *selector) summary(targets []target, first outlook, misses []float64, weights map[int]float64) float64 {
	type tally struct{ sum, weight, count float64 }
	tallies := make([][outlooks]tally, len(m.data.Channels))
	for i, t := range targets {
		weight, at := cmp.Or(weights[t.Group], 1), &tallies[t.Channel][t.Outlook]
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

func (m *selector) score(targets []target, first outlook, of func(target int) guess) float64 {
	return m.summary(targets, first, m.misses(targets, of), nil)
}

// calibrate returns the factor on each channel's bands that makes them hold their level of the targets.
// The fewer those are, the nearer it stays to 1.
func (m *selector) calibrate(targets []target, of func(target int) guess) []float64 {
	const halfTrust, narrowest = 40, 0.8 // targets, which are far from independent
	errors, widths := make([][]float64, len(m.data.Channels)), make([]float64, len(m.data.Channels))
	for i, t := range targets {
		if g := of(i); kernels.Finite(g.Mean) {
			errors[t.Channel] = append(errors[t.Channel], math.Abs(t.Value-g.Mean)/math.Sqrt(g.variance()))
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
