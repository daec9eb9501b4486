package assess

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/kernels"
	"condp/model"
)

// A Band is a forecast as it is written: each value and the ends of its central band keep to their support.
type Band struct {
	Mean, SD, Lower, Upper []float64
	Status                 []model.Status // of each time; failed if one of its values is not finite
}

// NewBand returns the band that holds a new measurement with the given probability.
func NewBand(f model.Forecast, level float64) Band {
	n, z := len(f.Mean), halfWidth(level)
	b := Band{make([]float64, n), f.SD, make([]float64, n), make([]float64, n), slices.Clone(f.Status)}
	for i, mean := range f.Mean {
		b.Mean[i], b.Lower[i], b.Upper[i] = interval(supportOf(f, i), mean, f.SD[i], z)
		if !kernels.Finite(mean) {
			b.Status[i*len(b.Status)/n] = model.Failed
		}
	}
	return b
}

// halfWidth returns that of a central Gaussian band, in standard deviations.
func halfWidth(level float64) float64 { return distuv.UnitNormal.Quantile(0.5 + level/2) }

// supportOf returns that of value i of a forecast.
func supportOf(f model.Forecast, i int) model.Support {
	if f.Support == nil {
		return model.Real
	}
	width := len(f.Mean) / len(f.Status)
	return f.Support[i%width*len(f.Support)/width]
}

// interval returns a mean and the ends of its band, within a support. The band holds
// as much as z standard deviations to either side of a normal distribution.
func interval(support model.Support, mean, sd, z float64) (middle, lower, upper float64) {
	switch {
	case support == model.Real:
		return mean, mean - z*sd, mean + z*sd
	case support == model.LogNormal && mean > 0:
		variance := logVariance(mean, sd)
		return mean, logNormal(mean, variance, -z), logNormal(mean, variance, z)
	}
	return max(mean, 0), max(mean-z*sd, 0), max(mean+z*sd, 0)
}

// Measure returns the states of f's draws, one draw after another, and a measurement of each. Both keep to their supports.
func Measure(q model.Query, f model.Forecast) (states, measured []float64) {
	states = slices.Concat(f.Draws...)
	measured = slices.Clone(states)
	r := q.Key.With(q.Context.Name).With("measurement").Rand()
	for i, drawn := range states {
		states[i], measured[i] = measure(f, i%len(f.Mean), drawn, r.NormFloat64())
	}
	return states, measured
}

// measure takes a Gaussian draw of f's value i into its support, and measures it with a standard normal error.
func measure(f model.Forecast, i int, drawn, normal float64) (state, measured float64) {
	switch mean, support := f.Mean[i], supportOf(f, i); {
	case f.Errors != nil:
		return f.Measure(i, drawn, normal)
	case support == model.Real:
		return drawn, drawn + f.Noise(i)*normal
	case support == model.LogNormal && mean > 0:
		ofState := logVariance(mean, f.StateSD[i])
		state = mean
		if ofState > 0 {
			state = logNormal(mean, ofState, (drawn-mean)/f.StateSD[i])
		}
		return state, logNormal(state, max(logVariance(mean, f.SD[i])-ofState, 0), normal)
	}
	return max(drawn, 0), max(drawn+f.Noise(i)*normal, 0)
}

// logVariance returns the variance of the logarithm of a log-normal variable: log(1 + sd²/mean²).
func logVariance(mean, sd float64) float64 { return math.Log1p(square(sd / mean)) }

// logNormal returns the value whose logarithm is z standard deviations above its own mean.
func logNormal(mean, logVariance, z float64) float64 {
	return mean * math.Exp(z*math.Sqrt(logVariance)-logVariance/2)
}

// Flag marks f as extrapolated at the times that go beyond the training, and where the data leave a state open:
// its deviation is unknown, or two of them exceed all that its channel has varied by, in the training and the context.
func Flag(training model.Summary, q model.Query, f model.Forecast) {
	familiar, shape := training.FamiliarUntil(q.Context), training.Shape
	for i, time := range q.Times {
		if time > familiar {
			f.Status[i] = max(f.Status[i], model.Extrapolated)
		}
	}
	seen := model.Summarise(shape, []model.Trajectory{q.Context})
	for i, sd := range f.StateSD {
		width := shape.Width() + len(q.Derived)
		row, channel := i/width, i%width/shape.Points()
		if channel >= shape.Channels {
			continue
		}
		all := training.Channels[channel]
		if own := seen.Channels[channel]; own.Count > 0 {
			all.Min, all.Max = min(all.Min, own.Min), max(all.Max, own.Max)
		}
		if varied := all.Max - all.Min; math.IsNaN(sd) || varied > 0 && 2*sd > varied {
			f.Status[row] = max(f.Status[row], model.Extrapolated)
		}
	}
}

func square(v float64) float64 { return v * v }
