package predict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/model"
)

// unplanned returns the outlook of each input that a query needs and its context does not give. It is nil if there is none.
func (m *Model) unplanned(q model.Query) *outlook {
	t := q.Context
	if len(t.InputsUntil) == 0 || len(t.InputsUntil) != len(m.Summary.Inputs) || len(t.InputTimes) == 0 || len(q.Times) == 0 {
		return nil
	}
	last, ok := lastMeasured(t.Measured())
	if !ok || slices.Max(q.Times) <= last || slices.Min(t.InputsUntil) > last {
		return nil
	}
	return m.newOutlook(t, last)
}

// forecastAll answers each query. Where an input is not given, the model is given its mean.
func (m *Model) forecastAll(p model.Predictor, queries []model.Query) []model.Forecast {
	queries = slices.Clone(queries)
	outlooks := make([]*outlook, len(queries))
	for i, q := range queries {
		outlooks[i] = m.unplanned(q)
		if outlooks[i] != nil {
			queries[i].Context = outlooks[i].following(q.Context, slices.Max(q.Times), 1)[0]
		}
	}
	forecasts := forecastAndDraw(p, queries)
	for i, o := range outlooks {
		if o != nil {
			o.widen(p, queries[i], &forecasts[i])
		}
		if queries[i].Exact && m.Lawless {
			asGiven(queries[i], &forecasts[i])
		}
	}
	return forecasts
}

// widen takes the forecast under the inputs' means, and mixes in those under their paths, by the law of total variance.
func (o *outlook) widen(p model.Predictor, q model.Query, f *model.Forecast) {
	var later []int
	twin := model.Query{Context: o.shortened(p, q), Code: q.Code, Tuned: q.Tuned, MeanOnly: true, Exact: q.Exact, Derived: q.Derived}
	for k, time := range q.Times {
		if time > o.last {
			later, twin.Times = append(later, k), append(twin.Times, time)
		}
	}
	var twins []model.Query
	for _, twin.Context = range o.following(twin.Context, slices.Max(twin.Times), 1+paths) {
		twins = append(twins, twin)
	}
	// Each draw follows a Gaussian blend of the paths, which has their covariance.
	blends := make([][paths]float64, len(f.Draws))
	for s := range blends {
		r := q.Key.With(q.Context.Name).With("inputs").At(q.FirstDraw + s).Rand()
		for path := range paths {
			blends[s][path] = r.NormFloat64() / math.Sqrt(paths)
		}
	}
	each, width := p.Forecast(twins), len(f.Mean)/len(q.Times)
	for at := range each[0].Mean {
		k := later[at/width]
		i := k*width + at%width
		var effects [paths]float64
		for path := range effects {
			effects[path] = each[1+path].Mean[at] - each[0].Mean[at]
		}
		shift := floats.Sum(effects[:]) / paths
		floats.AddConst(-shift, effects[:])
		spread := floats.Norm(effects[:], 2) / math.Sqrt(paths)
		if !kernels.Finite(spread) { // a path has diverged
			f.Status[k] = max(f.Status[k], model.Extrapolated)
			continue
		}
		f.Mean[i] += shift
		if f.SD != nil {
			f.SD[i], f.StateSD[i] = math.Hypot(f.SD[i], spread), math.Hypot(f.StateSD[i], spread)
		}
		for s, draw := range f.Draws {
			draw[i] += shift + floats.Dot(blends[s][:], effects[:])
		}
	}
}

// shortened returns a query's context with a Past in place of its measurements, if the model has one, so that no path reads them again.
func (o *outlook) shortened(p model.Predictor, q model.Query) model.Trajectory {
	t := q.Context.Measured()
	carrier, ok := p.(model.Carrier)
	if !ok || q.Code == nil || !q.Tuned || q.Exact || len(t.Times) == 0 {
		return t
	}
	if past := carrier.Carry(t, *q.Code); past != nil {
		t.Times, t.Values, t.Past, t.PastTime = nil, nil, past, o.last
		return actingFrom(t, o.last)
	}
	return t
}
