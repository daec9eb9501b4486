package ude

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/model"
	"condp/model/internal/timeline"
)

// An Inspector shows the inside of a trained model. Every predictor of this package is one.
type Inspector interface {
	model.Predictor
	// Equations returns the model's law, whose Variables name the values below.
	Equations() *language.Law
	// Trace returns the law's variables at each of a query's times, in the user's
	// units: the states, hidden ones too, and all else. A time that fails has nil.
	Trace(q model.Query) [][]float64
	// Evaluate takes the law's variables, sets each part among them from the others,
	// and returns each state's rate.
	Evaluate(variables []float64) []float64
}

func (p *predictor) Equations() *language.Law { return p.Law }

func (p *predictor) Trace(q model.Query) [][]float64 {
	q.MeanOnly = true
	outputs, trace := len(p.Channels)+len(p.States), make([][]float64, len(q.Times))
	o := p.predict(q, lo.Range(outputs))
	for slot := 0; slot < len(trace) && o.Prediction != nil; slot++ {
		z, variables := o.Means[slot*outputs:][len(p.Channels):outputs], make([]float64, p.firstSide())
		if slices.ContainsFunc(z, math.IsNaN) {
			continue
		}
		for i, v := range z {
			variables[i] = v * p.Sizes[i]
		}
		for i, u := range p.coordinates(o.code.Mean)[:len(p.order)] {
			variables[p.FirstParameter()+p.order[i]], _ = p.axis(i).Value(u)
		}
		copy(variables[p.FirstInput():p.FirstCovariate()], q.Context.Inputs[timeline.Holding(q.Context, q.Times[slot])*len(p.Inputs):])
		copy(variables[p.FirstCovariate():p.AmountAt()], q.Context.Covariates)
		variables[p.TimeAt()] = q.Times[slot]
		p.Evaluate(variables)
		trace[slot] = variables
	}
	return trace
}

func (p *predictor) Evaluate(variables []float64) []float64 {
	if p.written == nil {
		p.written = p.Compile(p.Rates)
		for _, n := range p.networks {
			p.passes = append(p.passes, n.newPass())
		}
	}
	for i := range p.passes {
		p.passes[i].forward(variables, p.Sizes, p.fixed)
	}
	rates := make([]float64, len(p.States))
	p.written.Evaluate(rates, variables)
	return rates
}
