package neural

import (
	"slices"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/newton"
)

// memo names the parts of Params.Memo. The Gauss–Newton stages write them, and the
// later stages read what it learned of the curvature.
type memo struct {
	damping, iterations *float32
	trying              *float32 // not zero while a step waits for its length

	precisions, determined        []float32 // of each group
	weightStep, codeStep          []float32
	spread                        []float32
	codeCovariance, codePrecision []float32
}

// memo views p's notes, and first makes them if it has none.
func (m *process) memo(p *model.Params) memo {
	var notes memo
	parts := []struct {
		view *[]float32
		size int
	}{
		{&notes.precisions, m.field.Groups()}, {&notes.determined, m.field.Groups()},
		{&notes.weightStep, m.field.Weights()}, {&notes.codeStep, m.newtonEnvs() * m.codeSize}, {&notes.spread, m.field.Weights()},
		{&notes.codeCovariance, m.codeSize * m.codeSize}, {&notes.codePrecision, m.codeSize},
	}
	size := 3
	for _, part := range parts {
		size += part.size
	}
	if len(p.Memo) == 0 {
		p.Memo = make([]float32, size)
	}
	notes.damping, notes.iterations, notes.trying = &p.Memo[0], &p.Memo[1], &p.Memo[2]
	rest := p.Memo[3:]
	for _, part := range parts {
		*part.view, rest = rest[:part.size], rest[part.size:]
	}
	return notes
}

func (notes memo) keep(step newton.Step) {
	copy(notes.weightStep, step.Weights)
	copy(notes.codeStep, step.Codes)
	copy(notes.determined, step.Determined)
	copy(notes.spread, step.Spread)
	copy(notes.codeCovariance, step.CodeCovariance)
	copy(notes.codePrecision, step.CodePrecision)
}

// close zeroes the weights of the closed groups.
func (notes memo) close(field newton.Structure, weights []float32) {
	for i := range field.Weights() {
		if notes.precisions[field.Group(i)] == newton.Closed {
			weights[i], notes.spread[i] = 0, 0
		}
	}
}

// moved returns p after so many times the waiting step.
func (notes memo) moved(field newton.Structure, p model.Params, length float64) model.Params {
	p.Weights, p.Codes = slices.Clone(p.Weights), slices.Clone(p.Codes)
	field.Move(p.Weights, p.Codes, notes.weightStep, notes.codeStep, length)
	return p
}

// codePrecision returns the typical precision of each element of a training code.
func (m *process) codePrecision(p model.Params) []float32 {
	const unmeasured = 1e4 // where there was no newton stage
	precision := slices.Clone(m.memo(&p).codePrecision)
	if precision[0] == 0 {
		flat.Fill(precision, unmeasured)
	}
	return precision
}
