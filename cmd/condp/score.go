package main

import (
	"github.com/spf13/cobra"

	"condp/pipelines"
)

func scoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "score RUN FILE --model NAME",
		Short:   "Score another tool's forecasts of a run's targets, beside the run's own",
		Example: "  condp score runs/lv mine.parquet --model mine",
		Args:    arguments(cobra.ExactArgs(2)),
	}
	cmd.Long = cmd.Short + ".\n\nFILE has the columns env, traj and time, and then either one for each channel,\nor channel, mean and perhaps sd."
	var flags pipelineFlags
	var sub pipelines.Submission
	f := cmd.Flags()
	f.StringVar(&sub.Model, "model", "", "the `name` to file the scores under")
	f.StringVar(&sub.Dataset, "dataset", "", "the `name` of the dataset that was forecast, if RUN has several")
	f.BoolVar(&flags.options.Overwrite, "overwrite", false, "replace earlier scores of that name")
	flags.addCommon(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("model"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags.options.Out, sub.Path = args[0], args[1]
		return printOutcome(watch(&flags, func(o pipelines.Options) (pipelines.Outcome, error) {
			return pipelines.Score(cmd.Context(), sub, o)
		}))
	}
	return cmd
}
