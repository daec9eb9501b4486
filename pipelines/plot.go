package pipelines

import (
	"context"

	"condp/internal/output"
	"condp/internal/predict"
	"condp/pipelines/internal/report"
)

// plotFirst draws the first trajectory with the curve of its forecast, unless file is empty.
func plotFirst(ctx context.Context, file string, in *intake, q predict.Question, curve output.Forecast) error {
	if file == "" {
		return nil
	}
	envs, err := in.staged().Environments(ctx, 0)
	if err != nil {
		return err
	}
	return report.Plot{Forecast: curve, Measured: envs[0][0], GivenUntil: q.GivenUntil, Level: q.Level, Layout: in.layout, Mapping: in.mapping}.Write(ctx, file)
}
