package paper

import (
	"math"
	"slices"
	"sort"

	"condp/internal/autodiff"
	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

const (
	// bandSamples is how many draws of z₀ and u give a band.
	bandSamples = 7
	// maxForecastSteps is the distance from t₀ beyond which a forecast fails.
	maxForecastSteps = 1 << 16
	// A batch of legs ends at so many paths, or so many values to decode.
	batchPaths, batchValues = 64, 1 << 16
)

// A control is the Gaussian of u, with independent elements.
type control struct{ mean, precision []float32 }

// A leg is the part of a query that is answered from one point of its context.
type leg struct {
	split
	forecast *model.Forecast
	control  *control
	paths    int       // the mean's, and then the samples'
	slots    []int     // which of the query's times
	elapsed  []float64 // and how long after t₀ each is
}

// Forecast reads u from the whole context, and starts each time from the latest
// point that is not after it. The mean is the path of the means of z₀ and u.
func (p *variantPredictor) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	var batch []leg
	paths, values := 0, 0
	for i, q := range queries {
		forecasts[i] = model.FailedForecast(q, p.Space.Width())
		forecasts[i].Control = make([]float64, p.controlSize)
		q.Context = q.Context.Measured()
		if len(q.Context.Times) == 0 {
			continue
		}
		for _, l := range p.legs(q, &forecasts[i]) {
			batch, paths, values = append(batch, l), paths+l.paths, values+l.paths*len(l.slots)*p.Space.Width()
			if paths >= batchPaths || values >= batchValues {
				p.follow(batch)
				batch, paths, values = batch[:0], 0, 0
			}
		}
	}
	if len(batch) > 0 {
		p.follow(batch)
	}
	return forecasts
}

// legs reads a query's control into f, and divides its times among legs.
func (p *variantPredictor) legs(q model.Query, f *model.Forecast) (legs []leg) {
	s, code := p.whole(q.Context, 0), autodiff.None
	p.Begin(p.weights, nil)
	if p.codeSize > 0 {
		var codes []float32
		code, codes = p.Const(p.codeSize, 1)
		if q.Code != nil {
			copy(codes, flat.Converted[float32](q.Code.Mean))
		}
	}
	o := p.encodeControls([]split{s}, split.context, code)
	u := &control{mean: slices.Clone(p.Value(o.Mean)), precision: slices.Clone(p.Value(o.Precision))}
	f.Control = flat.Converted[float64](u.mean)

	paths, following := 1+bandSamples, map[int]int{} // the leg that follows so many points
	if q.MeanOnly {
		paths = 1
	}
	for slot, time := range q.Times {
		passed := sort.Search(len(s.Times), func(k int) bool { return q.Context.Times[k] > time })
		s.t0 = max(passed-1, 0)
		elapsed := (time - q.Context.Times[s.t0]) / p.Time
		if !(math.Abs(elapsed) <= maxForecastSteps*p.step) {
			continue
		}
		at, ok := following[passed]
		if !ok || paths*len(legs[at].slots)*p.Space.Width() >= batchValues {
			at, following[passed] = len(legs), len(legs)
			legs = append(legs, leg{split: s, forecast: f, control: u, paths: paths})
		}
		legs[at].slots, legs[at].elapsed = append(legs[at].slots, slot), append(legs[at].elapsed, elapsed)
	}
	return legs
}

// follow solves and decodes the legs' paths, and writes their forecasts.
func (p *variantPredictor) follow(legs []leg) {
	p.Begin(p.weights, nil)
	splits, lanes := make([]split, len(legs)), 0
	for i, l := range legs {
		splits[i], lanes = l.split, lanes+l.paths
	}
	start := p.encodeStarts(splits)
	means, sds := p.Value(start.mean), p.Value(p.Exp(start.logSD))
	z, states := p.Const(p.latent, lanes)
	u, controls := p.Const(p.controlSize, lanes)
	p.stops = p.stops[:0]
	lane := 0
	for i, l := range legs {
		// Draws that differ from leg to leg let their errors average out in a score.
		r := random.NewKey(uint64(math.Float32bits(l.control.mean[0])), "bands").At(l.t0).Rand()
		for path := range l.paths {
			spread := float64(min(path, 1))
			for k := range p.latent {
				states[k*lanes+lane] = means[k*len(legs)+i] + sds[k*len(legs)+i]*float32(spread*r.NormFloat64())
			}
			for k, mean := range l.control.mean {
				controls[k*lanes+lane] = mean + float32(spread*r.NormFloat64()/math.Sqrt(float64(l.control.precision[k])))
			}
			for _, elapsed := range l.elapsed {
				p.stops = append(p.stops, stop{lane, elapsed})
			}
			lane++
		}
	}
	x := p.decode(p.travel(z, u, p.stops))
	values, noises := p.Value(x.mean), p.Value(p.Exp(x.logSD))
	for _, l := range legs {
		for j := range l.slots {
			p.write(l, j, values[j:], noises[j:])
		}
		values, noises = values[l.paths*len(l.slots):], noises[l.paths*len(l.slots):]
	}
}

// write summarises the paths at a leg's time number j. values and noises begin at
// that time's column in the decoder's means and standard deviations.
func (p *variantPredictor) write(l leg, j int, values, noises []float32) {
	f, slot, width, status := l.forecast, l.slots[j], p.Space.Width(), model.OK
	if l.elapsed[j] < 0 { // training never runs backwards
		status = model.Extrapolated
	}
	for i := range width {
		c, at, row := i/p.Space.Points(), slot*width+i, values[i*len(p.stops):]
		mean, state, noise := float64(row[0]), 0.0, 0.0
		for path := 1; path < l.paths; path++ {
			miss, sd := float64(row[path*len(l.slots)])-mean, float64(noises[c*len(p.stops)+path*len(l.slots)])
			state, noise = state+miss*miss/bandSamples, noise+sd*sd/bandSamples
		}
		if !(math.Abs(mean)+state+noise < math.MaxFloat32) {
			for _, all := range [][]float64{f.Mean, f.SD, f.StateSD} {
				if all != nil {
					flat.Fill(all[slot*width:][:width], math.NaN())
				}
			}
			return
		}
		f.Mean[at] = p.Mean[c] + p.SD[c]*mean
		if p.Seen[c].Far(f.Mean[at]) {
			status = model.Extrapolated
		}
		if f.SD != nil {
			f.StateSD[at], f.SD[at] = p.SD[c]*math.Sqrt(state), p.SD[c]*math.Sqrt(state+noise)
		}
	}
	f.Status[slot] = status
}
