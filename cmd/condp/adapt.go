package main

import (
	"github.com/spf13/cobra"

	"condp/pipelines"
)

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
