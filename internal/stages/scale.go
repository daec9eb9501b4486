package stages

import (
	"math"
	"slices"

	"condp/model"
	"condp/schemas/dataset"
	"condp/schemas/output"
)

// Modelled returns t as a model sees it: with the logarithms of the channels on a log scale.
func Modelled(l dataset.Layout, t dataset.Trajectory) model.Trajectory {
	if l.Log != nil {
		t.Values = slices.Clone(t.Values)
		for i, v := range t.Values {
			if isLogged(l, i) {
				t.Values[i] = math.Log(v)
			}
		}
	}
	return model.Trajectory(t)
}

// isLogged reports whether the i-th of a run of states' values is on a log scale.
func isLogged(l dataset.Layout, i int) bool {
	return l.Log != nil && l.Log[i%l.Width()/l.Grid.Points()]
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
