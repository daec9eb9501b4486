package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/numerics/kernels"
)

const (
	// startNoise and leastNoise are shares of a channel's standard deviation. The
	// second keeps bands open on clean data, well above the solver's error.
	startNoise, leastNoise = 0.3, 1e-6
	// leastNetworkNoise is higher, as a network would take hundreds of steps for each further digit.
	leastNetworkNoise = 3e-4
	// A parameter's prior is vague: so many of its sizes wide, or so wide in a
	// logarithm. It only keeps the normal equations solvable.
	vagueLinear, vagueBounded = 1e4, 10
	// The precision of the weights' prior is learned within these bounds.
	minDecay, maxDecay = 1e-3, 0.3
	// fewestForSpread is how many environments show how a parameter varies.
	fewestForSpread = 3
	// spreadFloor is the square of a deviation that is added to those seen, in units
	// of the parameter. It keeps a few like environments from ruling out an unlike one.
	spreadFloor = 0.1
	// widestSpread is the most that environments are taken to differ, in the same units.
	widestSpread = 10
)

// A belief is the global unknowns, and the variances under which they are fitted.
type belief struct {
	global  []float64
	spreads []float64 // the standard deviation of each own parameter over the environments
	noise
	decay float64 // the precision of the prior on each weight
}

func (m *ude) newBelief(global []float64) belief {
	b := belief{global: global, spreads: make([]float64, m.own), decay: maxDecay}
	for _, sd := range m.units.SD {
		b.variances = append(b.variances, startNoise*startNoise*sd*sd)
	}
	return b
}

func (b *belief) parts() []any { return []any{b.global, b.spreads, b.variances, &b.drift, &b.decay} }

func (b belief) clone() belief {
	b.global, b.spreads, b.variances = slices.Clone(b.global), slices.Clone(b.spreads), slices.Clone(b.variances)
	return b
}

// population returns the prior of an environment's own parameters.
func (b belief) population() *model.Code {
	n := len(b.spreads)
	prior := &model.Code{Mean: slices.Clone(b.global[:n]), Precision: make([]float64, n*n)}
	for i, spread := range b.spreads {
		prior.Precision[i*n+i] = 1 / (spread * spread)
	}
	return prior
}

// openSpreads sets the spreads to what is assumed before environments are compared.
func (m *ude) openSpreads(b *belief, envs int) {
	for i := range b.spreads {
		if b.spreads[i] = max(m.parameterUnit(*b, i), 1); envs < fewestForSpread {
			b.spreads[i] *= widestSpread
		}
	}
}

// parameterUnit returns the change in an own parameter's coordinate that about doubles it.
func (m *ude) parameterUnit(b belief, i int) float64 {
	const least = 1e-3
	if m.axis(i).Bounded() {
		return 1
	}
	return max(math.Abs(b.global[i]), least)
}

// prior returns that of global unknown i.
func (m *ude) prior(b belief, i int) (mean, precision float64) {
	switch {
	case i >= len(m.order):
		return 0, b.decay
	case m.axis(i).Bounded():
		return m.axis(i).Start, 1.0 / (vagueBounded * vagueBounded)
	}
	const ahead = 100 // the prior widens ahead of a parameter that is far from its guessed size
	return m.axis(i).Start, math.Pow(max(vagueLinear, ahead*math.Abs(b.global[i])), -2)
}

// penalty returns the cost of global unknowns under b's priors.
func (m *ude) penalty(b belief, global []float64) (cost float64) {
	for i, v := range global {
		mean, precision := m.prior(b, i)
		cost += precision * (v - mean) * (v - mean) / 2
	}
	return cost
}

// reweigh revises b's variances from a survey at b, whose normal equations have
// the given factor. It returns the largest change in the logarithm of one.
func (m *ude) reweigh(b *belief, s survey, factor gram, pooled bool) (change float64) {
	set := func(variance *float64, to float64) {
		*variance, change = to, max(change, math.Abs(math.Log(to / *variance)))
	}
	// Each unknown that the data determine takes one value's worth of misfit away.
	determined, weights := s.totals[ownDetermined], 0.0
	for i := range m.globals {
		_, precision := m.prior(*b, i)
		share := 1 - precision*factor.variance(m.globals, i)
		if i >= len(m.order) {
			weights += share
		}
		determined += share
	}
	if network := b.global[len(m.order):]; len(network) > 0 { // MacKay's rule
		set(&b.decay, min(max(weights/kernels.Dot(network, network), minDecay), maxDecay))
	}

	const fastestFall, leastFreedom = 0.01, 0.1
	floor := leastNoise
	if len(m.networks) > 0 {
		floor = leastNetworkNoise
	}
	counts, total := slices.Clone(s.counts), 0.0
	for _, state := range m.free {
		if c := m.Channel(state); c >= 0 {
			counts[c] = max(counts[c]-s.totals[shotCount], leastFreedom*counts[c])
		} else {
			determined += s.totals[shotCount]
		}
	}
	for _, count := range counts {
		total += count
	}
	for c, count := range counts {
		if count >= 1 {
			ratio := s.squares[c] / (count * max(1-determined/total, leastFreedom))
			set(&b.variances[c], max(b.variances[c]*max(ratio, fastestFall), square(floor*m.units.SD[c])))
		}
	}

	if envs := s.totals[siteCount]; !pooled && envs >= fewestForSpread {
		for i, squares := range s.deviations {
			unit, variance := m.parameterUnit(*b, i), b.spreads[i]*b.spreads[i]
			uncertain := min(factor.variance(m.globals, i), variance/envs) // the mean, which the sites have pulled toward them
			set(&variance, min((squares+spreadFloor*unit*unit)/envs+uncertain, math.Pow(widestSpread*max(unit, 1), 2)))
			b.spreads[i] = math.Sqrt(variance)
		}
	}
	return change
}
