package latent

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/timeline"
)

func (p *predictor) Forecast(queries []model.Query) []model.Forecast {
	forecasts := p.forecast(queries)
	for i, q := range queries {
		if q.Draws > 0 && !q.MeanOnly && len(q.Times) > 0 {
			forecasts[i].Draws = p.draws(q, forecasts[i])
		}
	}
	return forecasts
}

func (p *predictor) forecast(queries []model.Query) (all []model.Forecast) {
	for batch := range slices.Chunk(queries, predictorLanes) {
		paths, codes, forecasts := make([]path, len(batch)), make([]*model.Code, len(batch)), make([]model.Forecast, len(batch))
		for lane, q := range batch {
			paths[lane], codes[lane], forecasts[lane] = p.path(q.Context, q.Times), q.Code, model.FailedForecast(q, len(p.Channels))
		}
		p.solve(paths, codes, func(lane int, t *tick, of func(int) belief) {
			for _, e := range t.events {
				if e.Kind == timeline.Question {
					p.answer(&forecasts[lane], e.Index, t, of)
				}
			}
		})
		for lane, q := range batch {
			f, unlike := &forecasts[lane], p.unlikeFrom(q.Context)
			for i := range p.Controls {
				f.Control = append(f.Control, float64(p.Value(p.u)[i*len(batch)+lane]))
			}
			for k, time := range q.Times {
				if time < q.Context.Origin() || time >= unlike {
					f.Status[k] = max(f.Status[k], model.Extrapolated)
				}
			}
		}
		all = append(all, forecasts...)
	}
	return all
}

// unlikeFrom returns the time from which a context is unlike any that the field has seen:
// it has a value that the encoder does not take as it is, or its inputs change, as none ever did.
func (f *Field) unlikeFrom(context model.Trajectory) float64 {
	from := math.Inf(1)
	if f.data.Onsets.Count == 0 && len(context.InputTimes) > 1 {
		from = context.InputTimes[1]
	}
	for at, v := range context.Values {
		c := at % len(f.Channels)
		v = f.Channels[c].Of(v)
		if !math.IsNaN(v) && f.plausible(c, v) != v {
			return min(from, context.Times[at/len(f.Channels)])
		}
	}
	return from
}

// answer fills in a forecast's time number k. The decoder has not yet seen a value of that same time, so Bayes' rule adds it.
func (p *predictor) answer(f *model.Forecast, k int, t *tick, of func(channel int) belief) {
	f.Status[k] = model.OK
	for c, scale := range p.Channels {
		b, i := of(c), k*len(p.Channels)+c
		for _, e := range t.events {
			if e.Kind == timeline.Measurement && e.Index == c {
				gain := b.state / (b.state + b.noise)
				b.mean, b.state = b.mean+gain*(e.Value-b.mean), gain*b.noise
			}
		}
		f.Mean[i] = scale.Zero + scale.Size*b.mean
		if width := scale.Size * float64(p.bands.Of(p.weights)[c]); f.SD != nil {
			f.StateSD[i], f.SD[i] = width*math.Sqrt(b.state), width*math.Sqrt(b.state+b.noise)
		}
		if !kernels.Finite(f.Mean[i]) {
			f.Status[k] = model.Failed
		} else if p.data.Channels[c].Far(f.Mean[i]) {
			f.Status[k] = max(f.Status[k], model.Extrapolated)
		}
	}
}
