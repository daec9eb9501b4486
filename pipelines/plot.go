package pipelines

import (
	"context"
	"errors"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/pipelines/internal/report"
	"condp/schemas/dataset"
	"condp/schemas/input"
	"condp/schemas/table"
)

// plotFirst draws the first trajectory that has been answered, unless file is empty.
func plotFirst(ctx context.Context, file string, f stages.Forecasting, calendar input.Calendar) error {
	if file == "" {
		return nil
	}
	measured, err := table.Read[dataset.Trajectory](ctx, f.Data.Table.Part(0))
	if err != nil {
		return err
	}
	for first, err := range f.Read(ctx, 0) {
		if err != nil {
			return err
		}
		return report.Plot{
			Forecast: first.Curve, Measured: measured[0], GivenUntil: f.Question.GivenUntil,
			Level: f.Question.Level, Layout: f.Data.Layout, Calendar: calendar,
		}.Write(ctx, file)
	}
	return store.Damaged(f.Answers(0), errors.New("it has no trajectory"))
}
