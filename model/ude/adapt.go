package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/numerics/kernels"
	"condp/numerics/random"
)

const (
	// adaptSteps is the most at each level of drift.
	adaptSteps = 30
	// retries is how many other first guesses follow an implausible fit.
	retries = 6
)

// predictor is a trained model.
type predictor struct {
	*filter
	*trained
}

func (m *ude) Predictor(weights []float32) model.Predictor {
	return &predictor{m.newFilter(), m.unpackTrained(weights)}
}

// Adapt fits each environment's own parameters.
func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		s, prior := p.newSite(env.Trajectories), env.Prior
		if prior == nil {
			prior = p.population()
		}
		l := p.fit(&s, prior.Mean, prior)
		adapted[i] = model.Adapted{Code: p.posterior(l, prior), Estimates: p.estimates(&s, l)}
		adapted[i].Contradicts = env.Prior != nil && (!kernels.Finite(l.cost) || env.Prior.Contradicted(adapted[i].Mean))
	}
	return adapted
}

// excess returns how many times too large a fit's variance is, or 1 if the noise explains it.
func (l local) excess() float64 {
	const margin, slack = 2, 12
	squares, count := 0.0, 0.0
	for c, n := range l.counts {
		squares, count = squares+l.squares[c], count+n
	}
	switch {
	case !kernels.Finite(l.cost):
		return math.Inf(1)
	case squares <= margin*count+slack:
		return 1
	}
	return squares / count
}

// fit finds a site's local unknowns from a guess of its own parameters, and while the
// result is implausible, from others. With no prior they are held. It leaves the
// filter at the trained noise, and the site with its gains.
func (p *predictor) fit(s *site, own []float64, prior *model.Code) local {
	x := make([]float64, p.localSize(len(s.shots)))
	copy(x, own)
	best, r := p.approach(s, x, prior, drifts), random.NewKey(0, "guesses").Rand()
	for try := 0; try < retries && best.excess() > 1; try++ {
		levels := drifts
		if try%2 == 0 {
			levels = nil
		}
		x = slices.Clone(x)
		if try > 0 && prior == nil && len(p.free) == 0 {
			break
		}
		for i := 0; try > 0 && prior != nil && i < p.own; i++ {
			x[i] = own[i] + min(p.spreads[i], p.parameterUnit(p.belief, i))*r.NormFloat64()
		}
		for i := p.own; try > 0 && i < len(x); i++ {
			if p.Channel(p.free[(i-p.own)%len(p.free)]) < 0 {
				x[i] = r.NormFloat64()
			}
		}
		if l := p.approach(s, x, prior, levels); l.cost < best.cost {
			best = l
		}
	}
	s.forgetGains()
	return p.linearise(s, p.global, best.x, prior)
}

// approach settles x at each of some drifts above the trained one, and then at that.
func (p *predictor) approach(s *site, x []float64, prior *model.Code, levels []float64) (l local) {
	levels = append(slices.DeleteFunc(slices.Clone(levels), func(drift float64) bool { return drift <= p.drift }), p.drift)
	if p.drift > 0 {
		levels = append(levels, p.drift) // again, under the gains of a better point
	}
	for _, drift := range levels {
		p.setNoise(noise{p.variances, drift})
		s.forgetGains()
		l = p.settle(s, p.global, p.linearise(s, p.global, x, prior), prior, adaptSteps)
		x = l.x
	}
	return l
}

// posterior returns the belief about the own parameters after a fit, or the prior if that failed.
func (p *predictor) posterior(l local, prior *model.Code) model.Code {
	code := model.Code{Mean: slices.Clone(prior.Mean), Precision: slices.Clone(prior.Precision)}
	if !kernels.Finite(l.cost) {
		return code
	}
	copy(code.Mean, l.x)
	_, own := p.reduce(l, prior, 0)
	for i := range p.own {
		for j := i; j < p.own; j++ {
			precision := code.Precision[i*p.own+j]
			precision += (own.row(i)[j-i] - precision) / l.excess()
			code.Precision[i*p.own+j], code.Precision[j*p.own+i] = precision, precision
		}
	}
	return code
}

// estimates returns every parameter after a fit. An own one's error counts that of
// the global unknowns too, as far as they can stand in for it.
func (p *predictor) estimates(s *site, l local) []model.Estimate {
	var v view
	if kernels.Finite(l.cost) && p.own > 0 {
		v = p.view(s, p.global, l.x, p.spreads)
	}
	estimates := make([]model.Estimate, len(p.order))
	for i, k := range p.order {
		u, variance := math.NaN(), math.NaN()
		if i >= p.own {
			u, variance = p.global[i], p.factor.variance(p.globals, i)
		} else if kernels.Finite(l.cost + v.cost) {
			slopes := make([]float64, v.n)
			slopes[i] = 1
			u, variance = l.x[i], l.excess()*v.carry(p.own, slopes)
			variance += p.factor.carry(p.globals, slopes[p.own:])
		}
		value, slope := p.Axes[k].Value(u)
		estimates[k] = model.Estimate{Name: p.Parameters[k].Name, Value: value, SD: math.Abs(slope) * math.Sqrt(variance), Shared: i >= p.own}
	}
	return estimates
}
