package predict

import (
	"math"

	"condp/internal/dataset"
	"condp/internal/output"
	"condp/model"
	"condp/model/assess"
)

// Present returns a forecast of the user's data as it is written: in their units, with its band and
// any samples, and marked where it goes beyond the training, or the data leave it open.
func (m *Model) Present(l dataset.Layout, q model.Query, f model.Forecast, level float64) output.Forecast {
	assess.Flag(m.Summary, q, f)
	f.Support = m.supports(l, q.Context, f.Support)
	out := WithBand(q, f, level)
	out.States, out.Values = assess.Measure(q, f)
	for i := range out.Values {
		if isLogged(l, i) {
			out.States[i], out.Values[i] = math.Exp(out.States[i]), math.Exp(out.Values[i])
		}
	}
	unlog(l, out)
	flagAbsurd(l, m.Summary, q.Context, out)
	return out
}

// supports returns that of each channel on the model's scale, given the model's own, which may be nil.
func (m *Model) supports(l dataset.Layout, context model.Trajectory, own []model.Support) []model.Support {
	supports := make([]model.Support, len(l.Channels))
	copy(supports, own)
	if m.clips {
		supports = neverNegative(l, m.Summary, context)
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
func neverNegative(l dataset.Layout, training model.Summary, context model.Trajectory) []model.Support {
	supports := make([]model.Support, len(training.Channels))
	for c, seen := range training.Channels {
		if seen.Min >= 0 {
			supports[c] = model.NonNegative
		}
	}
	for i, v := range context.Values {
		if v < 0 {
			supports[i%l.Width()/l.Grid.Points()] = model.Real
		}
	}
	return supports
}
