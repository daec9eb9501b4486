package terms

import (
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/goodness"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/scaling"
	"condp/model/internal/sde"
	"condp/model/internal/selection"
	"condp/model/internal/timeline"
)

// A predictor is a member with a filter of its own.
type predictor struct {
	*member
	filter *sde.Filter
}

func (m *member) predictor() *predictor {
	p := &predictor{m, m.newFilter()}
	p.filter.SetNoise(&m.noise)
	return p
}

// tuner returns that of an environment's code.
func (p *predictor) tuner(s *nlme.Subject, prior nlme.Gaussian) *nlme.Tuner {
	const iterations = 16
	return &nlme.Tuner{
		Family: p.estimation(), Filter: p.filter, Origin: nlme.Mean(p.fixed, s.Design), Basis: p.basis.Block(0, 0, p.weights, p.codeSize),
		Prior: prior, Iterations: iterations,
	}
}

func (p *predictor) coordinates(s *nlme.Subject, code []float64) []float64 {
	return p.tuner(s, nlme.Gaussian{}).Coordinates(code)
}

// gaussian returns a code, with the population's precision if it has none.
func (p *predictor) gaussian(s *nlme.Subject, code model.Code) nlme.Gaussian {
	if code.Precision == nil {
		precision, _ := p.prior(s.Design)
		return nlme.Gaussian{Mean: code.Mean, Precision: precision}
	}
	return nlme.Gaussian{Mean: code.Mean, Precision: kernels.Dense(code.Precision, p.codeSize, p.codeSize)}
}

// adapt tunes a code from its population's prior. That has the tails of Student's t, as a few environments do not show how far others
// may lie. A poor fit may sit in a wrong minimum, and is tried again from either side along the code's first elements.
func (p *predictor) adapt(s *nlme.Subject) nlme.Tuning {
	const tailFreedom, poorFit, farStart, farElements = 6, 2, 2, 2
	prior := p.gaussian(s, model.Code{Mean: make([]float64, p.codeSize)})
	tuner := p.tuner(s, prior)
	tuner.Tails = float64(p.codeSize+tailFreedom) / 2
	best := tuner.Tune(s, prior.Mean, nil)
	for k := 0; k < min(farElements, p.codeSize) && (best.Totals.Squares > poorFit*best.Totals.Values || math.IsInf(best.Cost, 1)); k++ {
		for _, side := range [...]float64{-farStart, farStart} {
			start := slices.Clone(prior.Mean)
			start[k] = side
			if t := tuner.Tune(s, start, nil); t.Cost < best.Cost {
				best = t
			}
		}
	}
	return best
}

// allowance is what data may gain by a code of their own, in nats, as no library of terms is quite right.
const allowance = 10

// carryOn updates a code by what follows a past. After a shift, the code is as uncertain as a new environment's.
func (p *predictor) carryOn(s *nlme.Subject, prior nlme.Gaussian) model.Adapted {
	updated := p.tuner(s, prior).Tune(s, prior.Mean, nil)
	shifted := s.Shifted()
	reopened := p.tuner(s, p.gaussian(s, model.Code{Mean: prior.Mean})).Tune(s, prior.Mean, nil)
	if shifted {
		updated = reopened
	}
	return model.Adapted{Code: updated.Code(), Contradicts: shifted || selection.Contradicts(updated.Cost, reopened.Cost, allowance)}
}

// Carry makes the predictor a [model.Carrier].
func (p *predictor) Carry(t model.Trajectory, code model.Code) []float64 {
	s := &nlme.Subject{Design: p.design(t.Covariates)}
	p.add(s, t, p.convention().Forward(t, t.Origin(), nil))
	return s.Carry(p.filter, p.coordinates(s, code.Mean), nil, p.pastShape())
}

func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		s := p.newSubject(env.Trajectories, env.Covariates)
		if env.Prior != nil && s.Carried() {
			adapted[i] = p.carryOn(s, p.gaussian(s, *env.Prior))
			continue
		}
		alone := p.adapt(s)
		adapted[i].Code = alone.Code()
		if env.Prior != nil {
			updated := p.tuner(s, p.gaussian(s, *env.Prior)).Tune(s, env.Prior.Mean, nil)
			adapted[i] = model.Adapted{Code: updated.Code(), Contradicts: selection.Contradicts(updated.Cost, alone.Cost, allowance)}
		}
	}
	return adapted
}

