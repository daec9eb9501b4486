package mixed

import (
	"math"
	"slices"
)

// The standard deviations of coordinates that are expected before the data speak. In the
// coordinate of a large weight, they are of its logarithm.
var (
	linearSD, nonlinearSD, quietSD = K("lin", 2), K("nonlin", 1), K("quiet", 0.2)
	decaySD, gaugeSD               = K("decay", 1.2), 0.01
	// Between environments, and for a standard deviation of a covariate: of one weight, and along a direction.
	ownSD, jointSD             = K("own", 0.05), K("joint", 0.2)
	ownEffectSD, jointEffectSD = K("owne", 0.03), K("jointe", 0.1)
	// How many observations those are worth.
	weightFirmness, variationFirmness, effectFirmness = K("wf", 0.1), K("vf", 1), K("ef", 1)
)

// start returns a population that is linear and stable, for some environments.
func (f *form) start(sites []*site) *population {
	x, gauges := f.startWeights(sites)
	typical := slices.Repeat([]float64{linearSD * linearSD}, f.weights)
	for p := range x {
		if x[p] = coordinate(x[p]); f.isNonlinear(p) || p >= f.firstKnee {
			typical[p] = nonlinearSD * nonlinearSD
		}
	}
	for i := len(f.channels); i < f.states && f.dosed(); i++ {
		typical[f.firstStart+i] = quietSD * quietSD // else it could stand in for a first dose
	}
	along := func(own, joint float64) []float64 {
		return slices.Concat(slices.Repeat([]float64{own * own}, f.weights), slices.Repeat([]float64{joint * joint}, len(f.directions(x))))
	}
	effects := make([]float64, len(f.data.Covariates)*f.weights)
	p := &population{
		form: f, noise: f.startNoise(), centre: slices.Concat(x, effects), expected: make([]float64, len(x)+len(effects)),
		variation: newSpread(along(ownSD, jointSD), variationFirmness), priors: []spread{newSpread(typical, weightFirmness)},
	}
	p.variation.pooled = true
	for k := f.weights; k < len(p.variation.variances); k++ {
		p.variation.variances[k] = K("j0", 0.4) * K("j0", 0.4)
	}
	for range f.data.Covariates {
		p.priors = append(p.priors, newSpread(along(ownEffectSD, jointEffectSD), effectFirmness))
	}
	for i := range f.states {
		if k := f.find(i, i); f.isHidden(i) {
			p.expected[k] = x[k]
			p.priors[0].hold(k, decaySD)
		} else if f.family == linearFamily || f.family == clocked {
			p.expected[k] = x[k]
		}
	}
	if f.family == clocked {
		p.priors[0].hold(f.firstKnee, gaugeSD)
	}
	for _, k := range gauges {
		p.expected[k] = x[k]
		for _, s := range append(p.priors, p.variation) {
			s.hold(k, gaugeSD)
		}
	}
	for _, s := range sites {
		s.x = slices.Clone(x)
	}
	return p
}

// startNoise has much drift, so that each gap is first fitted nearly by itself.
func (f *form) startNoise() noise {
	v := newNoise(f.states)
	for i := range f.states {
		if !f.isHidden(i) || f.isCompanion(i) {
			v[startNoise][i], v[drift][i] = K("s0", 0.05), K("q0", 0.05)
		}
	}
	for c, g := range f.channels {
		if v[scatter][c] = K("r0", 0.01); g.anchored {
			v[driftByLevel][c], v[scatterByLevel][c] = v[drift][c], v[scatter][c]
		}
	}
	return v
}

// isCompanion reports whether hidden state i belongs to one channel, as its velocity or its trend would.
// Only such a state has noise of its own, and its effect on that channel is its gauge. Were that effect
// free, each step would shrink it to fit the data more tightly, and each update of the noise undo that.
func (f *form) isCompanion(i int) bool {
	return f.wiring == circling && i < 2*len(f.channels) || f.wiring == trailing && i == f.states-1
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
