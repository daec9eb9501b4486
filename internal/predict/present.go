package predict

import (
	"condp/internal/dataset"
	"condp/internal/output"
	"condp/model"
	"condp/model/assess"
)

// Present returns a forecast of the user's data as it is written: in their units, with its band and
// any samples, and marked where it goes beyond the training, or the data leave it open.
func (m *Model) Present(l dataset.Layout, q model.Query, f model.Forecast, level float64) output.Forecast {
	l = Widened(l, q.Derived)
	assess.Flag(m.Summary, q, f)
	f.Support = m.supports(l, q.Context, f.Support)
	out := WithBand(q, f, level)
	for k := 0; k < len(f.Status) && len(q.Derived) > 0; k++ { // An output that has no value fails only its own row.
		out.Status[k] = f.Status[k].String()
	}
	states, measured := assess.Measure(q, f)
	out.States, out.Values = unlogged(l, states), unlogged(l, measured)
	unlog(l, out)
	flagAbsurd(l, m.Summary, q.Context, out)
	return out
}

// supports returns that of each channel on the model's scale, given the model's own, which may be nil.
func (m *Model) supports(l dataset.Layout, context model.Trajectory, own []model.Support) []model.Support {
	supports := make([]model.Support, len(l.Channels))
	copy(supports, own)
	if m.clips {
		copy(supports, neverNegative(m.Summary, context))
	}
	for c := range supports {
		switch {
		case l.Log != nil && l.Log[c]:
			supports[c] = model.Real
		case l.Positive != nil && l.Positive[c] && supports[c] == model.Real:
			supports[c] = model.NonNegative
		}
	}
	return supports
}

// neverNegative is the rule of version 1: a channel that was never negative, in the training or in the context, stays so.
func neverNegative(training model.Summary, context model.Trajectory) []model.Support {
	supports := make([]model.Support, len(training.Channels))
	for c, seen := range training.Channels {
		if seen.Min >= 0 {
			supports[c] = model.NonNegative
		}
	}
	for i, v := range context.Values {
		if v < 0 {
			supports[i%training.Shape.Width()/training.Shape.Points()] = model.Real
		}
	}
	return supports
}
