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
	view             nlme.View
	outputs          []int
	covariates       []float64
	plain            bool // it has measurements, and the coordinates alone decide their likelihood
	code             nlme.Gaussian
	excess           float64 // of the context's noise
}

// predict fits a query's starts, and its code if it has none, and predicts some outputs.
// Times before the origin are reached backwards, unless a line gives an initial value.
func (p *predictor) predict(q model.Query, outputs []int) (o outlook) {
	o.outputs, o.covariates = outputs, q.Context.Covariates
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
	o.plain = len(context.Times) > 0 && len(p.free) == 0 && !s.Carried() && !p.fit.Noise.Stochastic() && !q.Exact
	o.view = s.View(p.filter, p.coordinates(o.code.Mean), t.Starts, p.globals)
	r.Moves, _ = p.forecastMoves(o, p.moves, 1) // A band that is nearly right stays as stored runs have given it.
	r.Joint, r.Inflation = q.Draws > 0 || q.Skews, o.excess*p.dependence
	o.Prediction = o.view.Predict(p.filter, r)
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
	o := p.predict(q, p.outputsOf(q.Derived))
	out := model.FailedForecast(q, len(o.outputs))
	if o.Prediction != nil {
		out = o.Forecast(q, p.data.Channels, func(i int, v float64) (mean, slope, noise float64) { return p.measure(o, o.outputs[i], v) })
		out.Support = make([]model.Support, len(o.outputs))
		for c := range p.Channels {
			out.Support[c] = p.support(c, o)
		}
	}
	if slices.Contains(out.Status, model.Failed) {
		out.Cause = p.filter.Failure.String()
	}
	if o.view.Solved && q.Skews {
		out.Skews = p.skews(o, out)
	}
	if o.view.Solved && q.Draws > 0 {
		o.Draw(q, p.drawing(o), &out)
	}
	out.Control = slices.Clone(o.code.Mean)
	return out
}

// measure takes an output's prediction to the scale of the data. It also returns its slope there, and the variance that a measurement adds.
func (p *predictor) measure(o outlook, output int, v float64) (mean, slope, noise float64) {
	if output >= len(p.Channels) {
		return p.present(output, v), p.present(output, 1), 0
	}
	errors := p.fit.Noise.Error(output)
	if p.logged[output] {
		return p.present(output, v), 1 / max(v, errors.Floor), o.excess * errors.Proportional
	}
	return p.present(output, v), p.sizes[output], o.excess * (square(p.sizes[output]) * errors.Variance(square(v)))
}

// present takes an output's prediction to the scale of the data.
func (p *predictor) present(output int, v float64) float64 {
	switch {
	case output >= p.firstDerived():
		return v
	case output >= len(p.Channels):
		return p.Sizes[output-len(p.Channels)] * v
	case p.logged[output]:
		return p.units.Mean[output] + math.Log(max(v, p.floors[output]))
	}
	return p.sizes[output] * v
}

// support returns the values that a channel's noise allows. Where the law takes it below zero, any are.
func (p *predictor) support(c int, o outlook) model.Support {
	errors, lowest := p.fit.Noise.Error(c), math.Inf(1)
	for i := c; i < len(o.Means); i += len(o.outputs) {
		if o.Means[i] < lowest {
			lowest = o.Means[i]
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
