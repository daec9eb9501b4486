package selection

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/residual"
	"condp/model/internal/stored"
)

const (
	// worstError, in standard deviations of a channel, is what a failed forecast scores, and the most that any does.
	worstError = 10
	// fullGroup is how many targets of a channel and an outlook it takes for them to count in full.
	fullGroup = 20
	// Bands are made to hold bandLevel of the errors within bandSDs.
	bandLevel, bandSDs = 0.95, 1.96
)

// rankedScore is that of a Gaussian guess.
func rankedScore(g guess, value float64) float64 {
	if side, limit := censor.Split(value); side != censor.None {
		// Keeping far within the range would score zero, which no geometric mean could outweigh.
		const least = 0.02 // of the limit
		return max(residual.RankedScoreBeyond(side, limit-g.Mean, math.Sqrt(g.variance())), least*math.Abs(limit), math.SmallestNonzeroFloat32)
	}
	return residual.RankedScore(value-g.Mean, math.Sqrt(g.variance()))
}

// unit returns that of a channel's scores.
func (m *selector) unit(channel int) float64 {
	values := m.data.Channels[channel]
	return cmp.Or(values.SD(), math.Abs(values.Mean), 1)
}

// misses returns each target's ranked score, in its channel's standard deviations.
func (m *selector) misses(targets []target, of func(target int) guess) []float64 {
	all := make([]float64, len(targets))
	for i, t := range targets {
		all[i] = rankedScore(of(i), t.Value) / m.unit(t.Channel)
		if !(all[i] < worstError) {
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

// calibrate returns the [Widths] for some guesses.
func (m *selector) calibrate(targets []target, of func(target int) guess) []float64 {
	errors := make([][]float64, len(m.data.Channels))
	for i, t := range targets {
		if g := of(i); kernels.Finite(g.Mean) {
			errors[t.Channel] = append(errors[t.Channel], math.Abs(censor.Nearest(t.Value, g.Mean)-g.Mean)/math.Sqrt(g.variance()))
		}
	}
	return Widths(errors)
}

// situate calibrates the trials with short contexts and those with long ones apart. A new environment
// may surprise before it has shown itself, which is no reason for a wide band once it has.
func (m *selector) situate(targets []target, of func(target int) guess) ([]float64, *stored.Informed) {
	var groups [2]struct {
		targets []target
		guesses []guess
		shown   model.Tally
	}
	for i, t := range targets {
		g := &groups[0]
		if t.Outlook == late {
			g = &groups[1]
		}
		g.targets, g.guesses = append(g.targets, t), append(g.guesses, of(i))
		g.shown.Add(model.Tally{Sum: float64(t.Shown), Count: 1})
	}
	widths := func(k int) []float64 {
		return m.calibrate(groups[k].targets, func(i int) guess { return groups[k].guesses[i] })
	}
	if from, to := groups[0].shown.Mean(), groups[1].shown.Mean(); from < to && m.sampleSize().environments >= fewestToHoldOut {
		return widths(0), &stored.Informed{BandFactors: widths(1), From: from, To: to}
	}
	return m.calibrate(targets, of), nil
}

// Widths returns the factor on each channel's bands that makes them hold their level of some
// held-out errors, which are in standard deviations. The fewer those are, the nearer it stays to 1.
func Widths(errors [][]float64) []float64 {
	const halfTrust, narrowest = 40, 0.8 // errors, which are far from independent
	widths := make([]float64, len(errors))
	for c, all := range errors {
		widths[c] = 1
		if len(all) > 0 {
			slices.Sort(all)
			count := float64(len(all))
			needed := all[min(int(bandLevel*(count+1)), len(all)-1)] / bandSDs
			widths[c] = math.Pow(max(needed, narrowest), count/(count+halfTrust))
		}
	}
	return widths
}
