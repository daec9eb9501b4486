package neural

import (
	"slices"

	"condp/model"
	"condp/model/internal/filter"
)

// Shooting returns a function that gives the field stage's mean loss, under unit
// noise, and adds its gradient to grad. Environment i has one gap, which leads
// from from[i] to to[i] in span. All are in the model's standardised units.
//
// It lets scripts/bench time the backbone of a grid, with no encoder or optimiser around it.
func (m *process) Shooting(from, to [][]float32, span float64) func(grad, p model.Params) float64 {
	parts := m.newParts(0, m.field.Weights())
	noise := filter.Filter{Measurement: slices.Repeat([]float64{1}, m.Width()), Process: make([]float64, m.Width())}
	var gaps []gap
	for env := range from {
		gaps = append(gaps, gap{from: from[env], to: to[env], span: span, env: env})
	}
	return func(grad, p model.Params) float64 { return m.meanGapLoss(parts, grad, p, gaps, &noise) }
}
