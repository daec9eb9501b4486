package condp

import (
	"slices"

	"condp/model"
	"condp/model/internal/newton"
	"condp/numerics/kernels"
)

// memo names the parts of Params.Memo. The newton stage writes them, and the
// later stages read what it learned of the curvature.
type memo struct {
	damping *float32
	trying  *float32 // not zero while a step waits for its length

	precisions, nextPrecisions    []float32 // of the groups' priors, before and after that step
	weightStep, codeStep          []float32
	spread                        []float32
	codeCovariance, codePrecision []float32
}

// memo views p's notes, and first makes them if it has none.
func (m *process) memo(p *model.Params) memo {
	decays, precisions := m.backbone.prior()
	var notes memo
	parts := []struct {
		view *[]float32
		size int
	}{
		{&notes.precisions, len(precisions)}, {&notes.nextPrecisions, len(precisions)},
		{&notes.weightStep, len(decays)}, {&notes.codeStep, m.newtonEnvs() * m.codeSize}, {&notes.spread, len(decays)},
		{&notes.codeCovariance, m.codeSize * m.codeSize}, {&notes.codePrecision, m.codeSize},
	}
	size := 2
	for _, part := range parts {
		size += part.size
	}
	if len(p.Memo) == 0 {
		p.Memo = make([]float32, size)
	}
	notes.damping, notes.trying = &p.Memo[0], &p.Memo[1]
	rest := p.Memo[2:]
	for _, part := range parts {
		*part.view, rest = rest[:part.size], rest[part.size:]
	}
	return notes
}

func (notes memo) keep(step newton.Step) {
	copy(notes.weightStep, step.Weights)
	copy(notes.codeStep, step.Codes)
	copy(notes.spread, step.Spread)
	copy(notes.codeCovariance, step.CodeCovariance)
	copy(notes.codePrecision, step.CodePrecision)
}

// moved returns p after so many times the waiting step.
func (notes memo) moved(p model.Params, length float64) model.Params {
	p.Weights, p.Codes = slices.Clone(p.Weights), slices.Clone(p.Codes)
	kernels.AddScaled(p.Weights[:len(notes.weightStep)], float32(length), notes.weightStep)
	kernels.AddScaled(p.Codes[:len(notes.codeStep)], float32(length), notes.codeStep)
	return p
}

// codePrecision returns the typical precision of each element of a training code.
func (m *process) codePrecision(p model.Params) []float32 {
	const unmeasured = 1e4 // where there was no newton stage
	precision := slices.Clone(m.memo(&p).codePrecision)
	if precision[0] == 0 {
		fill(precision, unmeasured)
	}
	return precision
}
