package transforms

import (
	"condp/model"
	"condp/schemas/dataset"
	"condp/schemas/export"
)

// present returns a forecast of the user's data as it is written: in their units, with its band and
// any samples, and marked where it goes beyond the training.
func (m *trained) present(l dataset.Layout, q model.Query, f model.Forecast, level float64) export.Forecast {
	familiar := m.summary.FamiliarUntil(q.Context)
	for i, time := range q.Times {
		if time > familiar {
			f.Status[i] = max(f.Status[i], model.Extrapolated)
		}
	}
	out := withBand(q, f, level)
	addSamples(l, q, f, &out)
	unlog(l, out)
	keepNonNegative(l, m.summary, q.Context, out)
	return out
}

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
