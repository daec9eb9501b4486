package ude

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"condp/model"
	"condp/numerics/kernels"
)

// Forecast filters each context, and solves on to each time.
func (p *predictor) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	for i, q := range queries {
		forecasts[i] = p.forecast(q)
	}
	return forecasts
}

// An inquiry is a query's context, fitted.
type inquiry struct {
	site // of one shot, which may have no measurement
	local
	code model.Code
}

// inquire fits a query's starts, and its code if it has none. It reports whether there is a state to start from.
func (p *predictor) inquire(q model.Query) (in inquiry, ok bool) {
	in.site = site{shots: []shot{p.newShot(q.Context)}}
	if q.Code != nil {
		in.code, in.local = *q.Code, p.fit(&in.site, q.Code.Mean, nil)
	} else {
		prior := p.population()
		in.local = p.fit(&in.site, prior.Mean, prior)
		in.code = p.posterior(in.local, prior)
	}
	return in, kernels.Finite(in.cost) && (len(in.site.shots[0].Times) > 0 || len(p.free) == 0)
}

// walk takes the filter to each time that it can reach, with slopes by so many
// unknowns, and calls visit there with the time's place. Times before the origin
// are reached backwards, unless a line gives an initial value.
func (p *predictor) walk(in inquiry, times []float64, columns int, visit func(slot int)) {
	var order []int
	for slot, time := range times {
		if kernels.Finite(time) {
			order = append(order, slot)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(times[i], times[j]) })
	s := &in.site.shots[0]
	early := sort.Search(len(order), func(i int) bool { return times[order[i]] >= s.origin })
	p.setUnknowns(p.global, in.x)
	p.begin(s, p.startsOf(in.x, 0), columns)
	for i := early - 1; i >= 0 && len(p.free) == len(p.States) && p.moveTo(times[order[i]]); i-- {
		visit(order[i])
	}
	p.begin(s, p.startsOf(in.x, 0), columns)
	point, gainsAt, unused := 0, 0, p.newMisfit()
	for _, slot := range order[early:] {
		for ; point < len(s.Times) && s.Times[point] <= times[slot]; point++ {
			if !p.moveTo(s.Times[point]) {
				return
			}
			p.rows = p.rows[:0]
			p.measure(s, point, &gainsAt, &unused)
		}
		if !p.moveTo(times[slot]) {
			return
		}
		visit(slot)
	}
}

func (p *predictor) forecast(q model.Query) model.Forecast {
	channels := len(p.Channels)
	in, ok := p.inquire(q)
	out := model.FailedForecast(q, channels)
	out.Control = in.code.Mean
	if !ok {
		return out
	}
	var slopes []float64
	var doubt func(slopes []float64) float64
	if !q.MeanOnly {
		slopes, doubt = make([]float64, len(p.free)+p.globals), p.doubt(in)
	}
	excess, means, variances := in.excess(), make([]float64, channels), make([]float64, channels)
	p.walk(in, q.Times, len(slopes), func(slot int) {
		status := model.OK
		for c := range channels {
			clear(slopes)
			if means[c], variances[c] = p.observe(c, slopes); doubt != nil {
				variances[c] = excess*variances[c] + doubt(slopes)
			}
			if !kernels.Finite(means[c] + variances[c]) {
				return
			}
			if p.data.Channels[c].Far(means[c]) {
				status = model.Extrapolated
			}
		}
		out.Status[slot] = status
		copy(out.Mean[slot*channels:], means)
		for c := 0; doubt != nil && c < channels; c++ {
			out.StateSD[slot*channels+c], out.SD[slot*channels+c] = math.Sqrt(variances[c]), math.Sqrt(variances[c]+excess*p.measurement[c])
		}
	})
	return out
}

// doubt returns a function from a quantity's slopes by all the unknowns, which it
// overwrites, to its variance. The starts and the code follow the global unknowns
// as the context has them do, so that errors which cancel there cancel here too.
func (p *predictor) doubt(in inquiry) func(slopes []float64) float64 {
	free, excess, unused := len(p.free), in.excess(), p.newMisfit()
	context := p.view(&in.site, p.global, in.x, p.spreads)
	starts := newGram(free + p.globals)
	p.follow(&in.site.shots[0], p.startsOf(in.x, 0), starts, &unused)
	starts.eliminate(free)
	code := newGram(p.own)
	code.addBelief(in.code, in.x)
	code.eliminate(p.own)
	apart := make([]float64, p.own+p.globals)
	return func(slopes []float64) float64 {
		variance := excess * starts.carry(free, slopes)
		own := slopes[free:][:p.own]
		copy(apart[p.own:], slopes[free:])
		clear(apart[p.own:][:p.own])
		copy(apart, own)
		context.carry(p.own, apart)
		return variance + code.carry(p.own, own) + p.factor.carry(p.globals, apart[p.own:])
	}
}
