package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/scaling"
	"condp/model/internal/sde"
	"condp/model/internal/selection"
)

// An ensemble forecasts with a mixture of members. Its code is theirs, end to end.
type ensemble struct {
	*units
	members []*member
	filters []*sde.Filter
	shares  []float64 // the greatest first
	widths  []float64 // multiply each channel's bands
}

func (u *units) newEnsemble(members []*member, shares, widths []float64) *ensemble {
	e := &ensemble{units: u, members: members, shares: shares, widths: widths}
	for _, m := range members {
		f := m.newFilter()
		f.SetNoise(&m.noise)
		e.filters = append(e.filters, f)
	}
	return e
}

// split returns each member's part of a code, or with none, its prior.
func (e *ensemble) split(whole *model.Code, covariates []float64) []nlme.Gaussian {
	codes, at := make([]nlme.Gaussian, len(e.members)), 0
	for i, m := range e.members {
		codes[i].Mean = make([]float64, m.codeSize)
		if whole != nil {
			copy(codes[i].Mean, whole.Mean[at:])
		}
		if whole == nil || whole.Precision == nil {
			codes[i].Precision, _ = m.prior(e.design(covariates))
		} else {
			codes[i].Precision = kernels.Dense(whole.Precision, len(whole.Mean), len(whole.Mean)).Block(at, at, m.codeSize, m.codeSize)
		}
		at += m.codeSize
	}
	return codes
}

func join(codes []nlme.Gaussian) (whole model.Code) {
	for _, c := range codes {
		whole.Mean = append(whole.Mean, c.Mean...)
	}
	precision, at := dense.New(len(whole.Mean), len(whole.Mean)), 0
	for _, c := range codes {
		dense.Add(precision.Block(at, at, len(c.Mean), len(c.Mean)), 1, c.Precision)
		at += len(c.Mean)
	}
	whole.Precision = precision.Data
	return whole
}

func (e *ensemble) Adapt(envs []model.Evidence) []model.Adapted {
	const allowance = 10 // nats, as no term library is quite right
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		codes := e.split(env.Prior, env.Covariates)
		for j, m := range e.members {
			s := m.newSubject(env.Trajectories, env.Covariates)
			if env.Prior == nil {
				codes[j] = m.adapt(e.filters[j], s).Gaussian
				continue
			}
			updated := m.tuner(e.filters[j], s.Design, codes[j]).Tune(s, codes[j].Mean, nil)
			codes[j] = updated.Gaussian
			if j == 0 {
				adapted[i].Contradicts = selection.Contradicts(updated.Cost, m.adapt(e.filters[j], s).Cost, allowance)
			}
		}
		adapted[i].Code = join(codes)
	}
	return adapted
}

// Residuals returns those of the member with the greatest share.
func (e *ensemble) Residuals(env []model.Trajectory, code model.Code) []model.Residual {
	m, covariates := e.members[0], env[0].Covariates
	s, own := m.newSubject(env, covariates), e.split(&code, covariates)[0]
	s.View(e.filters[0], m.tuner(e.filters[0], s.Design, own).Coordinates(own.Mean), nil, m.weights)
	return s.Residuals(env, func(c int, v float64) float64 { return e.channels[c].Zero + e.channels[c].Size*v })
}

// Fit returns that of the member with the greatest share. Its weights have priors, so it has no plain likelihood.
func (e *ensemble) Fit() model.Fit {
	m := e.members[0]
	fit := model.Fit{ProcessNoise: slices.Max(m.noise.Variances[sde.Process]) > 0, DoseOrder: m.doseOrder}
	for c, g := range e.channels {
		errors := m.noise.Error(c)
		fit.Noise = append(fit.Noise, model.Noise{Kind: errors.Kind(), Additive: g.Size * math.Sqrt(errors.Additive), Proportional: math.Sqrt(errors.Proportional)})
	}
	return fit
}

