package terms

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
)

// The standard deviations of coordinates that are expected before the data speak. In the
// coordinate of a large weight, they are of its logarithm.
const (
	linearSD, nonlinearSD = 1.5, 1
	// What could stand in for a dose or an input, and nothing shows: a start, or a steady supply. Only clear evidence widens this.
	uncausedSD = 0.02
	// A dose's share that bypasses the hidden states.
	bypassSD = 0.5
	// These are not learned: a hidden state's decay, a knee, and a reference weight.
	decaySD, kneeSD, heldSD = 1.2, 0.7, 0.01
	// Between environments: of one weight, and along a direction. The latter starts wide, so that the noise does not take their differences.
	ownSD, jointSD, firstJointSD = 0.05, 0.2, 0.4
	// The same, for a standard deviation of a covariate.
	ownEffectSD, jointEffectSD = 0.03, 0.1
	// How many observations these are worth: for a weight, and for the variation or an effect.
	weightFirmness, jointFirmness = 0.5, 1
)

// The first variances: of a state, at the start and in a unit of time, and of a measurement.
const firstProcess, firstResidual = 0.05, 0.01

// start returns a population that is linear and stable, for environments with numbers below a count.
func (f *form) start(subjects []*nlme.Subject, count int) nlme.Fit {
	w, references := f.startWeights(subjects)
	return f.population(w, references, count)
}

// population returns one about some weights, of which the reference weights are held.
func (f *form) population(w []float64, references []int, count int) nlme.Fit {
	x := lo.Map(w, func(v float64, _ int) float64 { return math.Asinh(v / f.weightScale) })
	along := func(own, joint float64) []float64 {
		return slices.Concat(slices.Repeat([]float64{own * own}, f.weights), slices.Repeat([]float64{joint * joint}, len(f.directions(x))))
	}
	effects := make([]float64, len(f.data.Covariates)*f.weights)
	prior, expected := f.startPrior(x)
	p := nlme.Population{
		Fixed: slices.Concat(x, effects), Expected: slices.Concat(expected, effects), Priors: []nlme.Spread{prior},
		Own: f.weights, Variation: nlme.NewSpread(along(ownSD, jointSD), jointFirmness), Noise: f.startNoise(x),
	}
	p.Variation.Variances, p.Variation.Pooled = along(ownSD, firstJointSD), true
	for range f.data.Covariates {
		p.Priors = append(p.Priors, nlme.NewSpread(along(ownEffectSD, jointEffectSD), jointFirmness))
	}
	for _, k := range references {
		p.Expected[k] = x[k]
		for _, s := range append(p.Priors, p.Variation) {
			s.Hold(k, heldSD)
		}
	}
	return nlme.Fit{Population: p, Locals: make([]nlme.Local, count)}
}

// isCaused reports whether state i may owe all to doses or to an input that can be off: it is an amount, and nothing
// but zero was measured of it at the start. Under inputs alone, a hidden state is so if all the channels are.
func (f *form) isCaused(x []float64, i int) bool {
	switched := false
	for j, g := range f.inputs {
		switched = switched || g.anchored && f.data.Inputs[j].Min == 0
	}
	if !f.isHidden(i) {
		return (f.dosed() || switched) && f.channels[i].anchored && x[f.firstStart+i] == 0
	}
	for c := range f.channels {
		switched = switched && f.isCaused(x, c)
	}
	return f.dosed() || switched
}

// startPrior returns the prior of the mean coordinates, and its mean, given the first ones.
func (f *form) startPrior(x []float64) (prior nlme.Spread, expected []float64) {
	typical, expected := make([]float64, f.weights), make([]float64, f.weights)
	for k := range typical {
		switch {
		case f.isNonlinear(k):
			typical[k] = nonlinearSD * nonlinearSD
		case f.firstDose <= k && k < f.firstStart && x[k] == 0 && len(f.routes()) == 1:
			typical[k] = bypassSD * bypassSD
		case f.firstStart <= k && k < f.firstKnee && f.isCaused(x, k-f.firstStart), k < len(f.terms) && f.terms[k].a == 0 && f.isCaused(x, f.terms[k].state):
			typical[k] = uncausedSD * uncausedSD
		default:
			typical[k] = linearSD * linearSD
		}
	}
	prior = nlme.NewSpread(typical, weightFirmness)
	for i := range f.states {
		k := f.find(i, i)
		if f.isHidden(i) {
			prior.Hold(k, decaySD)
		}
		if f.isHidden(i) || f.isLinear() { // other terms could bound a channel that grows
			expected[k] = x[k]
		}
	}
	for k := f.firstKnee; k < f.pace; k++ {
		prior.Hold(k, kneeSD)
	}
	prior.Hold(f.pace, heldSD)
	return prior, expected
}

