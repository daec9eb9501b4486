package main

import (
	"strings"

	"github.com/spf13/cobra"

	"condp/pipelines"
	"condp/schemas/spec"
)

const formats = "DATA is CSV, TSV, xlsx, Parquet (a file or a folder), Arrow IPC or NumPy .npz."

// modelFlags choose the model that is trained on the user's data.
type modelFlags struct {
	name, equations string
	overrides       []string
}

func (m *modelFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&m.name, "model", spec.DefaultModel, "the model to train: "+strings.Join(pipelines.Models(), ", "))
	cmd.Flags().StringVar(&m.equations, "equations", "", "a `file` of what you know of the law, with nn() for the rest; with no nn(), the default model is ude")
	cmd.Flags().StringArrayVar(&m.overrides, "set", nil, "set model.code_size, .width, .depth, .activation, .hidden, .effort, .rate or .round_steps, as `key=value`; may be repeated")
}

func (m *modelFlags) settings(cmd *cobra.Command) (spec.Model, error) {
	settings, err := spec.ParseModel(m.name, m.overrides)
	if err != nil || !cmd.Flags().Changed("equations") {
		return settings, err
	}
	return pipelines.LoadEquations(cmd.Context(), m.equations, settings, !cmd.Flags().Changed("model"))
}

func fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fit DATA... --out RUN",
		Short:   "Train a model on your data",
		Example: "  condp fit reactors.csv --env reactor --time hours --out runs/reactors",
		Args:    arguments(cobra.MinimumNArgs(1)),
	}
	cmd.Long = cmd.Short + ".\n\n" + formats
	var flags pipelineFlags
	var columns mappingFlags
	var choice modelFlags
	flags.addForRun(cmd)
	columns.addFresh(cmd)
	choice.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := choice.settings(cmd)
		if err != nil {
			return err
		}
		data, err := columns.data(args)
		if err != nil {
			return err
		}
		return printOutcome(watch(&flags, func(o pipelines.Options) (pipelines.Outcome, error) {
			return pipelines.Fit(cmd.Context(), data, settings, o)
		}))
	}
	return cmd
}

const remembered = "It is read as RUN read its own data, except where a flag says otherwise."

func adaptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "adapt RUN DATA... --out RUN2",
		Short:   "Tune only the codes, for the environments of new data",
		Example: "  condp adapt runs/reactors new.csv --out runs/new",
		Args:    arguments(cobra.MinimumNArgs(2)),
	}
	cmd.Long = cmd.Short + ". RUN2 is a whole run, whose environments are exactly DATA's.\n\n" + formats + "\n" + remembered
	var flags pipelineFlags
	var columns mappingFlags
	flags.addForRun(cmd)
	flags.addCell(cmd)
	columns.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := columns.data(args[1:])
		if err != nil {
			return err
		}
		return printOutcome(watch(&flags, func(o pipelines.Options) (pipelines.Outcome, error) {
			return pipelines.Adapt(cmd.Context(), args[0], data, o)
		}))
	}
	return cmd
}

func forecastCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "forecast RUN DATA... --out FILE",
		Short:   "Predict at every row of the data, and beyond",
		Example: "  condp forecast runs/reactors today.csv --until 48 --step 0.5 --out forecast.csv",
		Args:    arguments(cobra.MinimumNArgs(2)),
	}
	cmd.Long = cmd.Short + ". A row with empty values asks for a forecast at its time.\n\n" + formats + "\n" + remembered
	var flags pipelineFlags
	var columns mappingFlags
	flags.add(cmd, "the `file` to write: .parquet, .arrow, .csv, .npz, or / for a folder of Parquet parts")
	flags.addCell(cmd)
	q, f := pipelines.DefaultQuestion(), cmd.Flags()
	f.StringVar(&q.Plot, "plot", "", "also draw the first trajectory, in this .png or .svg `file`")
	f.StringVar(&q.GivenUntil, "given-until", "", "show the model only the values up to this `time` or date (default all)")
	f.StringVar(&q.Until, "until", "", "go on from each trajectory's last row up to this `time` or date")
	f.Float64Var(&q.Step, "step", 0, "the `interval` between the times that --until adds")
	f.Float64Var(&q.Level, "level", q.Level, "the `probability` that the band holds a new measurement")
	f.StringVar((*string)(&q.Codes), "codes", string(q.Codes), "for environments that RUN knows: keep, update or new")
	f.IntVar(&q.Samples, "samples", 0, "repeat the rows for this `number` of joint draws of each trajectory, in the columns sample, state and value")
	cmd.MarkFlagsRequiredTogether("until", "step")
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
