package transforms

import (
	"slices"

	"condp/model"
	"condp/schemas/dataset"
	"condp/schemas/export"
)

// keepNonNegative raises to zero all that is forecast of a channel that was never negative, in the
// training or in the context. f is in the user's units.
func keepNonNegative(l dataset.Layout, training model.Summary, context model.Trajectory, f export.Forecast) {
	channel := func(i int) int { return i % l.Width() / l.Grid.Points() }
	signed := make([]bool, len(training.Channels))
	for c, seen := range training.Channels {
		signed[c] = seen.Min < 0
	}
	for i, v := range context.Values {
		signed[channel(i)] = signed[channel(i)] || v < 0
	}
	for _, values := range [][]float64{f.Mean, f.Lower, f.Upper, f.States, f.Values} {
		for i, v := range values {
			if v < 0 && !signed[channel(i)] {
				values[i] = 0
			}
		}
	}
}

// markUnfamiliar marks the times of a query that lie beyond what the training covers.
func markUnfamiliar(training model.Summary, q model.Query, statuses []model.Status) []model.Status {
	statuses, from := slices.Clone(statuses), training.FamiliarUntil(q.Context)
	for i, time := range q.Times {
		if time > from {
			statuses[i] = max(statuses[i], model.Extrapolated)
		}
	}
	return statuses
}
