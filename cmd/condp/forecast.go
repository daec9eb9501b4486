package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"condp/pipelines"
)

func forecastCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "forecast RUN [DATA...] --out FILE",
		SuggestFor: []string{"predict"},
		Short:      "Predict at every row of the data, and beyond",
		Example:    "  condp forecast runs/reactors today.csv --until 48 --step 0.5 --out forecast.csv\n  condp forecast runs/tuesday --horizon 14 --out forecast.parquet\n  condp forecast runs/trial plans.csv --metric 'trough = min(DV, 156, 168)' --out forecast.csv",
		Args:       arguments(cobra.MinimumNArgs(1)),
	}
	cmd.Long = cmd.Short + ". A row with empty values asks for a forecast at its time. With no DATA, each environment of RUN goes on from its stored state.\n\n" + formats + "\n" + remembered
	var flags pipelineFlags
	var columns mappingFlags
	flags.add(cmd, "the `file` to write: .parquet, .arrow, .csv, .npz, or / for a folder of Parquet parts")
	flags.addCell(cmd)
	q, f := pipelines.DefaultQuestion(), cmd.Flags()
	f.StringVar(&q.Plot, "plot", "", "also draw the first trajectory, or the first few scenarios together, in this .png or .svg `file`")
	f.StringVar(&q.GivenUntil, "given-until", "", "show the model only the values up to this `time` or date (default all)")
	f.IntVar(&q.Horizon, "horizon", 0, "go on for this `number` of steps after each trajectory's last measurement")
	f.StringVar(&q.Until, "until", "", "go on from each trajectory's last row up to this `time` or date")
	f.StringVar(&q.From, "from", "", "start the times that --until adds at this `time` or date instead, to fill in between the rows")
	f.Float64Var(&q.Step, "step", 0, "the `interval` between the times that --horizon or --until adds (default the data's own, by the calendar)")
	f.Float64Var(&q.Level, "level", q.Level, "the `probability` that the band holds a new measurement")
	f.StringVar((*string)(&q.Codes), "codes", string(q.Codes), "for environments that RUN knows: auto, keep, update or new")
	f.BoolVar(&q.Exact, "exact", false, "the given values have no noise: simulate from them as they stand")
	f.IntVar(&q.Samples, "samples", 0, "repeat the rows for this `number` of joint draws of each trajectory, in the columns sample, state and value")
	var held []string
	f.StringArrayVar(&held, "parameter", nil, "hold a parameter of the equations at a value, as `name=value`; may be repeated")
	f.BoolVar(&q.Hidden, "hidden", false, "also forecast the hidden states of the equations")
	f.StringVar(&q.Continue, "continue", "", "take each environment of DATA for a plan that goes on from this `environment` of RUN")
	f.StringArrayVar(&q.Metrics, "metric", nil, "work out `'name = formula'` on each joint draw, from max, min, area, time_of_max, at and time_above; may be repeated")
	f.StringVar(&q.MetricsFile, "metrics", "", "write the metrics of every trajectory to this .parquet, .arrow or .csv `file`")
	f.IntVar(&q.Draws, "draws", 0, "the `number` of joint draws for the metrics, of which none is kept (default --samples, or 1000)")
	f.BoolVar(&flags.options.Overwrite, "overwrite", false, "let --out, --metrics and --plot replace files that condp did not write")
	columns.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := columns.data(args[1:])
		if err != nil {
			return err
		}
		if q.Held, err = parseHeld(held); err != nil {
			return err
		}
		outcome, err := watch(&flags, func(o pipelines.Options) (pipelines.ForecastOutcome, error) {
			return pipelines.Forecast(cmd.Context(), args[0], data, q, o)
		})
		if err != nil {
			return err
		}
		return printForecast(outcome, flags.options.Out, q)
	}
	return cmd
}

func printForecast(o pipelines.ForecastOutcome, path string, q pipelines.Question) error {
	var s sheet
	s.addMetrics(o, q)
	count := func(label string, t pipelines.Tally) {
		if t.Count > 0 {
			s.add("%s\t%d\t%s", label, t.Count, t.String())
		}
	}
	count("environments with their stored code", o.Kept)
	count("environments with their code updated", o.Updated)
	count("environments adapted afresh", o.Adapted)
	count("trajectories continued from their states", o.Continued)
	count("trajectories extrapolated", o.Extrapolated)
	count("trajectories failed", o.Failed)
	s.add("\nWrote %s to %s", counted(o.Trajectories, "forecast"), path)
	if q.MetricsFile != "" {
		s.add("Wrote their metrics to %s", q.MetricsFile)
	}
	if o.Drawn > 1 {
		s.add("Drew %d scenarios in %s", o.Drawn, q.Plot)
	} else if q.Plot != "" {
		s.add("Drew the first in %s", q.Plot)
	}
	if err := s.print(o); err != nil {
		return err
	}
	if o.Failed.Count > 0 {
		return incomplete{fmt.Errorf("%d of %d trajectories have failed rows: they have no solution, or had no value to start from", o.Failed.Count, o.Trajectories)}
	}
	if o.Unanswered {
		return incomplete{errors.New("a metric has failed in all its draws")}
	}
	return nil
}
