package pipelines

import (
	"context"
	"errors"

	"condp/pipelines/internal/report"
	"condp/schemas/dataset"
	"condp/schemas/input"
	"condp/schemas/store"
	"condp/schemas/table"
	"condp/transforms"
)

// plotFirst draws the first trajectory that has been answered, unless file is empty.
func plotFirst(ctx context.Context, file string, f transforms.Forecasting, calendar input.Calendar) error {
	if file == "" {
		return nil
	}
	answers, err := table.Read[transforms.Answer](ctx, f.Out.Part(0))
	if err != nil {
		return err
	}
	measured, err := table.Read[dataset.Trajectory](ctx, f.Data.Table.Part(0))
	if err != nil {
		return err
	}
	if len(answers) == 0 || len(measured) == 0 {
		return store.Damaged(f.Out.Part(0), errors.New("it has no trajectory"))
	}
	forecast := answers[0].Forecast
	if f.Question.Curve {
		forecast = answers[0].Curve
	}
	return report.Plot{
		Forecast: forecast, Measured: measured[0], GivenUntil: f.Question.GivenUntil,
		Level: f.Question.Level, Layout: f.Data.Layout, Calendar: calendar,
	}.Write(ctx, file)
}
