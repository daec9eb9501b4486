package ude

import (
	"math"
	"slices"

	"condp/internal/syntax"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/residual"
	"condp/model/internal/sde"
	"condp/numerics/equation"
)

const (
	// startNoise and leastNoise are shares of a channel's standard deviation, or of its level. The
	// second keeps bands open on clean data, well above the solver's error.
	startNoise, leastNoise = 0.3, 1e-6
	// leastNetworkNoise is higher, as a network would take hundreds of steps for each further digit.
	leastNetworkNoise = 3e-4
	// A parameter's prior is vague: so many of its sizes wide, or so wide in a logarithm. It stays
	// centred on the estimate, and so only keeps the normal equations solvable.
	vagueLinear, vagueBounded = 1e4, 10
	// pin is the width, in its units, of a prior that holds a parameter where it is.
	pin = 1e-9
	// The precision of the weights' prior is learned within these bounds.
	minDecay, maxDecay = 1e-3, 0.3
	// fewestForSpread is how many environments show how a parameter varies.
	fewestForSpread = 2
	// A parameter is expected to vary by typicalSpread of its unit, which is worth so many environments. That keeps
	// a few like ones from ruling out an unlike one. It is taken to vary by at most widestSpread.
	typicalSpread, spreadFirmness, widestSpread = 0.45, 0.5, 10
)

// ratios are the levels of process noise through which a fit passes: what a state gains in a mean gap, over a
// measurement's variance. The first restarts at every measurement, which makes it multiple shooting. Over
// several periods a wrong frequency is a trap, which the early levels do not have.
var ratios = []float64{100, 1, 0.03, 0}

// newFit returns one at some coordinates, in which so many environments are all alike.
func (m *ude) newFit(x []float64, environments int) nlme.Fit {
	fit := nlme.Fit{Locals: make([]nlme.Local, environments)}
	fit.Fixed, fit.Expected = x, make([]float64, len(x))
	fit.Priors = []nlme.Spread{nlme.NewSpread(slices.Repeat([]float64{1 / maxDecay}, len(x)), nlme.Held)}
	fit.Variation = nlme.NewSpread(make([]float64, m.own), spreadFirmness)
	fit.Variation.Blocks, fit.Variation.Correlations = m.blocks, make([]float64, len(nlme.Pairs(m.blocks)))
	fit.Noise = sde.Noise{Variances: sde.NewVariances(max(len(m.States), len(m.Channels))), Forms: make([]residual.Form, len(m.Channels))}
	m.centrePriors(&fit, -1)
	m.openSpreads(&fit, environments)
	return fit
}

// centrePriors sets the parameters' priors. The one of number pinned, if any, holds it where it is.
func (m *ude) centrePriors(fit *nlme.Fit, pinned int) {
	const ahead = 100 // the prior widens ahead of a parameter that is far from its guessed size
	for i, u := range fit.Fixed[:len(m.order)] {
		sd := max(vagueLinear, ahead*math.Abs(u))
		switch {
		case i == pinned:
			sd = pin * m.unit(i, u)
		case m.axis(i).Bounded():
			sd = vagueBounded
		}
		fit.Expected[i], fit.Priors[0].Variances[i] = u, sd*sd
	}
}

// unit returns the change in coordinate i that about doubles its parameter.
func (m *ude) unit(i int, u float64) float64 {
	const least = 1e-3
	return m.axis(i).Unit(u, least)
}

// size is unit, for a parameter that is no smaller than was guessed. It is 1 for a weight.
func (m *ude) size(i int, u float64) float64 {
	if i >= len(m.order) {
		return 1
	}
	return m.axis(i).Unit(u, 1)
}

// openSpreads sets Ω to what is assumed before environments are compared.
func (m *ude) openSpreads(fit *nlme.Fit, environments int) {
	clear(fit.Variation.Correlations)
	for i := range m.own {
		sd := m.size(i, fit.Fixed[i])
		if environments < fewestForSpread {
			sd *= widestSpread
		}
		fit.Variation.Variances[i], fit.Variation.Typical[i] = sd*sd, square(typicalSpread*m.unit(i, fit.Fixed[i]))
	}
}

// tie sets the process noise to a ratio of the measurements'. A hidden state has the channels' mean share of their spreads.
func (m *ude) tie(n *sde.Noise, ratio float64) {
	shares, typical := make([]float64, len(m.Channels)), 0.0
	for c, size := range m.sizes {
		shares[c] = n.Error(c).Additive + n.Error(c).Proportional*square(m.units.Mean[c]/size)
		if n.Forms[c].Log {
			shares[c] = n.Error(c).Proportional
		}
		typical += shares[c] / float64(len(shares))
	}
	for i, spread := range m.Spreads {
		additive, proportional := typical, 0.0
		if c := m.Channel(i); c >= 0 {
			additive, proportional = n.Error(c).Additive, n.Error(c).Proportional
		}
		n.Variances[sde.Process][i] = ratio * additive * square(spread/m.Sizes[i]) / m.data.Gaps.Mean
		n.Variances[sde.ProportionalProcess][i] = ratio * proportional / m.data.Gaps.Mean
	}
}