// Residuals makes the predictor a [model.Auditor].
func (p *predictor) Residuals(env []model.Trajectory, code model.Code) []model.Residual {
	s := p.newSubject(env, env[0].Covariates)
	s.View(p.filter, p.coordinates(s, code.Mean), nil, p.weights)
	return s.Residuals(env, p.restore)
}

// restore takes a channel's value to the scale of the data.
func (p *predictor) restore(c int, v float64) float64 {
	return p.channels[c].Zero + p.channels[c].Size*v
}

// Simulate makes the predictor a [goodness.Simulator].
func (p *predictor) Simulate(env []model.Trajectory, code model.Code, plan goodness.Plan) *goodness.Simulation {
	const least = 1e-9 // a variance that gives a direction with none a root
	s, variation := p.newSubject(env, env[0].Covariates), dense.Clone(p.variation)
	dense.Add(variation, least, dense.Identity(p.weights))
	return s.Simulate(p.filter, env, nlme.Placing{
		Typical: nlme.Mean(p.fixed, s.Design), Own: p.coordinates(s, code.Mean), Moves: dense.T(dense.Mul(p.basis, dense.Root(variation))), Restore: p.restore,
	}, plan)
}

// Fit makes the predictor a [model.Critic].
func (p *predictor) Fit() model.Fit {
	fit := model.Fit{ProcessNoise: p.disturbed(), DoseOrder: p.doseOrder, Likelihood: p.likelihood}
	for c, g := range p.channels {
		fit.Noise = append(fit.Noise, p.noise.Error(c).Describe(g.Size))
	}
	return fit
}

// disturbed reports whether the process noise matters, as a little is always left. It does if in a mean gap, at a typical level, it
// adds a fair share of a measurement's variance to some state. A hidden state is set against the least noisy channel.
func (p *predictor) disturbed() bool {
	const share, negligible = 0.25, 1e-6
	v := p.noise.Variances
	measured := lo.Times(len(p.channels), func(c int) float64 { return v[sde.Residual][c] + v[sde.ProportionalResidual][c] })
	for i := range p.states {
		if p.gap*(v[sde.Process][i]+v[sde.ProportionalProcess][i]) > max(share*lo.NthOr(measured, i, slices.Min(measured)), negligible) {
			return true
		}
	}
	return false
}

// support takes a channel for non-negative if its noise nearly vanishes at zero.
func (p *predictor) support(c int) model.Support {
	const nearly = 0.1 // of the variance at a typical level
	v := p.noise.Variances
	switch {
	case p.noise.Error(c).Log:
		return model.LogNormal
	case v[sde.Residual][c]+p.gap*v[sde.Process][c] < nearly*(v[sde.ProportionalResidual][c]+p.gap*v[sde.ProportionalProcess][c]):
		return model.NonNegative
	}
	return model.Real
}

// predict returns a query's prediction, the moves of its coordinates, and the factor by which a context that is noisier than the population widens its own bands.
func (p *predictor) predict(q model.Query) (_ *nlme.Prediction, moves dense.Matrix, inflation float64) {
	const steadiness = 6 // measurements that it takes to believe that
	convention, origin := p.convention(), q.Context.Origin()
	s := &nlme.Subject{Design: p.design(q.Context.Covariates)}
	p.add(s, q.Context, convention.Forward(q.Context, origin, nil))
	s.Traces[0].Exact = q.Exact
	code := p.gaussian(s, *q.Code)
	view := s.View(p.filter, p.coordinates(s, code.Mean), nil, p.weights)
	_, precision := p.prior(s.Design)
	coded, rest := p.basis.Block(0, 0, p.weights, p.codeSize), p.basis.Block(0, p.codeSize, p.weights, precision.Rows)
	dense.Add(precision, 1, dense.TMul(rest, dense.Mul(view.Curvature, rest)))
	moves = dense.Stack(dense.Mul(dense.InverseRoot(code.Precision), dense.T(coded)), dense.Mul(dense.InverseRoot(precision), dense.T(rest)))
	inflation = max((steadiness+view.Totals.Squares)/(steadiness+view.Totals.Values), 1)
	kernels.Scale(moves.Data, math.Sqrt(inflation), moves.Data)
	return view.Predict(p.filter, nlme.Request{
		Lines: []timeline.Timeline{convention.Forward(q.Context, origin, q.Times)}, Times: len(q.Times), Outputs: lo.Range(len(p.channels)),
		Moves: moves, Inflation: inflation, Joint: q.Draws > 0,
	}), moves, inflation
}

