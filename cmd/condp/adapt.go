package main

import (
	"context"

	"github.com/spf13/cobra"

	"condp/pipelines"
)

func adaptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "adapt RUN DATA... --out RUN2",
		Short:   "Tune only the codes, for the environments of new data",
		Example: "  condp adapt runs/reactors new.csv --out runs/new",
	}
	cmd.Long = cmd.Short + ". RUN2 is a whole run, whose environments are exactly DATA's."
	withBase(cmd, func(flags *pipelineFlags) { flags.addCell(cmd) }, pipelines.Adapt)
	return cmd
}

// withBase makes cmd a command that writes a run from another run and some data. addOwn adds its own flags, at their place in the help.
func withBase(cmd *cobra.Command, addOwn func(*pipelineFlags), run func(context.Context, string, pipelines.Data, pipelines.Options) (pipelines.Outcome, error)) {
	cmd.Args = arguments(cobra.MinimumNArgs(2))
	cmd.Long += "\n\n" + formats + "\n" + remembered
	var flags pipelineFlags
	var columns mappingFlags
	flags.addForRun(cmd)
	addOwn(&flags)
	columns.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := columns.data(args[1:])
		if err != nil {
			return err
		}
		return printOutcome(watch(&flags, func(o pipelines.Options) (pipelines.Outcome, error) {
			return run(cmd.Context(), args[0], data, o)
		}))
	}
}
