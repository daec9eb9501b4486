package fieldlaw

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/model"
	"condp/model/internal/selection"
)

// Adapt fits each environment's own parameters.
func (p *Predictor) Adapt(envs []model.Evidence) []model.Adapted {
	all := make([]model.Adapted, len(envs))
	for i, e := range envs {
		all[i] = p.adapt(e)
		if p.written {
			all[i].Estimates = p.estimates(all[i].Code)
		}
	}
	return all
}

// adapt fits the parameters to the data alone, and only then weighs them with the prior. A filter that was held to a wrong prior would take its misfit for noise.
func (p *Predictor) adapt(e model.Evidence) model.Adapted {
	prior, own := p.prior, p.own()
	known := e.Prior != nil && p.accepts(*e.Prior)
	if known {
		prior = *e.Prior
	}
	if len(Trim(p.data.Shape, e.Trajectories)) == 0 || own == nil {
		return model.Adapted{Code: prior}
	}
	n, loose := len(p.Means), p.widened(prior)
	data := p.fit(e.Trajectories, loose)
	if data.normals == nil {
		return model.Adapted{Code: model.Code{Mean: slices.Repeat([]float64{math.NaN()}, n), Precision: prior.Precision}}
	}
	alone := p.believe(data, loose)
	apart, variance := picked(floats.SubTo(make([]float64, n), alone.Mean, prior.Mean), own), inverse(block(prior.Precision, n, own), len(own))
	floats.Add(variance, inverse(block(alone.Precision, n, own), len(own)))
	contradicts := selection.Contradicts(floats.Dot(apart, times(inverse(variance, len(own)), apart))/2, 0, float64(len(own)))
	if contradicts && !known { // It is unlike the environments of the training, which then say nothing of it.
		return model.Adapted{Code: alone}
	}
	return model.Adapted{Code: p.believe(data, prior), Contradicts: contradicts}
}

// accepts reports whether a code is one of this law's.
func (p *Predictor) accepts(code model.Code) bool {
	n := len(p.Means)
	return len(code.Mean) == n && len(code.Precision) == n*n && !math.IsNaN(floats.Sum(code.Mean)+floats.Sum(code.Precision))
}

// own returns the places of the parameters that are not shared.
func (p *Predictor) own() (places []int) {
	for j, parameter := range p.law.parameters {
		if !parameter.Shared {
			places = append(places, j)
		}
	}
	return places
}

// widened returns a belief that says next to nothing of an environment's own parameters.
func (p *Predictor) widened(code model.Code) model.Code {
	n := len(p.Means)
	code.Precision = slices.Clone(p.prior.Precision)
	for _, j := range p.own() {
		code.Precision[j*n+j] = math.Pow(vague*max(math.Abs(code.Mean[j]), p.Sizes[j]), -2)
	}
	return code
}

// fit returns the likeliest own parameters under a prior, with the normal equations of the data alone there. It has none if there is no solution.
func (p *Predictor) fit(env []model.Trajectory, prior model.Code) (data estimate) {
	const tolerance, mostTurns = 0.1, 3
	n, held := len(p.Means), *p.law // with each shared parameter between bounds that meet
	held.parameters = slices.Clone(held.parameters)
	for j, parameter := range held.parameters {
		if parameter.Shared {
			held.parameters[j].Lower, held.parameters[j].Upper = prior.Mean[j], prior.Mean[j]
		}
	}
	t := p.trialOf(env, func(t trial) [][]float64 {
		guess, _ := t.newWeakForm(t.envs[0], wide).guess(&held, prior.Mean)
		return [][]float64{prior.Mean, guess}
	})
	for turn := 0; turn < mostTurns && t.cost < math.Inf(1); turn++ {
		t.estimate = minimise(held.parameters, t.values, fully, tolerance, func(values [][]float64, bar float64) (float64, []normal) {
			move := floats.SubTo(make([]float64, n), values[0], prior.Mean)
			gradient := times(prior.Precision, move)
			penalty := floats.Dot(move, gradient) / 2
			cost, normals := t.evaluate(values, bar-penalty)
			if normals == nil {
				return math.Inf(1), nil
			}
			data = estimate{values: values, normals: normals}
			floats.Add(gradient, normals[0].gradient)
			return cost + penalty, []normal{{gradient: gradient, curvature: floats.AddTo(make([]float64, n*n), prior.Precision, normals[0].curvature)}}
		})
		next := t.tuned()
		if next.tunedLike(t.filter) {
			break
		}
		t = next
	}
	return data
}

// believe joins a prior and the data's normal equations. The data say no more of the shared parameters, which have been
// fitted to such data. But the own ones follow those, by the slopes −H_oo⁻¹·H_os, and so take on their error.
func (p *Predictor) believe(data estimate, prior model.Code) model.Code {
	n, own, weight, values := len(p.Means), p.own(), 1/max(data.dispersion(), p.Law.Dispersion), slices.Clone(data.values[0])
	precision := floats.AddScaledTo(make([]float64, n*n), prior.Precision, weight, data.normals[0].curvature)
	conditional, covariance := inverse(block(precision, n, own), len(own)), make([]float64, n*n)
	gradient := times(prior.Precision, floats.SubTo(make([]float64, n), values, prior.Mean))
	floats.AddScaled(gradient, weight, data.normals[0].gradient)
	for _, j := range own { // One that presses on its bound stays there, and must not push the others.
		if bounds := p.law.parameters[j]; values[j] <= bounds.Lower || values[j] >= bounds.Upper {
			gradient[j] = 0
		}
	}
	for i, step := range times(conditional, picked(gradient, own)) {
		j := own[i]
		values[j] = min(max(values[j]-step, p.law.parameters[j].Lower), p.law.parameters[j].Upper)
		for l, k := range own {
			covariance[j*n+k] = conditional[i*len(own)+l]
		}
		covariance[j*n+j] += square(leastError * values[j])
	}
	slopes := make([][]float64, n) // of all the parameters, by each shared one
	for s, parameter := range p.law.parameters {
		slopes[s] = make([]float64, n)
		if parameter.Shared {
			slopes[s][s] = 1
			for i, slope := range times(conditional, picked(precision[s*n:], own)) {
				slopes[s][own[i]] = -slope
			}
		}
	}
	for at, c := range p.Covariance {
		for j, slope := range slopes[at/n] {
			floats.AddScaled(covariance[j*n:][:n], c*slope, slopes[at%n])
		}
	}
	return model.Code{Mean: values, Precision: inverse(covariance, n)}
}

func (p *Predictor) estimates(code model.Code) (all []model.Estimate) {
	const level = 0.975
	n := len(code.Mean)
	covariance := inverse(code.Precision, n)
	for j, parameter := range p.law.parameters {
		e := model.Estimate{Name: parameter.Name, Value: code.Mean[j], SD: math.Sqrt(covariance[j*n+j]), Shared: parameter.Shared}
		half := distuv.UnitNormal.Quantile(level) * e.SD
		e.Lower, e.Upper = max(e.Value-half, parameter.Lower), min(e.Value+half, parameter.Upper)
		all = append(all, e)
	}
	return all
}
