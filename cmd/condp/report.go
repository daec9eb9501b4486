package main

import (
	"github.com/spf13/cobra"

	"condp/pipelines"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report RUN",
		Short:   "Write a run's report.html and figures again, from its tables",
		Example: "  condp report runs/lv\n  condp report runs/compared --cell coda",
		Args:    arguments(cobra.ExactArgs(1)),
	}
	var flags pipelineFlags
	flags.addCell(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := pipelines.Report(cmd.Context(), args[0], flags.options.Cell)
		if err != nil {
			return err
		}
		var s sheet
		s.add("Wrote %s", path)
		return s.print(object{"out": args[0], "report": path})
	}
	return cmd
}
