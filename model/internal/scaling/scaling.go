// Package scaling finds the units in which models work.
package scaling

import (
	"cmp"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/stored"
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

// New returns the units of the training data: the stored ones, if there are any.
func New(data model.Summary) Units {
	d := data.Units
	if d == nil {
		d = Choose(data)
	}
	u := Units{Time: d.Time, Gap: data.Gaps.Mean / d.Time}
	for c, s := range d.Channels {
		values := data.Channels[c]
		u.Mean, u.SD = append(u.Mean, s.Zero), append(u.SD, s.Size)
		u.Low, u.High = append(u.Low, (values.Min-s.Zero)/s.Size), append(u.High, (values.Max-s.Zero)/s.Size)
		u.Reach = max(u.Reach, -u.Low[c], u.High[c])
	}
	return u
}

// Choose returns the units in which a new model trains.
func Choose(data model.Summary) *stored.Units {
	var d stored.Units
	travelled := 0.0 // by a channel in all trajectories, in standard deviations
	for c, values := range data.Channels {
		sd := values.SD()
		if values.Constant() {
			sd = cmp.Or(math.Abs(values.Mean), 1)
		}
		d.Channels = append(d.Channels, stored.Scale{Zero: values.Mean, Size: sd})
		travelled += data.Moves[c].Mean * float64(data.Moves[c].Count) / sd / float64(data.Shape.Width())
	}
	elapsed := data.Gaps.Mean * float64(data.Gaps.Count)
	d.Time = max(min(elapsed/travelled, data.Spans.Max), data.Gaps.Mean/2)
	return &d
}

// FarCode reports whether the mean of a standard normal code is far from those of the training.
func FarCode(mean []float64) bool {
	const far = 5
	return slices.ContainsFunc(mean, func(v float64) bool { return math.Abs(v) > far })
}
