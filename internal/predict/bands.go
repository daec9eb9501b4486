package predict

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/model"
	"condp/model/assess"
	"condp/schemas/output"
)

// DefaultLevel is the probability that a band is meant to hold, and the one that scores test.
const DefaultLevel = 0.95

// WithBand returns a model's answer to a query as it is written: with a central
// band that keeps to its support, and failed at each time that has a value that is not finite.
func WithBand(q model.Query, f model.Forecast, level float64) output.Forecast {
	out := output.Forecast{
		Env: q.Context.Env, Traj: q.Context.Name, Times: q.Times, Mean: make([]float64, len(f.Mean)), SD: f.SD, SDState: f.StateSD,
		Lower: make([]float64, len(f.Mean)), Upper: make([]float64, len(f.Mean)), Status: make([]string, len(q.Times)),
	}
	for i, status := range f.Status {
		out.Status[i] = status.String()
	}
	z := distuv.UnitNormal.Quantile(0.5 + level/2)
	for i, mean := range f.Mean {
		out.Mean[i], out.Lower[i], out.Upper[i] = assess.Band(supportOf(f, len(q.Times), i), mean, f.SD[i], z)
		if math.IsNaN(mean) || math.IsInf(mean, 0) {
			out.Status[i*len(q.Times)/len(f.Mean)] = output.Failed
		}
	}
	return out
}

// supportOf returns that of value i of a forecast at so many times.
func supportOf(f model.Forecast, times, i int) model.Support {
	if f.Support == nil {
		return model.Real
	}
	width := len(f.Mean) / times
	return f.Support[i%width*len(f.Support)/width]
}
