package pipelines

import (
	"context"

	"condp/internal/output"
	"condp/pipelines/internal/report"
	"condp/pipelines/internal/stages"
)

// plotFirst draws the first trajectory with the curve of its forecast, and those of any other scenarios, unless file is empty.
func plotFirst(ctx context.Context, file string, in *intake, f stages.Forecasting, derived []string, curves []output.Forecast) error {
	if file == "" {
		return nil
	}
	measured, err := measuredOf(ctx, in, f, curves[0])
	if err != nil {
		return err
	}
	return report.Plot{Forecasts: curves, Derived: derived, Measured: measured, GivenUntil: f.Question.GivenUntil, Level: f.Question.Level, Layout: in.layout, Mapping: in.mapping}.Write(ctx, file)
}
