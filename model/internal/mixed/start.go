package mixed

import (
	"math"
	"slices"
)

// The standard deviations of coordinates that are expected before the data speak. In the
// coordinate of a large weight, they are of its logarithm.
const (
	linearSD, nonlinearSD = 1.5, 1
	// With doses: a start that nothing shows, which could stand in for a first dose, and a dose's share that bypasses the hidden states.
	unseenStartSD, bypassSD = 0.2, 0.5
	// These are not learned: a hidden state's decay, a knee, and a gauge.
	decaySD, kneeSD, gaugeSD = 1.2, 0.7, 0.01
	// Between environments: of one weight, and along a direction. The latter starts wide, so that the noise does not take their differences.
	ownSD, jointSD, firstJointSD = 0.05, 0.2, 0.4
	// The same, for a standard deviation of a covariate.
	ownEffectSD, jointEffectSD = 0.03, 0.1
	// How many observations these are worth: for a weight, and for the variation or an effect.
	weightFirmness, jointFirmness = 0.5, 1
)

// start returns a population that is linear and stable, and puts some sites at its centre.
func (f *form) start(sites []*site) *population {
	x, gauges := f.startWeights(sites)
	for k, w := range x {
		x[k] = math.Asinh(w / f.weightScale)
	}
	along := func(own, joint float64) []float64 {
		return slices.Concat(slices.Repeat([]float64{own * own}, f.weights), slices.Repeat([]float64{joint * joint}, len(f.directions(x))))
	}
	effects := make([]float64, len(f.data.Covariates)*f.weights)
	prior, expected := f.startPrior(x)
	p := &population{
		form: f, noise: f.startNoise(x), gauges: gauges, centre: slices.Concat(x, effects), expected: slices.Concat(expected, effects),
		variation: newSpread(along(ownSD, jointSD), jointFirmness), priors: []spread{prior},
	}
	p.variation.variances, p.variation.pooled = along(ownSD, firstJointSD), true
	for range f.data.Covariates {
		p.priors = append(p.priors, newSpread(along(ownEffectSD, jointEffectSD), jointFirmness))
	}
	for _, k := range gauges {
		p.expected[k] = x[k]
		for _, s := range append(p.priors, p.variation) {
			s.hold(k, gaugeSD)
		}
	}
	for _, s := range sites {
		s.x = x
	}
	return p
}

// isUnseenStart reports whether there are doses, and nothing but zero was measured of state i before them.
func (f *form) isUnseenStart(x []float64, i int) bool { return f.dosed() && x[f.firstStart+i] == 0 }

// startPrior returns the prior of the centre, and its mean, given the first coordinates.
func (f *form) startPrior(x []float64) (prior spread, expected []float64) {
	typical, expected := make([]float64, f.weights), make([]float64, f.weights)
	for k := range typical {
		switch {
		case f.isNonlinear(k):
			typical[k] = nonlinearSD * nonlinearSD
		case f.firstDose <= k && k < f.firstStart && x[k] == 0:
			typical[k] = bypassSD * bypassSD
		case f.firstStart <= k && k < f.firstKnee && f.isUnseenStart(x, k-f.firstStart):
			typical[k] = unseenStartSD * unseenStartSD
		default:
			typical[k] = linearSD * linearSD
		}
	}
	prior = newSpread(typical, weightFirmness)
	for i := range f.states {
		k := f.find(i, i)
		if f.isHidden(i) {
			prior.hold(k, decaySD)
		}
		if f.isHidden(i) || f.isLinear() { // other terms could bound a channel that grows
			expected[k] = x[k]
		}
	}
	for k := f.firstKnee; k < f.pace; k++ {
		prior.hold(k, kneeSD)
	}
	prior.hold(f.pace, gaugeSD)
	return prior, expected
}

// startNoise has much drift, so that each gap is first fitted nearly by itself. A variance of zero stays so.
func (f *form) startNoise(x []float64) noise {
	const ofState, ofMeasurement = 0.05, 0.01
	v := newNoise(f.states)
	for i := range f.states {
		if f.isSource(i) {
			continue
		}
		if v[drift][i] = ofState; !f.isUnseenStart(x, i) {
			v[startNoise][i] = ofState
		}
	}
	for c, g := range f.channels {
		if v[scatter][c] = ofMeasurement; g.anchored {
			v[driftByLevel][c], v[scatterByLevel][c] = ofState, ofMeasurement
		}
	}
	return v
}

// startWeights lets each channel decay over a unit of time, and wires in the hidden states. The size
// of a hidden state is arbitrary, so one of its weights stays as it is: its gauge.
func (f *form) startWeights(sites []*site) (w []float64, gauges []int) {
	const quick, quicker = 6, 3 // the first hidden state's rate, and each next one's over it
	w, channels := make([]float64, f.weights), len(f.channels)
	for c, first := range firstValues(sites, channels) {
		if w[f.find(c, c)], w[f.firstStart+c] = -1, first; f.dosed() && (f.hidden == 0 || f.isCompanion(channels)) {
			w[f.firstDose+c] = 1
		}
	}
	for h := range f.hidden {
		i, c, rate := channels+h, h%channels, quick*math.Pow(quicker, float64(min(h, 2)))
		gauge, gain := f.firstStart+i, 1.0
		switch {
		case f.dosed():
			gauge = f.firstDose + i
		case len(f.inputs) > 0:
			gauge = slices.Index(f.terms, term{i, f.inputFactor(h % len(f.inputs)), 0})
		}
		switch {
		case f.isCompanion(i):
			if rate, gauge, gain = 1, f.find(c, i), f.speed; f.wiring == circling {
				w[f.find(i, c)] = -f.speed
			}
		case f.wiring == lagging && h > 0: // and the state before it is now fed by this one alone
			w[gauges[h-1]], gauges[h-1] = 0, f.find(i-1, i)
			w[gauges[h-1]] = rate
		default:
			for c, g := range f.channels { // a channel that starts high must fall, and a low one rise
				w[f.find(c, i)] = math.Copysign(rate, g.of(f.data.Channels[c].Mean)-w[f.firstStart+c]) / float64(1+h)
			}
		}
		w[f.find(i, i)], w[gauge], gauges = -rate, gain, append(gauges, gauge)
	}
	return w, gauges
}

// firstValues returns the mean of each channel's measurements at the start, or zero if it has none.
func firstValues(sites []*site, channels int) []float64 {
	means, counts := make([]float64, channels), make([]float64, channels)
	for _, s := range sites {
		for _, t := range s.traces {
			for _, first := range t.stops {
				if first.time == 0 && first.event == measured {
					counts[first.index]++
					means[first.index] += (first.value - means[first.index]) / counts[first.index]
				}
			}
		}
	}
	return means
}
