package ude

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/nlme"
	"condp/model/internal/timeline"
)

// Forecast filters each context, and solves on to each time.
func (p *predictor) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	for i, q := range queries {
		forecasts[i] = p.forecast(q)
	}
	return forecasts
}

// An outlook is a query's prediction, in the model's units.
type outlook struct {
	*nlme.Prediction // nil if there is no state to start from
	code             nlme.Gaussian
	excess           float64 // of the context's noise
}

// predict fits a query's starts, and its code if it has none, and predicts the first so many outputs.
// Times before the origin are reached backwards, unless a line gives an initial value.
func (p *predictor) predict(q model.Query, outputs int) (o outlook) {
	context := q.Context.Measured()
	s := p.subjectOf(context)
	s.Traces[0].Exact = q.Exact
	var t nlme.Tuning
	if q.Code == nil {
		_, t = p.fresh(s)
		o.code = t.Gaussian
	} else {
		o.code = p.gaussian(*q.Code)
		t = p.tuneStarts(s, o.code.Mean)
	}
	o.excess = excess(s.Before.Plus(t.Totals))
	if !kernels.Finite(t.Cost) || len(context.Times) == 0 && len(p.free) > 0 && !s.Carried() {
		return o
	}
	convention, origin, later := p.conventionOf(p.dosesFirst()), s.Traces[0].Origin, slices.Clone(q.Times)
	for i, time := range later {
		if time < origin {
			later[i] = math.NaN()
		}
	}
	r := nlme.Request{Lines: []timeline.Timeline{convention.Forward(context, origin, later)}, Times: len(q.Times), Outputs: outputs, Inflation: o.excess}
	if len(p.free) == len(p.States) && !s.Carried() {
		r.Lines = append(r.Lines, convention.Backward(context, origin, q.Times))
	}
	if q.MeanOnly {
		o.Prediction = s.View(p.filter, p.coordinates(o.code.Mean), t.Starts, 0).Predict(p.filter, r)
		return o
	}
	view := s.View(p.filter, p.coordinates(o.code.Mean), t.Starts, p.globals)
	r.Moves, r.Joint, r.Inflation = p.movesOf(view, o.code, p.population(&p.fit, p.own), 1), q.Draws > 0, o.excess*p.dependence
	o.Prediction = view.Predict(p.filter, r)
	return o
}

// subjectOf returns that of one trajectory, even if nothing was measured.
func (p *predictor) subjectOf(t model.Trajectory) *nlme.Subject {
	s := &nlme.Subject{}
	s.Add(p.newTrace(t, p.dosesFirst()), t.Past, p.pastShape())
	return s
}

// tuneStarts fits those of such a subject under a code. One with a past has none to search for.
func (p *predictor) tuneStarts(s *nlme.Subject, code []float64) nlme.Tuning {
	if s.Carried() {
		return descend(p.tuner(p.filter, p.coordinates(code), nlme.Gaussian{}), &p.fit.Noise, s, nlme.Tuning{})
	}
	return p.tune(p.filter, &p.fit.Noise, s, p.coordinates(code), nlme.Gaussian{})
}

// Carry makes the predictor a [model.Carrier].
func (p *predictor) Carry(t model.Trajectory, code model.Code) []float64 {
	s := p.subjectOf(t)
	return s.Carry(p.filter, p.coordinates(code.Mean), p.tuneStarts(s, code.Mean).Starts, p.pastShape())
}

func (p *predictor) forecast(q model.Query) model.Forecast {
	p.filter.Failure = 0
	o, out := p.predict(q, len(p.Channels)), model.FailedForecast(q, len(p.Channels))
	if o.Prediction != nil {
		out = o.Forecast(q, p.data.Channels, func(c int, v float64) (mean, slope, noise float64) {
			errors := p.fit.Noise.Error(c)
			if p.logged[c] {
				return p.present(c, v), 1 / max(v, errors.Floor), o.excess * errors.Proportional
			}
			return p.present(c, v), p.sizes[c], o.excess * (square(p.sizes[c]) * errors.Variance(square(v)))
		})
		for c := range p.Channels {
			out.Support = append(out.Support, p.support(c, o.Means))
		}
	}
	if slices.Contains(out.Status, model.Failed) {
		out.Cause = p.filter.Failure.String()
	}
	out.Control = slices.Clone(o.code.Mean)
	return out
}

// present takes a channel's prediction to the scale of the data.
func (p *predictor) present(c int, v float64) float64 {
	if p.logged[c] {
		return p.units.Mean[c] + math.Log(max(v, p.floors[c]))
	}
	return p.sizes[c] * v
}

// support returns the values that a channel's noise allows. Where the law takes it below zero, any are.
func (p *predictor) support(c int, means []float64) model.Support {
	errors, lowest := p.fit.Noise.Error(c), math.Inf(1)
	for i := c; i < len(means); i += len(p.Channels) {
		if means[i] < lowest {
			lowest = means[i]
		}
	}
	switch {
	case p.logged[c] || errors.Additive > 0 || lowest < -errors.Floor:
		return model.Real
	case errors.Log:
		return model.LogNormal
	}
	return model.NonNegative
}

// Residuals makes the predictor a [model.Auditor].
func (p *predictor) Residuals(env []model.Trajectory, code model.Code) []model.Residual {
	s, x := p.newSubject(0, env, p.dosesFirst()), p.coordinates(code.Mean)
	s.View(p.filter, x, p.tune(p.filter, &p.fit.Noise, s, x, nlme.Gaussian{}).Starts, 0)
	return s.Residuals(env, p.present)
}
