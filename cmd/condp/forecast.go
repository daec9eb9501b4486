package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"condp/pipelines"
)

func forecastCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "forecast RUN [DATA...] --out FILE",
		SuggestFor: []string{"predict"},
		Short:      "Predict at every row of the data, and beyond",
		Example:    "  condp forecast runs/reactors today.csv --until 48 --step 0.5 --out forecast.csv\n  condp forecast runs/tuesday --horizon 14 --out forecast.parquet",
		Args:       arguments(cobra.MinimumNArgs(1)),
	}
	cmd.Long = cmd.Short + ". A row with empty values asks for a forecast at its time. With no DATA, each environment of RUN goes on from its stored state.\n\n" + formats + "\n" + remembered
	var flags pipelineFlags
	var columns mappingFlags
	flags.add(cmd, "the `file` to write: .parquet, .arrow, .csv, .npz, or / for a folder of Parquet parts")
	flags.addCell(cmd)
	q, f := pipelines.DefaultQuestion(), cmd.Flags()
	f.StringVar(&q.Plot, "plot", "", "also draw the first trajectory, in this .png or .svg `file`")
	f.StringVar(&q.GivenUntil, "given-until", "", "show the model only the values up to this `time` or date (default all)")
	f.IntVar(&q.Horizon, "horizon", 0, "go on for this `number` of steps after each trajectory's last measurement")
	f.StringVar(&q.Until, "until", "", "go on from each trajectory's last row up to this `time` or date")
	f.StringVar(&q.From, "from", "", "start the times that --until adds at this `time` or date instead, to fill in between the rows")
	f.Float64Var(&q.Step, "step", 0, "the `interval` between the times that --horizon or --until adds (default the data's own, by the calendar)")
	f.Float64Var(&q.Level, "level", q.Level, "the `probability` that the band holds a new measurement")
	f.StringVar((*string)(&q.Codes), "codes", string(q.Codes), "for environments that RUN knows: auto, keep, update or new")
	f.BoolVar(&q.Exact, "exact", false, "the given values have no noise: simulate from them as they stand")
	f.IntVar(&q.Samples, "samples", 0, "repeat the rows for this `number` of joint draws of each trajectory, in the columns sample, state and value")
	f.BoolVar(&flags.options.Overwrite, "overwrite", false, "let --out and --plot replace files that condp did not write")
	columns.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := columns.data(args[1:])
		if err != nil {
			return err
		}
		outcome, err := watch(&flags, func(o pipelines.Options) (pipelines.ForecastOutcome, error) {
			return pipelines.Forecast(cmd.Context(), args[0], data, q, o)
		})
		if err != nil {
			return err
		}
		return printForecast(outcome, flags.options.Out, q.Plot)
	}
	return cmd
}

func printForecast(o pipelines.ForecastOutcome, path, plot string) error {
	var s sheet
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
	if plot != "" {
		s.add("Drew the first in %s", plot)
	}
	if err := s.print(o); err != nil {
		return err
	}
	if o.Failed.Count > 0 {
		return incomplete{fmt.Errorf("%d of %d trajectories have failed rows: they have no solution, or had no value to start from", o.Failed.Count, o.Trajectories)}
	}
	return nil
}
