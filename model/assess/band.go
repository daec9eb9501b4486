package assess

import (
	"math"

	"condp/model"
)

// Band returns a forecast's mean and the ends of its central band, within a support. The band holds
// as much as z standard deviations to either side of a normal distribution.
func Band(support model.Support, mean, sd, z float64) (centre, lower, upper float64) {
	switch {
	case support == model.Real:
		return mean, mean - z*sd, mean + z*sd
	case support == model.LogNormal && mean > 0:
		variance := logVariance(mean, sd)
		return mean, logNormal(mean, variance, -z), logNormal(mean, variance, z)
	}
	return max(mean, 0), max(mean-z*sd, 0), max(mean+z*sd, 0)
}

// Draw takes a Gaussian draw of f's value i into a support, and measures it with a standard normal error.
func Draw(support model.Support, f model.Forecast, i int, drawn, normal float64) (state, measured float64) {
	switch mean := f.Mean[i]; {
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

// Ranges returns the range of each channel's values, in the training data and a context together.
func Ranges(training model.Summary, context model.Trajectory) []float64 {
	seen := model.Summarise(training.Shape, []model.Trajectory{context})
	ranges := make([]float64, len(training.Channels))
	for c, all := range training.Channels {
		if own := seen.Channels[c]; own.Count > 0 {
			all.Min, all.Max = min(all.Min, own.Min), max(all.Max, own.Max)
		}
		ranges[c] = all.Max - all.Min
	}
	return ranges
}

// Undetermined reports whether the data leave a state open: its deviation is unknown, or two of them exceed all that its channel has varied by.
func Undetermined(stateSD, channelRange float64) bool {
	return math.IsNaN(stateSD) || channelRange > 0 && 2*stateSD > channelRange
}

func square(v float64) float64 { return v * v }
