package stages

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/dataset"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/model"
	"condp/model/assess"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&averageFn{})
	beam.RegisterDoFn(&compareFn{})
	beam.RegisterDoFn(&judgeFn{})
}

// Compare returns the stages that follow the folds' forecasts. They set each withheld value
// beside its forecast and the two naive ones, and write those rows and the validation table.
func (v Validation) Compare(parts Span) []Stage {
	return []Stage{
		pass("Average", &averageFn{v}, Span{To: v.Folds}, v.naive),
		pass("Compare", &compareFn{v}, parts, v.comparisons),
		pass("Judge", &judgeFn{v}, single, v.judged),
	}
}

func (v Validation) naive(fold int) string { return string(v.table(fold, "naive.gob")) }

func (v Validation) comparisons(part int) string {
	return string(scratch(v.Run, "_comparisons", fmt.Sprintf("%05d.gob", part)))
}

func (v Validation) judged(int) string { return v.Run.Paths().Validation.PartOf(v.Keys.ID, 0) }

// averageFn finds the mean curves of each fold's training trajectories.
type averageFn struct{ Validation Validation }

func (f *averageFn) ProcessElement(ctx context.Context, folds Batch) (Batch, error) {
	return folds, folds.eachMissing(ctx, f.Validation.naive, f.Validation.average)
}

func (v Validation) average(ctx context.Context, fold int) error {
	naive, err := assess.NewNaive(v.Data.Layout.Width(), v.Dated, v.Folds == 1, func(visit func(model.Trajectory)) error {
		for part := range v.First {
			trajectories, err := v.Training(fold).trajectories(ctx, part)
			if err != nil {
				return err
			}
			for _, t := range trajectories {
				visit(model.Trajectory(t))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return writeNote(ctx, v.naive(fold), naive)
}

type compareFn struct{ Validation Validation }

func (f *compareFn) ProcessElement(ctx context.Context, parts Batch) (Batch, error) {
	return parts, parts.eachMissing(ctx, f.Validation.comparisons, f.Validation.compare)
}

func (v Validation) compare(ctx context.Context, part int) error {
	envs, err := v.Data.Environments(ctx, part)
	if err != nil {
		return err
	}
	layout := v.Data.Layout
	var rows []table.HeldOut
	points := make([][]assess.Point, len(layout.Channels))
	for fold := range v.Folds {
		trajectories := lo.FlatMap(v.heldOut(part, len(envs), fold), func(i, _ int) []dataset.Trajectory { return envs[i] })
		if len(trajectories) == 0 {
			continue
		}
		var answers []predict.Answer
		for a, err := range v.Forecasting(fold).Read(ctx, part) {
			if err != nil {
				return err
			}
			answers = append(answers, a)
		}
		naive, err := readNote[assess.Naive](ctx, v.naive(fold))
		if err != nil {
			return err
		}
		keys := v.Cell(fold).Keys
		for k, t := range trajectories {
			if k >= len(answers) || answers[k].Env != t.Env || answers[k].Traj != t.Name {
				return store.Damaged(v.Forecasting(fold).Answers(part), errors.New("it answers other trajectories"))
			}
			forecasts := slices.Collect(output.Rows(answers[k].Forecast, layout.Channels, layout.Grid))
			for i, p := range naive.Withheld(model.Trajectory(t), model.Trajectory(v.Shown(t))) {
				asked, _ := slices.BinarySearch(answers[k].Times, t.Times[i/layout.Width()])
				row, c := forecasts[asked*layout.Width()+i%layout.Width()], i%layout.Width()/layout.Grid.Points()
				p.Mean, p.Lower, p.Upper = lo.FromPtrOr(row.Mean, math.NaN()), lo.FromPtrOr(row.Lower, math.NaN()), lo.FromPtrOr(row.Upper, math.NaN())
				points[c] = append(points[c], p)
				rows = append(rows, table.HeldOut{Cell: keys, Row: row, Value: p.Truth, LastValue: p.LastValue, MeanCurve: p.MeanCurve})
			}
		}
	}
	if err := table.Write(ctx, v.Run.Paths().Forecasts.PartOf(v.Keys.ID, part), rows); err != nil {
		return err
	}
	return writeNote(ctx, v.comparisons(part), lo.Map(points, func(channel []assess.Point, _ int) assess.Comparison { return assess.Compare(channel) }))
}

// judgeFn sums the comparisons in the order of the parts.
type judgeFn struct{ Validation Validation }

func (f *judgeFn) ProcessElement(ctx context.Context, one Batch) (Batch, error) {
	return one, one.eachMissing(ctx, f.Validation.judged, f.Validation.judge)
}

func (v Validation) judge(ctx context.Context, _ int) error {
	comparisons := make([][]assess.Comparison, len(v.Data.Layout.Channels))
	for part := range v.First {
		more, err := readNote[[]assess.Comparison](ctx, v.comparisons(part))
		if err != nil {
			return err
		}
		for c := range more {
			comparisons[c] = append(comparisons[c], more[c])
		}
	}
	var rows []table.Validation
	var findings []assess.Finding
	for c, channel := range v.Data.Layout.Channels {
		r := assess.Validate(channel, v.Level, comparisons[c]...)
		findings = append(findings, r.Findings...)
		rows = append(rows, table.Validation{
			Cell: v.Keys, Channel: channel, Environments: r.Environments, Points: r.Points, Failed: r.Failed, Wins: r.Wins,
			RMSE: table.Finite(r.RMSE), LastValueRMSE: table.Finite(r.LastValueRMSE), MeanCurveRMSE: table.Finite(r.MeanCurveRMSE),
			Level: r.Level, Coverage: table.Finite(r.Coverage), BandWidth: table.Finite(r.BandWidth), Verdict: r.Verdict,
		})
	}
	if err := table.Write(ctx, v.Run.Paths().Diagnostics.PartOf(v.Keys.ID, 0), diagnostics(v.Keys, findings)); err != nil {
		return err
	}
	return table.Write(ctx, v.judged(0), rows)
}
