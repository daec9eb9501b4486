package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/numerics/equation"
)

// An Inspector shows the inside of a trained model. Every predictor of this package is one.
type Inspector interface {
	model.Predictor
	// Equations returns the model's law, whose Variables name the values below.
	Equations() *equation.Law
	// Trace returns the law's variables at each of a query's times, in the user's
	// units: the states, hidden ones too, and all else. A time that fails has nil.
	Trace(q model.Query) [][]float64
	// Evaluate takes the law's variables, sets each part among them from the others,
	// and returns each state's rate.
	Evaluate(variables []float64) []float64
}

func (p *predictor) Equations() *equation.Law { return p.Law }

// Fit makes the predictor a [model.Critic].
func (p *predictor) Fit() model.Fit {
	fit := model.Fit{ProcessNoise: p.drift > 0}
	for _, v := range p.variances {
		fit.Noise = append(fit.Noise, model.Noise{Kind: "additive", Additive: math.Sqrt(v)})
	}
	return fit
}

func (p *predictor) Trace(q model.Query) [][]float64 {
	trace := make([][]float64, len(q.Times))
	if in, ok := p.inquire(q); ok {
		p.walk(in, q.Times, 0, func(slot int) {
			p.evaluate(p.rates, p.now, p.y[:len(p.States)])
			trace[slot] = slices.Clone(p.variables)
			trace[slot][p.amountAt()] = 0
		})
	}
	return trace
}

func (p *predictor) Evaluate(variables []float64) []float64 {
	for i := range p.passes {
		p.passes[i].forward(variables, p.Sizes, p.global)
	}
	rates := make([]float64, len(p.States))
	p.rates.Evaluate(rates, variables)
	return rates
}