// family returns how the law is fitted. A positive ratio ties the process noise, and pinned is as in centrePriors.
func (m *ude) family(ratio float64, pinned int) *nlme.Family {
	const longestStep, mostChange = 1.5, 100
	f := &nlme.Family{LongestStep: longestStep, MostChange: mostChange, Size: m.size, Timed: m.timed}
	for i, k := range m.order {
		linear := !m.axis(i).Bounded()
		f.Linear, f.Factor = append(f.Linear, linear), append(f.Factor, linear && !m.isArgument(m.Parameters[k].Name))
	}
	f.Constrain = func(fit *nlme.Fit, covariance dense.Matrix) {
		m.reweighNetworks(fit, covariance)
		m.centrePriors(fit, pinned)
		m.boundNoise(&fit.Noise)
		if ratio > 0 {
			m.tie(&fit.Noise, ratio)
		}
		if fit.Solved < fewestForSpread {
			m.openSpreads(fit, 1)
		}
		for i, v := range fit.Variation.Variances {
			unit := m.unit(i, fit.Fixed[i])
			fit.Variation.Variances[i], fit.Variation.Typical[i] = min(v, square(widestSpread*m.size(i, fit.Fixed[i]))), square(typicalSpread*unit)
		}
	}
	return f
}

// isArgument reports whether a parameter stands inside a function or a switch, where it is no mere factor.
func (m *ude) isArgument(name string) bool {
	return m.uses(func(e *equation.Expr) bool {
		inside := e.Op.Switches() || slices.Contains([]syntax.Op{syntax.Exp, syntax.Sin, syntax.Cos, syntax.Tanh}, e.Op)
		return inside && e.Args[0].Uses(name) || (inside || e.Op == syntax.Pow) && e.Op != syntax.If && e.Args[len(e.Args)-1].Uses(name)
	})
}

// uses reports whether any part of the law passes a test.
func (m *ude) uses(test func(*equation.Expr) bool) bool {
	return slices.ContainsFunc(slices.Concat(m.Rates, m.Observed, m.Initials, m.DoseExprs(-1)), func(e *equation.Expr) bool { return e != nil && e.Find(test) != nil })
}

func (m *ude) boundNoise(n *sde.Noise) {
	const widest = 1e4
	least := leastNoise
	if len(m.networks) > 0 {
		least = leastNetworkNoise
	}
	for _, row := range n.Variances[sde.Residual:] {
		for c, v := range row {
			if v > 0 {
				row[c] = min(max(v, least*least), widest)
			}
		}
	}
	for c, additive := range n.Variances[sde.Residual][:len(m.Channels)] {
		if additive > 0 && m.swings(c) {
			n.Variances[sde.Residual][c] = max(additive, leastSwing*leastSwing*n.Variances[sde.ProportionalResidual][c])
		}
	}
}

// leastSwing is the share of a channel's size under which its noise no longer falls, if it swings through zero. The
// likelihood would otherwise have a wall at each zero of the solution, and trust the few values near those beyond reason.
const leastSwing = 0.1

// swings reports whether a channel has values of both signs, beyond what noise about zero would give.
func (m *ude) swings(c int) bool {
	values := m.data.Channels[c]
	return !m.logged[c] && min(values.Max, -values.Min) > leastSwing*max(values.Max, -values.Min)
}

// reweighNetworks learns the one variance of all the weights' prior, by MacKay's rule.
func (m *ude) reweighNetworks(fit *nlme.Fit, covariance dense.Matrix) {
	first, determined := len(m.order), 0.0
	weights, variances := fit.Fixed[first:], fit.Priors[0].Variances[first:]
	for i, v := range variances {
		determined += 1 - covariance.Row(first + i)[first+i]/v
	}
	decay := min(max(determined/dense.Dot(weights, weights), minDecay), maxDecay)
	for i := range variances {
		variances[i] = 1 / decay
	}
}

// dependence returns how many of a fit's successive residuals are worth one independent one, were they autoregressive.
// A rough law that is fitted as a simulator leaves such residuals, and its errors are greater by the root of this.
func dependence(fit *nlme.Fit) float64 {
	const significant, fewestLeft = 2.5, 5
	all := fit.All()
	correlation := all.Lagged / all.Squares
	if fit.Noise.Stochastic() || !(correlation > significant/math.Sqrt(all.Values)) {
		return 1
	}
	return max(min((1+correlation)/(1-correlation), all.Values/fewestLeft), 1)
}

func square(v float64) float64 { return v * v }
