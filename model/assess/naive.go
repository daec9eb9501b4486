package assess

import (
	"iter"
	"maps"
	"math"
	"slices"

	"condp/model"
)

// The mean curve is exact up to maxKnots distinct times, and beyond that is kept at
// a sample of them. A field gets fewer, so that it has about maxCurveValues.
const (
	maxKnots       = 2048
	minKnots       = 32
	maxCurveValues = 1 << 20
)

// A curve is one value of the state over time: linear between its knots, and level beyond them.
type curve struct{ Times, Values []float64 }

func (c curve) at(time float64) float64 {
	i, found := slices.BinarySearch(c.Times, time)
	if found || i == 0 || i == len(c.Times) {
		return c.Values[min(i, len(c.Times)-1)]
	}
	share := (time - c.Times[i-1]) / (c.Times[i] - c.Times[i-1])
	return c.Values[i-1] + share*(c.Values[i]-c.Values[i-1])
}

// Naive makes the two forecasts that need no model: a trajectory's last value, and the mean curve of others. It can pass through encoding/gob.
type Naive struct {
	Dated bool    // the times are dates, so trajectories are compared from their starts
	Means []curve // of each value of the state
}

// NewNaive averages the training trajectories, whose states have width values. Each passes them to visit, and may be called twice.
// A lone environment has no curve for its later times, so its mean is one number.
func NewNaive(width int, dated, lone bool, each func(visit func(model.Trajectory)) error) (n Naive, err error) {
	n = Naive{Dated: dated, Means: make([]curve, width)}
	knots, counts := []float64{0}, make([]float64, width)
	if !lone {
		if knots, err = n.knots(each); err != nil {
			return n, err
		}
	}
	for j := range n.Means {
		n.Means[j] = curve{knots, make([]float64, len(knots))}
	}
	add := func(j int, at func(float64) float64) {
		counts[j]++
		for k, time := range knots {
			n.Means[j].Values[k] += (at(time) - n.Means[j].Values[k]) / counts[j]
		}
	}
	return n, each(func(t model.Trajectory) {
		for j := range width {
			if c := n.curveOf(t, j); lone {
				for _, value := range c.Values {
					add(j, func(float64) float64 { return value })
				}
			} else if len(c.Times) > 0 {
				add(j, c.at)
			}
		}
	})
}

// knots returns the times at which the mean curves are kept.
func (n Naive) knots(each func(visit func(model.Trajectory)) error) ([]float64, error) {
	most := min(max(maxCurveValues/len(n.Means), minKnots), maxKnots)
	kept, halvings := map[float64]bool{}, 0
	first, last := math.Inf(1), math.Inf(-1)
	dropped := func(time float64, _ bool) bool {
		const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
		bits := math.Float64bits(time)
		return halvings > 0 && (bits^bits>>32)*odd>>(64-halvings) != 0
	}
	err := each(func(t model.Trajectory) {
		for _, time := range t.Times {
			time = n.aligned(t, time)
			first, last = min(first, time), max(last, time)
			if !dropped(time, true) {
				kept[time] = true
			}
			for len(kept) > most {
				halvings++
				maps.DeleteFunc(kept, dropped)
			}
		}
	})
	kept[first], kept[last] = true, true
	return slices.Sorted(maps.Keys(kept)), err
}

// curveOf joins the measurements of value j of a trajectory's states, with replicates averaged.
func (n Naive) curveOf(t model.Trajectory, j int) (c curve) {
	replicates := 0.0
	for i, time := range t.Times {
		value := t.At(i)[j]
		if math.IsNaN(value) {
			continue
		}
		if time = n.aligned(t, time); len(c.Times) == 0 || c.Times[len(c.Times)-1] != time {
			c.Times, c.Values, replicates = append(c.Times, time), append(c.Values, 0), 0
		}
		replicates++
		c.Values[len(c.Values)-1] += (value - c.Values[len(c.Values)-1]) / replicates
	}
	return c
}

// aligned returns a time of t on the axis that trajectories share.
func (n Naive) aligned(t model.Trajectory, time float64) float64 {
	if n.Dated {
		return time - t.Start
	}
	return time
}

// Withheld yields the place of each value of t that is missing from shown, and a point that has it and both naive forecasts.
// Where nothing of its kind was shown, the mean curve stands in for the last value.
func (n Naive) Withheld(t, shown model.Trajectory) iter.Seq2[int, Point] {
	return func(yield func(int, Point) bool) {
		past := make([]curve, len(n.Means))
		for j := range past {
			past[j] = n.curveOf(shown, j)
		}
		for i, value := range t.Values {
			if math.IsNaN(value) || !math.IsNaN(shown.Values[i]) {
				continue
			}
			time, j := t.Times[i/len(past)], i%len(past)
			mean := n.Means[j].at(n.aligned(t, time))
			p := Point{Env: t.Env, Truth: value, LastValue: mean, MeanCurve: mean}
			if len(past[j].Times) > 0 {
				p.LastValue = past[j].at(math.Inf(1))
			}
			if !yield(i, p) {
				return
			}
		}
	}
}
