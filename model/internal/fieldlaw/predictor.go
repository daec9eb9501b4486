package fieldlaw

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"condp/internal/spectral"
	"condp/model"
)

// A Predictor is a fitted law. An environment's code is its values of all the parameters. It is safe for concurrent use.
type Predictor struct {
	field
	Result
	data    model.Summary
	law     *law
	prior   model.Code // of a new environment
	written bool       // the parameters have names that the user knows
}

func newPredictor(s model.Settings, data model.Summary, r Result) (p *Predictor, err error) {
	p = &Predictor{field: newField(s, data.Shape), Result: r, data: data, written: isWritten(s)}
	p.Grid.Boundary = spectral.Boundary(r.Boundary)
	if len(p.channels) != data.Shape.Channels || len(r.Law.Channels) != len(p.channels) || !data.Shape.IsField() {
		return nil, errors.New("its law is not of its channels")
	}
	if p.law, err = p.readLaw(r.Law.Equations); err != nil {
		return nil, err
	} else if len(p.law.parameters) != len(r.Means) {
		return nil, errors.New("its law has other parameters than its arrays")
	}
	p.prior = model.Code{Mean: r.Means, Precision: inverse(r.Covariance, len(r.Means))}
	return p, nil
}

// Fit makes it a [model.Critic].
func (p *Predictor) Fit() model.Fit {
	fit := fitOf(p.Field)
	fit.Likelihood = (*model.Likelihood)(p.Law.Likelihood)
	fit.Law = Readable(p.law.frozen([][]float64{p.Means}))
	if p.Law.Stencil {
		fit.Law = append(fit.Law, "with three-point differences for derivatives")
	}
	for _, c := range p.Law.Channels {
		noise := model.Noise{Kind: "additive", Additive: c.Additive, Proportional: c.Proportional}
		if c.Proportional > 0 {
			noise.Kind = "combined"
		}
		fit.Noise = append(fit.Noise, noise)
	}
	return fit
}

// filterFor returns the filter of some trajectories, which may need more waves than the training did, or have other noise.
func (p *Predictor) filterFor(all []model.Trajectory) trial {
	// One or two rough snapshots may be the state's own doing. So may any, if those of the training were.
	const clearly, fewest = 1.5, 3
	scales := slices.Clone(p.Law.Channels)
	for c, scale := range scales {
		own := max(p.roughness(all, c), leastNoise*scale.Motion)
		louder := own > clearly*scale.Noise && own < math.Inf(1) && scale.Roughness < clearly*scale.Noise && countGaps(all)+len(all) >= fewest
		if louder || clearly*own < scale.Noise {
			scales[c].Noise = own
		}
		if louder {
			scales[c].Additive, scales[c].Proportional = own, 0
		}
	}
	t := trial{filter: filter{field: p.field, scales: scales, process: p.Law.Process, coarseness: p.Law.Coarseness}, law: p.law, sizes: p.Sizes, work: new(atomic.Int64)}
	waves := p.resolve(scales, all)
	return t.inSpace(p.Grid, [2]int{max(waves[0], p.Law.Waves[0]), max(waves[1], p.Law.Waves[1])}, p.Law.Stencil)
}

// trialOf returns the trial of an environment at the best of some values of the parameters, on as much of it as the work of a
// fit covers. Its cost is infinite if nothing moves, or if there is no solution.
func (p *Predictor) trialOf(env []model.Trajectory, starts func(trial) [][]float64) trial {
	env = Trim(p.data.Shape, env)
	if len(env) == 0 {
		return trial{estimate: estimate{cost: math.Inf(1)}}
	}
	s := search{sample: [][]model.Trajectory{env}}
	t := p.filterFor(env).within(s.sample, finalWork)
	var openings []opening
	for _, values := range starts(t) {
		t.values = [][]float64{values}
		openings = append(openings, opening{trial: t})
	}
	t, _ = s.opened(openings...).within(s.sample, finalWork).costed()
	return t
}

// Fits reports whether the law does, in an environment with a code.
func (p *Predictor) Fits(env []model.Trajectory, code model.Code) bool {
	if !p.accepts(code) {
		return false
	}
	t := p.trialOf(env, func(trial) [][]float64 { return [][]float64{code.Mean} })
	if math.IsInf(t.cost, 1) {
		return false
	}
	e := t.tuned().examine()
	return e.misfits(t.quietened(t.scales, e), 1) == nil
}

// A Term is one of a rate that has been multiplied out, with its coefficient's standard error.
type Term struct {
	Channel, Name   string
	Coefficient, SD float64
}

// Terms returns those of the law under a code. A forcing has the name that it has in the library of STLSQ.
func (p *Predictor) Terms(code model.Code) (terms []Term) {
	const step = 1e-6
	names := map[string]string{}
	for _, forcing := range p.forcings() {
		names[forcing.Expr.String()] = forcing.Name
	}
	covariance := inverse(code.Precision, len(code.Mean))
	for c, rate := range p.law.terms {
		for _, t := range rate {
			at := func(values []float64) float64 { return t.Coefficient.Eval(p.law.named(values)) }
			slopes := make([]float64, len(code.Mean))
			for j, size := range p.Sizes {
				moved := slices.Clone(code.Mean)
				moved[j] += step * size
				slopes[j] = (at(moved) - at(code.Mean)) / (step * size)
			}
			terms = append(terms, Term{p.channels[c], cmp.Or(names[t.Name], t.Name), at(code.Mean), math.Sqrt(floats.Dot(slopes, times(covariance, slopes)))})
		}
	}
	return terms
}
