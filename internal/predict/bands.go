package predict

import (
	"condp/internal/output"
	"condp/model"
	"condp/model/assess"
)

// DefaultLevel is the probability that a band is meant to hold, and the one that scores test.
const DefaultLevel = 0.95

// WithBand returns a model's answer to a query as it is written.
func WithBand(q model.Query, f model.Forecast, level float64) output.Forecast {
	b := assess.NewBand(f, level)
	out := output.Forecast{
		Env: q.Context.Env, Traj: q.Context.Name, Times: q.Times, Mean: b.Mean, SD: f.SD, SDState: f.StateSD,
		Lower: b.Lower, Upper: b.Upper, Status: make([]string, len(q.Times)),
	}
	out.Origin, out.Measured = lastMeasured(q.Context)
	for i, status := range b.Status {
		out.Status[i] = status.String()
	}
	return out
}
