package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"condp/pipelines"
	"condp/schemas/fault"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "validate DATA... --out DIR",
		Short:   "Leave out environments or later times, and compare the model with naive forecasts",
		Example: "  condp validate reactors.csv --env reactor --time hours --given 4 --out checks/reactors\n  condp validate meters.csv --horizon 7 --origins 4 --out checks/meters",
	}
	cmd.Long = cmd.Short + ".\nAn environment that is left out is shown its first few points. A lone one is validated on its later times.\n" +
		"With --horizon it is a backtest: a model is fitted to all the data up to each origin, and forecasts on from there.\n\n" + formats
	trial, f := pipelines.DefaultTrial(), cmd.Flags()
	f.IntVar(&trial.Folds, "folds", trial.Folds, "how many models to train, each without a share of the environments")
	given := f.Int("given", 0, "show each held-out trajectory this `number` of its times (default half, and at most 5; of a lone environment, two thirds)")
	f.StringVar(&trial.GivenUntil, "given-until", "", "show it the values up to this `time` or date instead")
	f.IntVar(&trial.Horizon, "horizon", 0, "backtest instead: forecast this `number` of steps from each origin")
	f.IntVar(&trial.Origins, "origins", 0, "the `number` of origins, a horizon apart and ending with the data (default 1)")
	f.Float64Var(&trial.Step, "step", 0, "the `interval` of a step (default the data's own, by the calendar)")
	f.BoolVar(&trial.Planned, "planned", false, "give a backtest's forecasts the doses and inputs of their horizons, as if those had been known")
	f.Float64Var(&trial.Level, "level", trial.Level, "the `probability` that the band is meant to hold")
	withTraining(cmd, func(ctx context.Context, data pipelines.Data, settings spec.Model, o pipelines.Options) (pipelines.Outcome, error) {
		if f.Changed("given") {
			trial.Given = given
		}
		switch {
		case f.Changed("horizon") && trial.Horizon == 0, f.Changed("origins") && trial.Origins == 0:
			return pipelines.Outcome{}, fault.Inputf("--horizon and --origins must be 1 or more")
		case f.Changed("horizon") && f.Changed("folds"):
			return pipelines.Outcome{}, fault.Inputf("--horizon leaves no environment out, so it has no --folds\nSay how many models to train with --origins.")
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
	if trial.Folds == 1 || trial.Horizon > 0 {
		curve = "mean"
	}
	seasonal := slices.ContainsFunc(o.Validation, func(r table.Validation) bool { return r.Season != nil })
	errors := func(rmse ...*float64) []string { // of which the last is the seasonal naive forecast's
		return lo.Map(rmse[:len(rmse)-lo.Ternary(seasonal, 0, 1)], func(v *float64, _ int) string { return orDash("%.4g", v) })
	}
	season, coverage := lo.Ternary(seasonal, []string{"seasonal naive"}, nil), fmt.Sprintf("%.4g%% coverage", 100*trial.Level)
	if len(o.Backtest) > 0 {
		s.addRow("channel", slices.Concat([]string{"step", "points", "RMSE", "last value"}, season, []string{"MASE", coverage}))
		for _, r := range someSteps(o.Backtest) {
			counts, shares := []string{fmt.Sprint(r.Step), fmt.Sprint(r.Points)}, []string{orDash("%.3f", r.MASE), orDash("%.2f", r.Coverage)}
			s.addRow(r.Channel, slices.Concat(counts, errors(r.RMSE, r.LastValueRMSE, r.SeasonalRMSE), shares))
		}
		s.add("")
	}
	s.addRow("channel", slices.Concat([]string{"points", "failed", "RMSE", "last value", curve}, season, []string{coverage, "band width"}))
	for _, r := range o.Validation {
		counts, bands := []string{fmt.Sprint(r.Points), fmt.Sprint(r.Failed)}, []string{orDash("%.2f", r.Coverage), orDash("%.4g", r.BandWidth)}
		s.addRow(r.Channel, slices.Concat(counts, errors(r.RMSE, r.LastValueRMSE, r.MeanCurveRMSE, r.SeasonalRMSE), bands))
	}
	s.add("")
	for _, line := range j.Channels {
		s.add("%s", line)
	}
	s.add("\n%s\n", j.Conclusion)
}

// someSteps returns as many of each channel's rows as fit a screen, spread evenly from its first to its last.
func someSteps(rows []table.Backtest) []table.Backtest {
	const screen, fewest = 24, 3
	channels := lo.PartitionBy(rows, func(row table.Backtest) string { return row.Channel })
	return lo.FlatMap(channels, func(steps []table.Backtest, _ int) []table.Backtest {
		shown := min(max(screen/len(channels), fewest), len(steps))
		return lo.Times(shown, func(i int) table.Backtest { return steps[i*(len(steps)-1)/max(shown-1, 1)] })
	})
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