func (p *predictor) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	for i, q := range queries {
		if q.Code == nil { // there is no encoder, and none is needed
			q.Code = new(p.adapt(p.newSubject([]model.Trajectory{q.Context}, q.Context.Covariates)).Code())
		}
		prediction, moves, inflation := p.predict(q)
		f := prediction.Forecast(q, p.data.Channels, func(c int, v float64) (mean, slope, noise float64) {
			g := p.channels[c]
			return g.Zero + g.Size*v, g.Size, inflation * g.Size * g.Size * p.noise.Error(c).Variance(v*v)
		})
		if p.family == sparse && !q.MeanOnly && !q.Exact { // which a blend never asks for
			p.saturate(f)
		}
		if q.Draws > 0 && !q.MeanOnly && len(q.Times) > 0 {
			prediction.Draw(q, p.drawing(q, moves, inflation), &f)
		}
		f.Control = slices.Clone(q.Code.Mean)
		for c := range p.channels {
			f.Support = append(f.Support, p.support(c))
		}
		for k, time := range q.Times {
			if time < q.Context.Origin() || scaling.FarCode(q.Code.Mean) {
				f.Status[k] = max(f.Status[k], model.Extrapolated)
			}
		}
		forecasts[i] = f
	}
	return forecasts
}

// drawing returns how a prediction is drawn. A library holds only near its data, so a draw may stray by twice their reach.
func (p *predictor) drawing(q model.Query, moves dense.Matrix, inflation float64) nlme.Drawing {
	const probes = 64 // even times, at which it is found what the moves do between those that are asked for
	first, last := q.Context.Origin(), slices.Max(q.Times)
	if q.Context.Past != nil {
		first = q.Context.PastTime
	}
	q.Times = slices.Concat(floats.Span(make([]float64, probes), first, max(first, last)), q.Times[:min(len(q.Times), probes)])
	probed, _, _ := p.predict(q)
	d := nlme.Drawing{Moves: probed.Telling(moves), Curved: moves.Rows, Reach: 2 * max(p.reach, 1), Time: p.time, Restore: p.restore}
	d.Linear = probed.Scatters(d)
	for c, g := range p.channels {
		d.Errors = append(d.Errors, p.noise.Error(c).Inflated(inflation).Describe(g.Size))
	}
	return d
}

// saturate lets a forecast fade into the training values' mean μ and variance S², where a chaotic law has lost track of the
// state. Linearised, its variance V would grow without bound. The forecast m keeps a share of min(1, (S² + (m − μ)²)/V)², so one
// that lies far from μ, and is sure of that, stays as it is. So does one that has left the values' range.
func (p *predictor) saturate(f model.Forecast) {
	for i, mean := range f.Mean {
		values, sd := p.data.Channels[i%len(p.channels)], f.StateSD[i]
		usual, distance := values.SD()*values.SD(), mean-values.Mean
		ratio := (usual + distance*distance) / (sd * sd)
		share := ratio * ratio
		if !(share < 1) || values.Constant() || values.Far(mean) {
			continue
		}
		noise := min(max(f.SD[i]*f.SD[i]-sd*sd, 0), usual)
		variance := share*sd*sd + (1-share)*(usual+share*distance*distance)
		f.Mean[i], f.StateSD[i], f.SD[i] = values.Mean+share*distance, math.Sqrt(variance), math.Sqrt(variance+noise)
	}
}
