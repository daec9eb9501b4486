package report

import (
	"context"
	"math"
	"strconv"
	"strings"

	"condp/internal/dataset"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/model/assess"
	"condp/pipelines/internal/stages"
)

// measuredEvidence reads a validation's forecasts, or else the hindcasts.
func (r Run) measuredEvidence(ctx context.Context) (evidence, error) {
	m, source, level := r.Manifest.Mapping, r.Folder.Paths().Hindcasts, predict.DefaultLevel
	e := evidence{layout: dataset.Layout{Channels: m.States, Grid: m.Grid}, measure: "error ÷ standard deviation"}
	if v := r.Manifest.Validation; v != nil {
		source, level = r.Folder.Paths().Forecasts, v.Level
	}
	paths, err := source.Parts(ctx)
	if err != nil {
		return e, err
	}
	seasonal := false
	pathOf := map[string]string{} // by environment
	e.review, err = assess.Review(m.States, level, func(visit func(assess.Point)) error {
		for _, path := range paths {
			points, err := readPoints(ctx, path)
			if err != nil {
				return err
			}
			for i, p := range points {
				if i == 0 || p.Env != points[i-1].Env {
					pathOf[p.Env] = path
				}
				seasonal = seasonal || isNumber(p.Seasonal)
				if !isNumber(p.Seasonal) { // in this channel or fold
					p.Seasonal = p.LastValue
				}
				visit(p.Point)
			}
		}
		return nil
	})
	if err != nil {
		return e, err
	}
	if !seasonal {
		e.review.Seasonal = nil
	}
	for c, name := range m.States {
		e.curves = append(e.curves, calibration{name, e.review.Held[c]})
	}
	naive := []ranking{{name: "last value", outcomes: e.review.LastValue}, {name: meanName(r.Manifest.Validation), outcomes: e.review.MeanCurve}, {name: seasonalName, outcomes: e.review.Seasonal}}
	e.rankings = append([]ranking{{name: r.Cell.Keys.Model, outcomes: e.review.Model}}, where(naive, func(r ranking) bool { return r.outcomes != nil })...)
	e.values = e.review.Values
	for _, c := range choose(e.own(), func(string) bool { return true }) {
		points, err := readPoints(ctx, pathOf[c.env])
		points = c.trajectoryOf(points)
		if err == nil && r.Manifest.Validation != nil {
			points, err = r.withShown(ctx, e.layout, points, pathOf[c.env])
		}
		if err != nil {
			return e, err
		}
		e.examples = append(e.examples, example{c.role, points})
	}
	return e, nil
}

// withShown adds to a validation's forecast the measurements that it was given. They are in
// the part of the measurements with the same number as the forecast's.
func (r Run) withShown(ctx context.Context, layout dataset.Layout, points []point, path string) ([]point, error) {
	part, err := strconv.Atoi(strings.TrimSuffix(path[strings.LastIndex(path, "-")+1:], ".parquet"))
	if err != nil || len(points) == 0 || layout.Grid.IsField() {
		return points, err
	}
	trajectories, err := dataset.ReadMeasurements(ctx, r.Folder.Paths().Measurements.Part(part))
	shown := stages.Validation{Validation: *r.Manifest.Validation}.Shown(find(trajectories, points[0]))
	points = withMeasured(points, layout, shown, math.Inf(1))
	if r.Manifest.Validation.Horizon > 0 {
		const fewestTimes = 36 // which a narrow panel shows apart
		points = withRecentPast(points, fewestTimes)
	}
	return points, store.UnlessAbsent(err)
}
