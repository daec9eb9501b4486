package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"condp/pipelines"
	"condp/schemas/manifest"
	"condp/schemas/table"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "validate DATA... --out DIR",
		Short:   "Leave environments out, and compare the model with naive forecasts",
		Example: "  condp validate reactors.csv --env reactor --time hours --given 4 --out checks/reactors",
		Args:    arguments(cobra.MinimumNArgs(1)),
	}
	cmd.Long = cmd.Short + ".\nEach is shown its first few points. A lone environment is validated on its later times.\n\n" + formats
	var flags pipelineFlags
	var columns mappingFlags
	var choice modelFlags
	flags.addForRun(cmd)
	trial, f := pipelines.DefaultTrial(), cmd.Flags()
	f.IntVar(&trial.Folds, "folds", trial.Folds, "how many models to train, each without a share of the environments")
	given := f.Int("given", 0, "show each held-out trajectory this `number` of its times (default half, and at most 5; of a lone environment, two thirds)")
	f.StringVar(&trial.GivenUntil, "given-until", "", "show it the values up to this `time` or date instead")
	f.Float64Var(&trial.Level, "level", trial.Level, "the `probability` that the band is meant to hold")
	columns.addFresh(cmd)
	choice.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.Changed("given") {
			trial.Given = given
		}
		settings, err := choice.settings(cmd)
		if err != nil {
			return err
		}
		data, err := columns.data(args)
		if err != nil {
			return err
		}
		return printOutcome(watch(&flags, func(o pipelines.Options) (pipelines.Outcome, error) {
			return pipelines.Validate(cmd.Context(), data, settings, trial, o)
		}))
	}
	return cmd
}

// addValidation gives the errors by channel, and says what they mean.
func (s *sheet) addValidation(trial manifest.Validation, rows []table.Validation) {
	s.add("%s\n", describeTrial(trial))
	curve := "mean curve"
	if trial.Folds == 1 {
		curve = "mean"
	}
	s.add("channel\tpoints\tfailed\tRMSE\tlast value\t%s\t%.4g%% coverage\tband width", curve, 100*trial.Level)
	for _, r := range rows {
		s.add("%s\t%d\t%d\t%s\t%s\t%s\t%s\t%s", r.Channel, r.Points, r.Failed,
			orDash("%.4g", r.RMSE), orDash("%.4g", r.LastValueRMSE), orDash("%.4g", r.MeanCurveRMSE), orDash("%.2f", r.Coverage), orDash("%.4g", r.BandWidth))
	}
	s.add("")
	var good []string
	judged, worse := 0, 0
	for _, r := range rows {
		s.add("%s: %s", r.Channel, describeChannel(r, curve))
		if judged += int(min(r.Points, 1)); r.Verdict == table.Better {
			good = append(good, r.Channel)
		} else if r.Verdict == table.Worse {
			worse++
		}
	}
	switch {
	case len(good) == judged:
		s.add("\nThe model is worth using: it clearly beats both naive forecasts.\n")
	case len(good) > 0:
		s.add("\nThe model is worth using only for %s.\n", strings.Join(good, ", "))
	case worse == judged:
		s.add("\nThe model is not worth using here: a naive forecast does better.\n")
	default:
		s.add("\nThe model is not shown to be worth using here: it has no clear lead over the naive forecasts.\n")
	}
}

func describeTrial(t manifest.Validation) string {
	shown := "the first half of its measured times, and at most 5"
	switch {
	case t.GivenUntil != nil:
		shown = fmt.Sprintf("its values up to time %.6g", *t.GivenUntil)
	case t.Given != nil:
		shown = fmt.Sprintf("its first %d measured time(s)", *t.Given)
	case t.Folds == 1:
		shown = "the first two thirds of its measured times"
	}
	if t.Folds == 1 {
		return fmt.Sprintf("There is one environment. Of each trajectory, the model learnt from %s, and forecast the rest.", shown)
	}
	return fmt.Sprintf("Each environment was left out of one of %d fits. Each of its trajectories was shown %s.", t.Folds, shown)
}

func describeChannel(r table.Validation, curve string) string {
	// Points of one trajectory err together, so a smaller shortfall may well be chance.
	const tolerance = 0.1
	if r.Points == 0 {
		return "no value was withheld."
	}
	if r.RMSE == nil || r.LastValueRMSE == nil || r.MeanCurveRMSE == nil {
		return "the forecasts failed."
	}
	rival, naive := curve, *r.MeanCurveRMSE
	if *r.LastValueRMSE < naive {
		rival, naive = "last value", *r.LastValueRMSE
	}
	text := fmt.Sprintf("the model's error is %.3g times the %s's", *r.RMSE/naive, rival)
	if naive == 0 {
		text = fmt.Sprintf("the %s is exact", rival)
	} else if r.Environments > 1 {
		text += fmt.Sprintf(", and lower in %d of %d environments", r.Wins, r.Environments)
	}
	if text += "."; r.Failed > 0 {
		text += fmt.Sprintf(" %d of %d forecasts failed.", r.Failed, r.Points)
	}
	if *r.Coverage < r.Level-tolerance {
		text += fmt.Sprintf(" Its bands are too narrow: they held %.0f%% of the values.", 100**r.Coverage)
	}
	return text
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
