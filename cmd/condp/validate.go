package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"condp/pipelines"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "validate DATA... --out DIR",
		Short:   "Leave environments out, and compare the model with naive forecasts",
		Example: "  condp validate reactors.csv --env reactor --time hours --given 4 --out checks/reactors",
	}
	cmd.Long = cmd.Short + ".\nEach is shown its first few points. A lone environment is validated on its later times.\n\n" + formats
	trial, f := pipelines.DefaultTrial(), cmd.Flags()
	f.IntVar(&trial.Folds, "folds", trial.Folds, "how many models to train, each without a share of the environments")
	given := f.Int("given", 0, "show each held-out trajectory this `number` of its times (default half, and at most 5; of a lone environment, two thirds)")
	f.StringVar(&trial.GivenUntil, "given-until", "", "show it the values up to this `time` or date instead")
	f.Float64Var(&trial.Level, "level", trial.Level, "the `probability` that the band is meant to hold")
	withTraining(cmd, func(ctx context.Context, data pipelines.Data, settings spec.Model, o pipelines.Options) (pipelines.Outcome, error) {
		if f.Changed("given") {
			trial.Given = given
		}
		return pipelines.Validate(ctx, data, settings, trial, o)
	})
	return cmd
}

// addValidation gives the errors by channel, and says what they mean.
func (s *sheet) addValidation(o pipelines.Outcome) {
	trial, j := o.Trial, o.Judgement
	s.add("%s\n", j.Trial)
	curve := "mean curve"
	if trial.Folds == 1 {
		curve = "mean"
	}
	s.add("channel\tpoints\tfailed\tRMSE\tlast value\t%s\t%.4g%% coverage\tband width", curve, 100*trial.Level)
	for _, r := range o.Validation {
		s.add("%s\t%d\t%d\t%s\t%s\t%s\t%s\t%s", r.Channel, r.Points, r.Failed,
			orDash("%.4g", r.RMSE), orDash("%.4g", r.LastValueRMSE), orDash("%.4g", r.MeanCurveRMSE), orDash("%.2f", r.Coverage), orDash("%.4g", r.BandWidth))
	}
	s.add("")
	for _, line := range j.Channels {
		s.add("%s", line)
	}
	s.add("\n%s\n", j.Conclusion)
}

// failures returns an error if some forecast of a validation failed.
func failures(rows []table.Validation) error {
	var failed, points int64
	for _, r := range rows {
		failed, points = failed+r.Failed, points+r.Points
	}
	if failed == 0 {
		return nil
	}
	return incomplete{fmt.Errorf("%d of %d forecasts failed: they diverged, or had no value to start from", failed, points)}
}