// supports takes a channel for non-negative if its noise nearly vanishes at zero.
func (e *ensemble) supports() []model.Support {
	const nearly = 0.1 // of the variance at a typical level
	supports := make([]model.Support, len(e.channels))
	for c := range supports {
		var atZero, byLevel float64
		for j, m := range e.members {
			v := m.noise.Variances
			atZero += e.shares[j] * (v[sde.Residual][c] + e.gap*v[sde.Process][c])
			byLevel += e.shares[j] * (v[sde.ProportionalResidual][c] + e.gap*v[sde.ProportionalProcess][c])
		}
		if atZero < nearly*byLevel {
			supports[c] = model.NonNegative
		}
	}
	return supports
}

func (e *ensemble) Forecast(queries []model.Query) []model.Forecast {
	forecasts, accounts := make([]model.Forecast, len(queries)), make([]account, len(e.members))
	for i, q := range queries {
		if q.MeanOnly {
			q.Draws = 0 // which are brought to the bands' spread
		}
		if q.Code == nil { // there is no encoder, and none is needed
			q.Code = &e.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{q.Context}, Covariates: q.Context.Covariates}})[0].Code
		}
		codes := e.split(q.Code, q.Context.Covariates)
		for j, c := range codes {
			accounts[j] = e.members[j].forecast(e.filters[j], q, c)
		}
		f := &forecasts[i]
		f.Control, f.Support = slices.Clone(q.Code.Mean), e.supports()
		for k, time := range q.Times {
			status := model.OK
			if time < q.Context.Origin() || scaling.FarCode(codes[0].Mean) {
				status = model.Extrapolated
			}
			for c := range e.channels {
				g := mix(e.shares, func(j int) guess { return accounts[j].guesses[k*len(e.channels)+c] })
				status = max(status, e.record(f, c, g, q.MeanOnly))
			}
			f.Status = append(f.Status, status)
		}
		if q.Draws > 0 {
			f.Draws = e.draw(q, accounts, *f)
		}
	}
	return forecasts
}

// record appends a guess of channel c to f, in the user's units.
func (e *ensemble) record(f *model.Forecast, c int, g guess, meanOnly bool) model.Status {
	gauge := e.channels[c]
	mean, width := gauge.Zero+gauge.Size*g.mean, gauge.Size*e.widths[c]
	if f.Mean = append(f.Mean, mean); !meanOnly {
		f.SD, f.StateSD = append(f.SD, width*math.Sqrt(g.variance())), append(f.StateSD, width*math.Sqrt(g.state))
	}
	switch {
	case !kernels.Finite(mean):
		return model.Failed
	case e.data.Channels[c].Far(mean):
		return model.Extrapolated
	}
	return model.OK
}

// draw returns joint draws of a query's states, in the user's units. Each follows one member. Members count by
// the least that they do at any time, and so the draws are then brought to the mean and spread of f.
func (e *ensemble) draw(q model.Query, accounts []account, f model.Forecast) [][]float64 {
	shares := slices.Clone(e.shares)
	for i := range f.Mean {
		weigh(e.shares, func(j int) guess { return accounts[j].guesses[i] }, func(j int, share float64) { shares[j] = min(shares[j], share) })
	}
	if floats.Sum(shares) == 0 {
		shares = e.shares
	}
	bounds := floats.CumSum(make([]float64, len(shares)), shares)
	draws := make([][]float64, q.Draws)
	for s := range draws {
		// The environment's own stream makes its trajectories share a member and its coordinates.
		env, own := q.Key.At(s).Rand(), q.Key.With(q.Context.Name).At(s).Rand()
		j, _ := slices.BinarySearch(bounds, (1-env.Float64())*bounds[len(bounds)-1])
		draws[s] = accounts[j].Draw(env, own)
	}
	for i, mean := range f.Mean {
		var drawn blender
		for j, share := range shares {
			drawn.add(share, accounts[j].guesses[i])
		}
		g := drawn.guess()
		for _, draw := range draws {
			if draw[i] = mean + f.StateSD[i]*(draw[i]-g.mean)/math.Sqrt(g.state); !kernels.Finite(draw[i]) {
				draw[i] = mean
			}
		}
	}
	return draws
}
