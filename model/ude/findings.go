package ude

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/mechanism"
	"condp/model/internal/nlme"
)

// Fit makes the predictor a [model.Critic].
func (p *predictor) Fit() model.Fit {
	fit := model.Fit{ProcessNoise: p.fit.Noise.Stochastic(), DoseOrder: map[float64]string{-1: "before", 1: "after"}[p.trained.doseOrder]}
	for c, size := range p.sizes {
		fit.Noise = append(fit.Noise, p.fit.Noise.Error(c).Describe(size))
	}
	l, stop := p.likelihood, nlme.Stop(p.likelihood.Stop)
	if nlme.Running < stop && stop < nlme.Unsolvable {
		converged := stop != nlme.Exhausted
		fit.Likelihood = &model.Likelihood{Log: l.Log, Parameters: int(l.Parameters), Values: int(l.Values), Converged: converged, Stop: stop.String()}
		if !converged && len(p.networks) == 0 { // a network can always be fitted a little closer
			fit.Findings = append(fit.Findings, model.Finding{Check: model.NotConverged, Message: "the likelihood was still rising when the fit ran out of iterations; raise model.effort, or give starting values"})
		}
	}
	fit.Findings, fit.Population = append(fit.Findings, p.undetermined()...), p.withTypicalOutputs(p.table())
	return fit
}

// imitations returns whether the networks can stand in for each parameter, at some coordinates.
func (m *ude) imitations(x []float64) []bool {
	imitated, values := make([]bool, len(m.order)), make([]float64, len(m.order))
	if len(m.networks) == 0 || len(m.order) == 0 {
		return imitated
	}
	for i, k := range m.order {
		values[k], _ = m.axis(i).Value(x[i])
	}
	rivals := m.Rivals(values)
	for i, k := range m.order {
		imitated[i] = slices.Contains(rivals[k], mechanism.AnyNetwork)
	}
	return imitated
}

// undetermined names the parameters that the data leave open, by the curvature without their priors.
func (p *predictor) undetermined() (findings []model.Finding) {
	// A parameter is open if its standard error is over so many of its units, or if others can make up
	// for all but a rounding of its effect. They confound it if they raise its variance so many times.
	const open, singular, inflated, related = 2, 1e13, 100, 0.7
	curvature := dense.Clone(p.fit.Precision)
	for i := range p.order {
		prior := 1 / p.fit.Priors[0].Variances[i]
		curvature.Row(i)[i] = max(curvature.Row(i)[i]-prior, 1e-9*prior) * (1 + 1/singular/100)
	}
	covariance := dense.Inverse(curvature)
	for i, k := range p.order {
		parameter, u := p.Parameters[k], p.fixed[i]
		alone, variance := p.dependence/curvature.Row(i)[i], p.dependence*covariance.Row(i)[i]
		rounding := variance > singular*alone
		if i < p.own && p.data.Environments > 1 { // the mean is unsure also because the environments differ
			between := p.dependence * square(p.spreads[i]) / float64(p.data.Environments)
			alone, variance = max(alone-between, 0), variance-between
		}
		finding := model.Finding{Check: model.Confounded, Name: parameter.Name}
		var others []string
		for j, other := range p.order {
			if j != i && math.Abs(covariance.Row(i)[j]) > related*math.Sqrt(covariance.Row(i)[i]*covariance.Row(j)[j]) {
				others = append(others, p.Parameters[other].Name)
			}
		}
		bound, near := p.axis(i).Nearest(u)
		switch {
		case p.imitated[i]:
			finding.Message = fmt.Sprintf("the data cannot tell %s from nn(), which can imitate its term; fix it at a known value, or give nn fewer arguments", parameter.Name)
		case variance < square(open*p.size(i, u)) && !rounding:
			continue
		case variance > inflated*alone && len(others) > 0 && alone < square(open*p.size(i, u)):
			finding.Message = fmt.Sprintf("the data cannot tell %s from %s; fix one of them at a known value", parameter.Name, strings.Join(others, ", "))
		case near:
			finding.Check, finding.Message = model.AtBound, fmt.Sprintf("%s has run towards its bound of %g, and the data cannot tell it from that", parameter.Name, bound)
		default:
			finding.Message = fmt.Sprintf("the data do not determine %s: it has too little effect that the other unknowns cannot make up for", parameter.Name)
		}
		findings = append(findings, finding)
	}
	return findings
}
