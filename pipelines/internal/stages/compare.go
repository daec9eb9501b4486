package stages

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/internal/work"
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
// beside its forecast and the naive ones, and write those rows and the tables of errors.
func (v Validation) Compare(parts work.Span) []Stage {
	return []Stage{
		pass("Average", &averageFn{v}, work.Span{To: v.Folds}, v.naive),
		pass("Compare", &compareFn{v}, parts, v.comparisons),
		pass("Judge", &judgeFn{v}, single, v.judged),
	}
}

func (v Validation) naive(fold int) string { return string(v.table(fold, "rivals.gob")) }

func (v Validation) comparisons(part int) string {
	return string(scratch(v.Run, "_compared", fmt.Sprintf("%05d.gob", part)))
}

func (v Validation) judged(int) string { return v.Run.Paths().Validation.PartOf(v.Keys.ID, 0) }

// averageFn finds the mean curves and the seasons of each fold's training trajectories.
type averageFn struct{ Validation Validation }

func (f *averageFn) ProcessElement(ctx context.Context, folds work.Batch) (work.Batch, error) {
	return folds, folds.EachMissing(ctx, f.Validation.naive, f.Validation.average)
}

func (v Validation) average(ctx context.Context, fold int) error {
	naive := assess.Naive{Calendar: v.Calendar, Step: v.Gap, Lone: v.Folds == 1, Backtest: v.Horizon > 0}
	naive, err := assess.NewNaive(naive, predict.Shape(v.Data.Layout), func(visit func(model.Trajectory)) error {
		for part := range v.First {
			trajectories, err := v.Training(fold).Trajectories(ctx, part)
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

func (f *compareFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	return parts, parts.EachMissing(ctx, f.Validation.comparisons, f.Validation.compare)
}

func (v Validation) compare(ctx context.Context, part int) error {
	var rows []table.HeldOut
	points := make([][]assess.Point, len(v.Data.Layout.Channels))
	err := v.eachFold(ctx, part, func(fold int, d division) error {
		return v.eachWithheld(ctx, part, fold, d, func(row table.HeldOut, channel int, p assess.Point) {
			rows, points[channel] = append(rows, row), append(points[channel], p)
		})
	})
	if err != nil {
		return err
	}
	// The report needs an environment's rows together, and in a backtest each fold has some.
	rows = slices.Concat(lo.PartitionBy(rows, func(row table.HeldOut) string { return row.Env })...)
	if err := table.Write(ctx, v.Run.Paths().Forecasts.PartOf(v.Keys.ID, part), rows); err != nil {
		return err
	}
	return writeNote(ctx, v.comparisons(part), lo.Map(points, func(channel []assess.Point, _ int) assess.Comparison { return assess.Compare(channel) }))
}

// eachWithheld passes on each value that a fold withheld of a part, with its forecasts.
func (v Validation) eachWithheld(ctx context.Context, part, fold int, d division, visit func(row table.HeldOut, channel int, p assess.Point)) error {
	if len(d.whole) == 0 {
		return nil
	}
	var answers []predict.Answer
	for a, err := range v.Forecasting(fold).Answers.Read(ctx, part) {
		if err != nil {
			return err
		}
		answers = append(answers, a)
	}
	naive, err := readNote[assess.Naive](ctx, v.naive(fold))
	if err != nil {
		return err
	}
	keys, layout := v.Fitted(fold).Keys, v.Data.Layout
	for k, t := range d.whole {
		if k >= len(answers) || answers[k].Env != t.Env || answers[k].Traj != t.Name {
			return store.Damaged(v.Forecasting(fold).Answers.Path(part), errors.New("it answers other trajectories"))
		}
		forecasts := slices.Collect(output.Rows(answers[k].Forecast, layout.Channels, layout.Grid))
		for i, p := range naive.Withheld(model.Trajectory(t), model.Trajectory(d.contexts[k])) {
			time, j := t.Times[i/layout.Width()], i%layout.Width()
			asked, _ := slices.BinarySearch(answers[k].Times, time)
			row := table.HeldOut{Cell: keys, Row: forecasts[asked*layout.Width()+j], Value: censor.Plain(p.Truth), LastValue: p.LastValue, MeanCurve: p.MeanCurve}
			row.Below, row.Above = censor.Cells(p.Truth)
			p.Mean, p.Lower, p.Upper = lo.FromPtrOr(row.Mean, math.NaN()), lo.FromPtrOr(row.Lower, math.NaN()), lo.FromPtrOr(row.Upper, math.NaN())
			if naive.Seasons[j] > 0 {
				row.Seasonal = &p.Seasonal
			}
			if v.Horizon > 0 {
				p.Fold, p.Step = fold, v.stepOf(time-d.zeros[k], fold)
				row.Step = new(int64(p.Step))
			}
			visit(row, j/layout.Grid.Points(), p)
		}
	}
	return nil
}

// judgeFn sums the comparisons in the order of the parts.
type judgeFn struct{ Validation Validation }

func (f *judgeFn) ProcessElement(ctx context.Context, one work.Batch) (work.Batch, error) {
	return one, one.EachMissing(ctx, f.Validation.judged, f.Validation.judge)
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
	periods := make([][]float64, v.Folds) // of each fold's seasons
	for fold := range periods {
		naive, err := readNote[assess.Naive](ctx, v.naive(fold))
		if err != nil {
			return err
		}
		periods[fold] = naive.Periods
	}
	var rows []table.Validation
	var leads []table.Backtest
	var findings []assess.Finding
	for c, channel := range v.Data.Layout.Channels {
		r := assess.Validate(channel, v.Level, comparisons[c]...)
		findings = append(findings, r.Findings...)
		row := table.Validation{
			Cell: v.Keys, Channel: channel, Environments: r.Environments, Points: r.Points, Failed: r.Failed, Wins: r.Wins,
			RMSE: table.Finite(r.RMSE), LastValueRMSE: table.Finite(r.LastValueRMSE), MeanCurveRMSE: table.Finite(r.MeanCurveRMSE),
			Level: r.Level, Coverage: table.Finite(r.Coverage), BandWidth: table.Finite(r.BandWidth), Verdict: r.Verdict,
			MASE: table.Finite(r.MASE), Rival: &r.Rival, Ratio: table.Finite(r.Ratio), Censored: &r.Censored,
		}
		for _, own := range periods {
			if own[c] > 0 {
				row.Season, row.SeasonalRMSE = &own[c], table.Finite(r.SeasonalRMSE)
			}
		}
		rows = append(rows, row)
		for _, l := range r.Leads {
			lead := v.backtestRow(l.Fold)
			lead.Step, lead.Channel, lead.Points = int64(l.Step), channel, l.Points-l.Failed
			lead.RMSE, lead.LastValueRMSE, lead.MASE, lead.Coverage = table.Finite(l.RMSE), table.Finite(l.LastValueRMSE), table.Finite(l.MASE), table.Finite(l.Coverage)
			if periods[l.Fold][c] > 0 {
				lead.SeasonalRMSE = table.Finite(l.SeasonalRMSE)
			}
			leads = append(leads, lead)
		}
	}
	if err := work.WriteAny(ctx, v.Run.Paths().Backtest.PartOf(v.Keys.ID, 0), leads); err != nil {
		return err
	}
	if err := table.Write(ctx, v.Run.Paths().Diagnostics.PartOf(v.Keys.ID, 0), diagnostics(v.Keys, findings)); err != nil {
		return err
	}
	return table.Write(ctx, v.judged(0), rows)
}
