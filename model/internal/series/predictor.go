package series

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/stored"
)

type predictor struct {
	banks []*bank
	size  int // of a stored past
}

func newPredictor(d *stored.Series, dates *calendar.Calendar) *predictor {
	p := new(predictor)
	for c := range d.Channels {
		b := newBank(&d.Channels[c], c, dates)
		p.banks, p.size = append(p.banks, b), p.size+len(b.pack(make([]float64, b.size())))
	}
	return p
}

// Adapt has nothing to tune: all that is a series' own is in its past.
func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	return make([]model.Adapted, len(envs))
}

// each passes visit each bank, and a copy of its part of t's past. It does nothing if that is another model's.
func (p *predictor) each(t model.Trajectory, visit func(b *bank, past []float64)) {
	if len(t.Past) != 0 && len(t.Past) != p.size {
		return
	}
	rest := t.Past
	for _, b := range p.banks {
		past := make([]float64, b.size())
		if len(rest) > 0 {
			rest = b.unpack(past, rest)
		}
		visit(b, past)
	}
}

// Carry makes the predictor a [model.Carrier].
func (p *predictor) Carry(t model.Trajectory, _ model.Code) (carried []float64) {
	p.each(t, func(b *bank, past []float64) {
		b.read(past, t, nil)
		carried = append(carried, b.pack(past)...)
	})
	return carried
}

func (p *predictor) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	for i, q := range queries {
		f := model.FailedForecast(q, len(p.banks))
		f.Support = make([]model.Support, len(p.banks))
		for s := 0; s < q.Draws && !q.MeanOnly && len(q.Times) > 0; s++ {
			f.Draws = append(f.Draws, slices.Clone(f.Mean))
		}
		p.each(q.Context, func(b *bank, past []float64) {
			b.answer(past, q, f)
			if f.Draws != nil && !b.draw(past, q, f) {
				f.Draws = nil
			}
		})
		for k := range q.Times {
			if kernels.Finite(slices.Max(f.Mean[k*len(p.banks):][:len(p.banks)])) {
				f.Status[k] = model.OK
			}
		}
		forecasts[i] = f
	}
	return forecasts
}

// answer fills in the channel's part of a forecast.
func (b *bank) answer(past []float64, q model.Query, f model.Forecast) {
	var before []float64
	if n := len(q.Context.Times); n > 0 && len(q.Times) > 0 && slices.Min(q.Times) < q.Context.Times[n-1] {
		before = slices.Clone(past)
	}
	b.read(past, q.Context, nil)
	b.weigh(past)
	if q.Exact {
		b.pin(past, q.Context)
	}
	f.Support[b.channel] = b.support(past)
	set := func(k int, g guess) {
		i := k*len(f.Support) + b.channel
		f.Mean[i] = g.mean
		if f.Support[b.channel] != model.Real {
			f.Mean[i] = max(g.mean, 0)
		}
		if !q.MeanOnly {
			f.SD[i], f.StateSD[i] = math.Sqrt(g.variance), math.Sqrt(max(g.variance-g.noise, 0))
		}
	}
	var earlier []int
	for k, time := range q.Times {
		if before != nil && past[stored.PastCount] > before[stored.PastCount] && time < past[stored.PastTime] {
			earlier = append(earlier, k)
		} else {
			set(k, b.forecast(past, q.Context, time))
		}
	}
	if earlier == nil {
		return
	}
	slices.SortStableFunc(earlier, func(i, j int) int { return cmp.Compare(q.Times[i], q.Times[j]) })
	times := lo.Map(earlier, func(k, _ int) float64 { return q.Times[k] })
	for i, g := range b.smooth(before, past, q.Context, times) {
		set(earlier[i], g)
	}
}

// pin moves each filter's level so that it passes through the last value of a past, which has read t.
func (b *bank) pin(past []float64, t model.Trajectory) {
	last := b.located(point{time: past[stored.PastTime]}, t)
	for i, f := range b.filters {
		own := b.of(past, i)
		if x, ok := transform(f.prior.Power, past[stored.PastValue]); ok && started(own) {
			f.weigh(last.regressors)
			mean, _ := f.project(f.belief(own))
			offset, _ := f.profile(own, last)
			f.belief(own).mean[level] += x - mean - offset
		}
	}
}

// Residuals makes the predictor a [model.Auditor]. Each is the error of a forecast from the values before.
func (p *predictor) Residuals(env []model.Trajectory, _ model.Code) (all []model.Residual) {
	for i, t := range env {
		from := len(all)
		p.each(t, func(b *bank, past []float64) {
			b.read(past, t, func(r model.Residual) {
				r.Trajectory = i
				all = append(all, r)
			})
		})
		slices.SortStableFunc(all[from:], func(a, b model.Residual) int { return cmp.Compare(a.Time, b.Time) })
	}
	return all
}
