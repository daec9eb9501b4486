package report

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"condp/internal/predict"
	"condp/internal/stages"
	"condp/schemas/dataset"
	"condp/schemas/table"
)

// A tally sums up the forecasts of one environment.
type tally struct {
	outcome
	covered float64
	// For each channel: the squared errors of the model and the two naive forecasts.
	model, lastValue, meanCurve []float64
}

// measuredEvidence reads a validation's forecasts, or else the hindcasts. Channels may have any
// units, so errors are shares of their standard deviations.
func (r Run) measuredEvidence(ctx context.Context) (evidence, error) {
	m, source := r.Manifest.Mapping, r.Folder.Paths().Hindcasts
	e := evidence{layout: dataset.Layout{Channels: m.States, Grid: m.Grid}, measure: "error ÷ standard deviation", level: predict.DefaultLevel}
	if v := r.Manifest.Validation; v != nil {
		source, e.level = r.Folder.Paths().Forecasts, v.Level
	}
	paths, err := source.Parts(ctx)
	if err != nil {
		return e, err
	}
	for _, name := range m.States {
		e.calibrations = append(e.calibrations, newCalibration(name, e.level))
	}
	var tallies []*tally
	truths := make([]moments, len(m.States))
	for part, path := range paths {
		points, err := readPoints(ctx, path)
		if err != nil {
			return e, err
		}
		tallies = append(tallies, e.tally(points, part, truths)...)
	}
	e.rank(r.Cell.Keys.Model, tallies, truths)
	for _, c := range choose(e.own()) {
		points, err := readPoints(ctx, paths[c.part])
		if points = c.trajectoryOf(points); err == nil && r.Manifest.Validation != nil {
			points, err = r.withShown(ctx, e.layout, points, paths[c.part])
		}
		if err != nil {
			return e, err
		}
		e.examples = append(e.examples, example{c.role, points})
	}
	return e, nil
}

// tally sums up each environment of a part, and adds its points to the calibrations and to truths.
func (e *evidence) tally(points []point, part int, truths []moments) (tallies []*tally) {
	var t *tally
	for _, p := range points {
		c := slices.Index(e.layout.Channels, p.channel)
		if c < 0 || math.IsNaN(p.truth) {
			continue
		}
		if truths[c].add(p.truth); p.given {
			continue
		}
		if t == nil || t.env != p.env {
			sums := func() []float64 { return make([]float64, len(truths)) }
			t = &tally{outcome{env: p.env, part: part}, 0, sums(), sums(), sums()}
			tallies = append(tallies, t)
		}
		if t.points++; math.IsNaN(p.mean + p.lower + p.upper) {
			t.failed++
			continue
		}
		t.model[c] += square(p.mean - p.truth)
		t.lastValue[c] += square(p.lastValue - p.truth)
		t.meanCurve[c] += square(p.meanCurve - p.truth)
		if e.calibrations[c].add(p); p.lower <= p.truth && p.truth <= p.upper {
			t.covered++
		}
	}
	return tallies
}

func (e *evidence) rank(model string, tallies []*tally, truths []moments) {
	// scaled returns the mean of an environment's squared errors, each over its channel's variance.
	scaled := func(t *tally, sums []float64) (total float64) {
		for c, sum := range sums {
			if truths[c].n > 0 {
				total += sum / cmp.Or(truths[c].variance(), square(truths[c].mean), 1)
			}
		}
		return total / float64(t.points-t.failed)
	}
	add := func(name string, squares func(*tally) []float64) {
		outcomes := pluck(tallies, func(t *tally) outcome {
			o := t.outcome
			o.error, o.coverage = math.Sqrt(scaled(t, squares(t))), t.covered/float64(t.points-t.failed)
			return o
		})
		if slices.SortFunc(outcomes, worse); name == model || slices.ContainsFunc(outcomes, func(o outcome) bool { return !math.IsNaN(o.error) }) {
			e.rankings = append(e.rankings, ranking{name: name, outcomes: outcomes})
		}
	}
	add(model, func(t *tally) []float64 { return t.model })
	add("last value", func(t *tally) []float64 { return t.lastValue })
	add("mean curve", func(t *tally) []float64 { return t.meanCurve })
	e.relative = math.Sqrt(pooled(pluck(e.own(), func(o outcome) outcome { o.error = square(o.error); return o })).error)
}

// withShown adds to a validation's forecast the measurements that it was given. They are in
// the part of the measurements with the same number as the forecast's.
func (r Run) withShown(ctx context.Context, layout dataset.Layout, points []point, path string) ([]point, error) {
	part, err := strconv.Atoi(strings.TrimSuffix(path[strings.LastIndex(path, "-")+1:], ".parquet"))
	if err != nil || len(points) == 0 || layout.Grid.IsField() {
		return points, err
	}
	trajectories, err := table.Read[dataset.Trajectory](ctx, r.Folder.Paths().Measurements.Part(part))
	shown := stages.Validation{Validation: *r.Manifest.Validation}.Shown(find(trajectories, points[0]))
	return withMeasured(points, layout, shown, math.Inf(1)), unlessAbsent(err)
}
