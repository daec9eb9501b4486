// Package scaling finds the units in which models work.
package scaling

import (
	"cmp"
	"math"
	"slices"

	"condp/model"
)

// Units are those in which each channel has unit variance, and moves by about
// that much in a unit of time.
type Units struct {
	Mean, SD  []float64
	Low, High []float64 // each channel's range in training, standardised
	Time      float64   // the unit of time
	Gap       float64   // the mean gap, in that unit
	Reach     float64   // the largest standardised value in training
}

// New returns the units of the training data.
func New(data model.Summary) Units {
	var u Units
	travelled := 0.0 // by a channel in all trajectories, in standard deviations
	for c, values := range data.Channels {
		sd := values.SD()
		if values.Constant() {
			sd = cmp.Or(math.Abs(values.Mean), 1)
		}
		u.Mean, u.SD = append(u.Mean, values.Mean), append(u.SD, sd)
		u.Low, u.High = append(u.Low, (values.Min-values.Mean)/sd), append(u.High, (values.Max-values.Mean)/sd)
		u.Reach = max(u.Reach, -u.Low[c], u.High[c])
		travelled += data.Moves[c].Mean * float64(data.Moves[c].Count) / sd / float64(data.Shape.Width())
	}
	elapsed := data.Gaps.Mean * float64(data.Gaps.Count)
	u.Time = max(min(elapsed/travelled, data.Spans.Max), data.Gaps.Mean/2)
	u.Gap = data.Gaps.Mean / u.Time
	return u
}

// FarCode reports whether the mean of a standard normal code is far from those of the training.
func FarCode(mean []float64) bool {
	const far = 5
	return slices.ContainsFunc(mean, func(v float64) bool { return math.Abs(v) > far })
}
