package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/model"
	"condp/model/internal/scaling"
	"condp/numerics/kernels"
)

// contradiction is by how many nats data must fit worse under a stored code than under their own.
const contradiction = 20

// An ensemble forecasts with a mixture of members. Its code is theirs, end to end.
type ensemble struct {
	*units
	members []*member
	filters []*filter
	shares  []float64 // the greatest first
	widths  []float64 // multiply each channel's bands
}

func (u *units) newEnsemble(members []*member, shares, widths []float64) *ensemble {
	e := &ensemble{units: u, members: members, shares: shares, widths: widths}
	for _, m := range members {
		e.filters = append(e.filters, newFilter(m.form, m.noise))
	}
	return e
}

// split returns each member's part of a code, or with none, its prior.
func (e *ensemble) split(whole *model.Code, covariates []float64) []code {
	codes, at := make([]code, len(e.members)), 0
	for i, m := range e.members {
		end := at + m.codeSize
		if codes[i].mean = make([]float64, m.codeSize); whole != nil {
			copy(codes[i].mean, whole.Mean[at:])
		}
		if whole == nil || whole.Precision == nil {
			codes[i].precision, _ = m.prior(e.design(covariates))
		} else {
			codes[i].precision = mat.NewDense(len(whole.Mean), len(whole.Mean), whole.Precision).Slice(at, end, at, end).(*mat.Dense)
		}
		at = end
	}
	return codes
}

func join(codes []code) (whole model.Code) {
	for _, c := range codes {
		whole.Mean = append(whole.Mean, c.mean...)
	}
	precision, at := square(len(whole.Mean)), 0
	for _, c := range codes {
		end := at + len(c.mean)
		precision.Slice(at, end, at, end).(*mat.Dense).Copy(c.precision)
		at = end
	}
	whole.Precision = elements(precision)
	return whole
}

func (e *ensemble) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		s, codes := e.newSite(env.Trajectories, env.Covariates), e.split(env.Prior, env.Covariates)
		for j, m := range e.members {
			if env.Prior == nil {
				codes[j] = m.adapt(e.filters[j], s).code
				continue
			}
			updated := m.tune(e.filters[j], s, codes[j], false, codes[j].mean)
			if codes[j] = updated.code; j == 0 {
				adapted[i].Contradicts = updated.cost > m.adapt(e.filters[j], s).cost+contradiction
			}
		}
		adapted[i].Code = join(codes)
	}
	return adapted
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
		f.Control = slices.Clone(q.Code.Mean)
		for k, time := range q.Times {
			status := model.OK
			if time < q.Context.Origin() || scaling.FarCode(codes[0].mean) {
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
	mean, width := gauge.zero+gauge.size*g.mean, gauge.size*e.widths[c]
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