// startNoise has much process noise, so that each gap is first fitted nearly by itself. A variance of zero stays so.
func (f *form) startNoise(x []float64) sde.Noise {
	v := sde.NewVariances(f.states)
	for i := range f.states {
		if f.isSource(i) {
			continue
		}
		v[sde.Process][i] = firstProcess
		if !f.isCaused(x, i) {
			v[sde.Start][i] = firstProcess
		}
	}
	for c, g := range f.channels {
		v[sde.Residual][c] = firstResidual
		if g.anchored {
			v[sde.ProportionalProcess][c], v[sde.ProportionalResidual][c] = firstProcess, firstResidual
		}
	}
	return sde.Noise{Variances: v, OutlierLimit: nlme.OutlierLimit}
}

// startWeights lets each channel decay over a unit of time, and wires in the hidden states. The size
// of a hidden state is arbitrary, so one of its weights stays as it is, to identify it: its reference weight.
func (f *form) startWeights(subjects []*nlme.Subject) (w []float64, references []int) {
	const quick, quicker = 6, 3 // the first hidden state's rate, and each next one's over it
	w, channels := make([]float64, f.weights), len(f.channels)
	for c, first := range firstValues(subjects, channels) {
		w[f.find(c, c)], w[f.firstStart+c] = -1, first
		if f.dosed() && (f.hidden == 0 || f.isCompanion(channels)) {
			w[f.firstDose+c] = f.firstShare(c)
		}
	}
	for c := range f.channels {
		for j := 0; j < len(f.inputs) && !f.dosed() && f.isCaused(w, c) && (f.hidden == 0 || f.isCompanion(channels)); j++ {
			w[slices.Index(f.terms, term{c, f.inputFactor(j), 0})] = 1 / float64(len(f.inputs)) / meanInput(subjects, j)
		}
	}
	for h := range f.hidden {
		i, c, rate := channels+h, h%channels, quick*math.Pow(quicker, float64(min(h, 2)))
		reference, gain := f.firstStart+i, 1.0
		switch {
		case f.dosed():
			reference = f.firstDose + i
		case len(f.inputs) > 0:
			reference = slices.Index(f.terms, term{i, f.inputFactor(h % len(f.inputs)), 0})
			if f.isCaused(w, i) {
				gain /= meanInput(subjects, h%len(f.inputs))
			}
		}
		switch {
		case f.isCompanion(i):
			rate, reference, gain = 1, f.find(c, i), f.speed
			if f.wiring == circling {
				w[f.find(i, c)] = -f.speed
			}
		case f.wiring == lagging && h > 0: // and the state before it is now fed by this one alone
			w[references[h-1]], references[h-1] = 0, f.find(i-1, i)
			w[references[h-1]] = rate
		default:
			for c, g := range f.channels { // a channel that starts high must fall, and a low one rise
				w[f.find(c, i)] = math.Copysign(rate*f.firstShare(c), g.Of(f.data.Channels[c].Mean)-w[f.firstStart+c]) / float64(1+h)
			}
		}
		w[f.find(i, i)], w[reference], references = -rate, gain, append(references, reference)
	}
	if len(f.routes()) > 1 {
		f.openRoutes(w, references)
	}
	return w, references
}

// firstShare returns the share of a dose that a channel starts with. It is whole, unless the
// largest dose alone would then move the channel beyond all its values, as a loading dose can.
func (f *form) firstShare(c int) float64 {
	g, values := f.channels[c], f.data.Channels[c]
	reach, largest := max(g.Of(values.Max), -g.Of(values.Min), 1), f.data.Doses.Max/f.dose
	if !f.dosed() || largest <= reach {
		return 1
	}
	return reach / largest
}

// openRoutes starts all routes alike. Any of them may bypass a hidden state, so that state's reference weight becomes its effect on a channel.
func (f *form) openRoutes(w []float64, references []int) {
	for k := f.firstDose + f.states; k < f.firstStart; k++ {
		w[k] = w[k-f.states]
	}
	for h, reference := range references {
		if reference < f.firstDose {
			continue
		}
		first := h
		if f.wiring == lagging {
			first = 0
		}
		references[h] = f.find(first%len(f.channels), len(f.channels)+first)
	}
}

// firstValues returns the mean of each channel's measurements at the start, or zero if it has none.
func firstValues(subjects []*nlme.Subject, channels int) []float64 {
	means, counts := make([]float64, channels), make([]float64, channels)
	for _, s := range subjects {
		for _, t := range s.Traces {
			for _, e := range t.Events {
				if e.Kind == timeline.Dose || e.Time > 0 {
					break
				}
				if e.Kind == timeline.Measurement {
					counts[e.Index]++
					means[e.Index] += (censor.Nearest(e.Value, 0) - means[e.Index]) / counts[e.Index]
				}
			}
		}
	}
	return means
}

// meanInput returns the mean size of input j over time, which is small for brief pulses.
func meanInput(subjects []*nlme.Subject, j int) float64 {
	const least = 1e-3
	var area, duration float64
	for _, s := range subjects {
		for _, t := range s.Traces {
			held, since := t.Inputs[0][j], 0.0
			for _, e := range t.Events {
				area, duration, since = area+math.Abs(held)*(e.Time-since), duration+e.Time-since, e.Time
				if e.Kind == timeline.Input {
					held = t.Inputs[e.Index][j]
				}
			}
		}
	}
	return max(area/max(duration, least), least)
}
