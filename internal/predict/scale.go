package predict

import (
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/output"
	"condp/model"
)

// Modelled returns t as a model sees it: with the logarithms of the channels on a log scale.
func Modelled(l dataset.Layout, t dataset.Trajectory) model.Trajectory {
	if l.Log != nil {
		t.Values = slices.Clone(t.Values)
		for i, v := range t.Values {
			if isLogged(l, i) {
				t.Values[i] = censor.Map(v, math.Log)
			}
		}
	}
	if l.Log != nil && len(t.Bounds) > 0 {
		t.Bounds = slices.Clone(t.Bounds)
		for i, b := range t.Bounds {
			if l.Log[b.Channel] && censor.Number(b.Allowed) > 0 {
				t.Bounds[i].Allowed = censor.Map(b.Allowed, math.Log)
			} else if l.Log[b.Channel] { // It allows all that has a logarithm.
				t.Bounds[i].Allowed = 0
			}
		}
	}
	return model.Trajectory(t)
}

// isLogged reports whether the i-th of a run of states' values is on a log scale.
func isLogged(l dataset.Layout, i int) bool {
	return l.Log != nil && l.Log[i%l.Width()/l.Grid.Points()]
}

// unlogged takes a run of states' values to the user's units, in place.
func unlogged(l dataset.Layout, values []float64) []float64 {
	for i := 0; i < len(values) && l.Log != nil; i++ {
		if isLogged(l, i) {
			values[i] = math.Exp(values[i])
		}
	}
	return values
}

// unlog turns a forecast of logarithms into the user's units, in place. The state
// and a measurement are log-normal. The mean and the deviations are that
// distribution's, and the band is between its quantiles, so it stays above zero.
func unlog(l dataset.Layout, f output.Forecast) {
	for i, centre := range f.Mean {
		if !isLogged(l, i) {
			continue
		}
		all, state := f.SD[i]*f.SD[i], f.SDState[i]*f.SDState[i]
		f.Mean[i] = math.Exp(centre + all/2)
		f.SD[i], f.SDState[i] = f.Mean[i]*math.Sqrt(math.Expm1(all)), f.Mean[i]*math.Sqrt(math.Expm1(state))
		f.Lower[i], f.Upper[i] = math.Exp(f.Lower[i]), math.Exp(f.Upper[i])
		if math.IsInf(f.Mean[i], 0) {
			f.Status[i/l.Width()] = output.Failed
		}
	}
}

// flagAbsurd marks a forecast on a log scale whose mean is many times all that the training and the context have. A band
// that is not wide for the logarithms can do that, as the mean grows with the exponential of its variance.
func flagAbsurd(l dataset.Layout, training model.Summary, context model.Trajectory, f output.Forecast) {
	const many = 10
	if !slices.Contains(l.Log, true) {
		return
	}
	own := model.Summarise(training.Shape, []model.Trajectory{context})
	for i, mean := range f.Mean {
		c, k := i%l.Width()/l.Grid.Points(), i/l.Width()
		if !l.Log[c] {
			continue
		}
		greatest := training.Channels[c].Max
		if own.Channels[c].Count > 0 {
			greatest = max(greatest, own.Channels[c].Max)
		}
		if mean > many*math.Exp(greatest) && f.Status[k] != output.Failed {
			f.Status[k] = output.Extrapolated
		}
	}
}

// Shape returns a layout as a model knows it: without its names.
func Shape(l dataset.Layout) model.Shape {
	return model.Shape{Channels: len(l.Channels), Grid: [2]int{l.Grid[1], l.Grid[2]}}
}

// MeasuredOnly returns the trajectories without the times at which nothing was
// measured, and without those that this leaves empty.
func MeasuredOnly(env []model.Trajectory) []model.Trajectory {
	var kept []model.Trajectory
	for _, t := range env {
		t = t.Measured()
		if len(t.Times) > 0 {
			kept = append(kept, t)
		}
	}
	return kept
}

// ByEnvironment parts trajectories that are sorted by environment.
func ByEnvironment(trajectories []dataset.Trajectory) (envs [][]dataset.Trajectory) {
	for i, t := range trajectories {
		if i == 0 || t.Env != trajectories[i-1].Env {
			envs = append(envs, nil)
		}
		envs[len(envs)-1] = append(envs[len(envs)-1], t)
	}
	return envs
}

// AllModelled is [Modelled] for the trajectories of some environments.
func AllModelled(l dataset.Layout, stored [][]dataset.Trajectory) [][]model.Trajectory {
	envs := make([][]model.Trajectory, len(stored))
	for i, env := range stored {
		for _, t := range env {
			envs[i] = append(envs[i], Modelled(l, t))
		}
	}
	return envs
}
