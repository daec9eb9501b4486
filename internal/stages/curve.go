package stages

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/schemas/dataset"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&averageCurvesFn{}) }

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

// curveOf joins the measurements of value j of a trajectory's states, with replicates averaged.
func (v Validation) curveOf(t dataset.Trajectory, j int) curve {
	var c curve
	replicates := 0.0
	for i, time := range t.Times {
		value := t.Values[i*v.Data.Layout.Width()+j]
		if math.IsNaN(value) {
			continue
		}
		if n := len(c.Times); n == 0 || c.Times[n-1] != v.aligned(t, time) {
			c.Times, c.Values, replicates = append(c.Times, v.aligned(t, time)), append(c.Values, 0), 0
		}
		replicates++
		c.Values[len(c.Values)-1] += (value - c.Values[len(c.Values)-1]) / replicates
	}
	return c
}

// aligned returns a time of t on the axis that trajectories share.
func (v Validation) aligned(t dataset.Trajectory, time float64) float64 {
	if v.Dated {
		return time - t.Start
	}
	return time
}

// AverageCurves takes a PCollection<Batch> of the folds' numbers, and writes the
// mean curve of each one's training trajectories.
func AverageCurves(s beam.Scope, v Validation, folds beam.PCollection) {
	beam.ParDo0(s.Scope("AverageCurves"), &averageCurvesFn{v}, folds)
}

// Curves returns the path of a fold's mean curve for each value of the state.
func (v Validation) Curves(fold int) string { return v.table(fold, "curves").Part(0) }

type averageCurvesFn struct{ Validation Validation }

func (f *averageCurvesFn) ProcessElement(ctx context.Context, folds Batch) error {
	return folds.eachMissing(ctx, f.Validation.Curves, f.Validation.average)
}

func (v Validation) average(ctx context.Context, fold int) error {
	knots, err := v.knots(ctx, fold)
	if err != nil {
		return err
	}
	means, counts := make([]curve, v.Data.Layout.Width()), make([]float64, v.Data.Layout.Width())
	for j := range means {
		means[j] = curve{knots, make([]float64, len(knots))}
	}
	add := func(j int, at func(float64) float64) {
		counts[j]++
		for k, time := range knots {
			means[j].Values[k] += (at(time) - means[j].Values[k]) / counts[j]
		}
	}
	err = v.eachTraining(ctx, fold, func(t dataset.Trajectory) {
		for j := range means {
			if c := v.curveOf(t, j); v.Folds == 1 {
				for _, value := range c.Values {
					add(j, func(float64) float64 { return value })
				}
			} else if len(c.Times) > 0 {
				add(j, c.at)
			}
		}
	})
	if err != nil {
		return err
	}
	return table.Write(ctx, v.Curves(fold), means)
}

// knots returns the times at which a fold's mean curve is kept. A lone
// environment has no curve for its later times, so its mean is one number.
func (v Validation) knots(ctx context.Context, fold int) ([]float64, error) {
	if v.Folds == 1 {
		return []float64{0}, nil
	}
	most := min(max(maxCurveValues/v.Data.Layout.Width(), minKnots), maxKnots)
	kept, halvings := map[float64]bool{}, 0
	first, last := math.Inf(1), math.Inf(-1)
	dropped := func(time float64, _ bool) bool {
		const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
		bits := math.Float64bits(time)
		return halvings > 0 && (bits^bits>>32)*odd>>(64-halvings) != 0
	}
	err := v.eachTraining(ctx, fold, func(t dataset.Trajectory) {
		for _, time := range t.Times {
			time = v.aligned(t, time)
			if first, last = min(first, time), max(last, time); !dropped(time, true) {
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

func (v Validation) eachTraining(ctx context.Context, fold int, visit func(dataset.Trajectory)) error {
	for part := range v.First {
		trajectories, err := v.Training(fold).trajectories(ctx, part)
		if err != nil {
			return err
		}
		for _, t := range trajectories {
			visit(t)
		}
	}
	return nil
}
