package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
)

// drawing returns how an outlook is drawn. With networks, the moves of the fixed effects change the rates only to first order: the data
// leave many directions of the weights open, and a Gaussian belief holds only for the linearised network (Immer, Korzepa and Bauer, AISTATS 2021).
// So it is with parameters that the data confine only together.
func (p *predictor) drawing(o outlook) nlme.Drawing {
	fixed := p.boundedMoves()
	moves, share := p.forecastMoves(o, fixed, 0)
	d := nlme.Drawing{Moves: moves, Time: 1}
	if math.Abs(share-1) <= wholeShare && o.plain && !p.lone() && p.leavesOpen(o) {
		d.Posterior = &nlme.Posterior{Prior: p.population(&p.fit, p.own), Laplace: o.code, Weight: 1 / (p.dependence * o.excess)}
	}
	d.Restore = func(i int, v float64) float64 { return p.present(o.outputs[i], v) }
	d.Errors = make([]model.Noise, len(o.outputs))
	for c, size := range p.sizes {
		d.Errors[c] = p.fit.Noise.Error(c).Inflated(o.excess).Describe(size)
		if p.logged[c] {
			d.Errors[c] = model.Noise{Kind: "additive", Additive: d.Errors[c].Proportional}
		}
	}
	switch {
	case p.lone() && inValley(d.Moves.Block(0, 0, p.own, p.own), o.code, p.size):
		d.Curved = 0
	case len(p.networks) > 0,
		inValley(fixed, scaled(nlme.Gaussian{Mean: p.fixed, Precision: p.fit.Precision}, 1/p.dependence), p.size),
		inValley(d.Moves.Block(p.own, 0, fixed.Rows, p.own), o.code, p.unit): // An environment's own valley is narrower than the typical values'.
		d.Curved = p.own
	default:
		d.Curved = d.Moves.Rows
	}
	return d
}

// inValley reports whether a belief, with some moves, is so long and narrow that its draws would leave a valley
// that curves, as b·c = 1 does. In units of a coordinate's size, the valley bends by about the square of its deviation, and is as
// wide as its deviation given all the others.
func inValley(moves dense.Matrix, belief nlme.Gaussian, size func(i int, u float64) float64) bool {
	const fewestWidths = 3 // in its length, so that a parameter that is merely vague keeps its skew
	effects := dense.T(moves)
	for i, u := range belief.Mean {
		variance, width := dense.Dot(effects.Row(i), effects.Row(i)), 1/math.Sqrt(belief.Precision.Row(i)[i])
		if variance > width*size(i, u) && variance > square(fewestWidths*width) {
			return true
		}
	}
	return false
}

// leavesOpen reports whether an outlook's data are so few that some parameter is nearly as open as in the population.
func (p *predictor) leavesOpen(o outlook) bool {
	const open = 0.25 // of the population's variance: the data have not halved the deviation
	own, population := dense.Inverse(o.code.Precision), dense.Inverse(p.population(&p.fit, p.own).Precision)
	for i := range p.own {
		held := slices.ContainsFunc(p.holds, func(h hold) bool { return h.at == i })
		if own.Row(i)[i] > open*population.Row(i)[i] && !held {
			return true
		}
	}
	return false
}

// boundedMoves returns those of the fixed effects for a draw. A parameter that the data leave open gets a prior as wide as
// its own size, as a standard error of 10 in a logarithm means nothing once it is taken through the solver.
func (p *predictor) boundedMoves() dense.Matrix {
	if p.bounded.Rows > 0 {
		return p.bounded
	}
	precision, effects := dense.Clone(p.fit.Precision), dense.T(p.moves)
	for i, u := range p.fixed[:len(p.order)] {
		if widest := square(p.size(i, u)); dense.Dot(effects.Row(i), effects.Row(i)) > widest {
			precision.Row(i)[i] += p.dependence / widest
		}
	}
	p.bounded = dense.InverseRoot(precision)
	dense.Rescale(p.bounded.Data, math.Sqrt(p.dependence))
	return p.bounded
}

// skews returns [model.Forecast.Skews], or nil if the data are more than a few.
func (p *predictor) skews(o outlook, f model.Forecast) (skews []float64) {
	const slight, decisive = 0.1, 0.3 // bends, in standard deviations of a measurement, between which the draws take over
	if len(p.networks) > 0 || !p.leavesOpen(o) {
		return nil
	}
	for i, bend := range o.Bends(p.drawing(o), p.own) {
		_, slope, _ := p.measure(o, o.outputs[i%len(o.outputs)], o.Means[i])
		bend *= slope / f.SD[i]
		if !(bend > slight) {
			continue
		}
		if skews == nil {
			skews = make([]float64, len(f.Mean))
		}
		skews[i] = min((bend-slight)/(decisive-slight), 1)
	}
	return skews
}

// A lean makes a system's rates f(x + c) + [f(x + ε·(w − c)) − f(x)]/ε, for a whole move w of which the part c is curved.
type lean struct {
	on                   bool
	curved, tilted, base *system
	rates, jacobians     [2][]float64
}

// leanStep is that ε. It is so small because a weight that the data leave open moves by tens.
const leanStep = 1e-7

// Lean makes the system an [sde.Leaner]. Its doses, starts and channels take the whole move as it is.
func (s *system) Lean(x, curved, whole []float64) {
	l := &s.lean
	if l.base == nil {
		l.curved, l.tilted, l.base = s.newSystem(), s.newSystem(), s.newSystem()
		for k := range l.rates {
			l.rates[k], l.jacobians[k] = make([]float64, len(s.States)), make([]float64, len(s.States)*len(s.States))
		}
	}
	l.on = true
	l.curved.Set(dense.Moved(x, 1, curved))
	l.tilted.Set(dense.Moved(x, leanStep, dense.Moved(whole, -1, curved)))
	l.base.Set(x)
}

// leaningRates has the Jacobian of the first term alone, which serves to choose steps. But that of a linear law is whole, as its exact steps are made of it.
func (s *system) leaningRates(rates, jacobian, z []float64, time float64, slopes dense.Matrix) {
	l := &s.lean
	for _, twin := range [...]*system{l.curved, l.tilted, l.base} {
		copy(twin.variables[s.FirstInput():], s.variables[s.FirstInput():])
		twin.origin, twin.direction, twin.inflow = s.origin, s.direction, s.inflow
	}
	l.curved.Rates(rates, jacobian, z, time, slopes)
	var jacobians [2][]float64
	for k, twin := range [...]*system{l.tilted, l.base} {
		if jacobian != nil && s.linear {
			jacobians[k] = l.jacobians[k]
			clear(jacobians[k])
		}
		twin.Rates(l.rates[k], jacobians[k], z, time, slopes)
	}
	for i := range jacobians[0] {
		jacobian[i] += (jacobians[0][i] - jacobians[1][i]) / leanStep
	}
	for i := range rates {
		rates[i] += (l.rates[0][i] - l.rates[1][i]) / leanStep
	}
}
