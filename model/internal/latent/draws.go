package latent

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/model"
	"condp/model/internal/spread"
	"condp/model/internal/timeline"
)

// draws returns joint draws of the states that were forecast as f. Each imagines a future, a value at a time, as often as the
// training measured one: it draws the value from its band, and takes it in. So a draw keeps the swings that the mean averages out.
func (p *predictor) draws(q model.Query, f model.Forecast) (draws [][]float64) {
	origin := q.Context.Origin()
	if q.Context.Past != nil {
		origin = q.Context.PastTime
	}
	last := origin
	if measured := q.Context.Measured().Times; len(measured) > 0 {
		last = measured[len(measured)-1]
	}
	known := (last - origin) / p.convention.Time
	streams := make([]*rand.Rand, predictorLanes)
	p.imagine = func(lane int, e *timeline.Event, b belief) {
		if e.Time > known {
			e.Value = b.mean + math.Sqrt(b.state+b.noise)*streams[lane].NormFloat64()
		}
	}
	defer func() { p.imagine = nil }()
	for len(draws) < max(q.Draws, spread.FewestDraws) {
		twins := make([]model.Query, predictorLanes)
		for lane := range twins {
			key := q.Key.With(q.Context.Name).At(q.FirstDraw + len(draws) + lane)
			twins[lane] = model.Query{Context: p.continued(q.Context, last, slices.Max(q.Times), key.With("times").Rand()), Times: q.Times, Code: q.Code, MeanOnly: true}
			streams[lane] = key.Rand()
		}
		for _, twin := range p.forecast(twins) {
			draws = append(draws, twin.Mean)
		}
	}
	spread.Match(draws, f, len(q.Times), q.Key.With(q.Context.Name).With("match").At(q.FirstDraw).Rand())
	return draws[:q.Draws]
}

// continued returns a context with places for imagined values, between two times.
func (f *Field) continued(t model.Trajectory, from, to float64, r *rand.Rand) model.Trajectory {
	const mostTimes = 1 << 14
	t = t.Measured()
	gap := f.Step * math.Ceil(f.data.Gaps.Mean/f.Step)
	for k := 1; k <= mostTimes && from+float64(k)*gap <= to; k++ {
		t.Times = append(t.Times, from+float64(k)*gap)
		for _, c := range f.data.Channels {
			t.Values = append(t.Values, c.Mean)
			if r.Float64()*float64(f.data.Times.Count) >= float64(c.Count)*gap/f.data.Gaps.Mean {
				t.Values[len(t.Values)-1] = math.NaN()
			}
		}
	}
	return t
}
