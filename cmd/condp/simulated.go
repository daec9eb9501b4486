package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"condp/pipelines"
	"condp/schemas/spec"
)

func runCommand() *cobra.Command {
	return withSpec(pipelines.Run, &cobra.Command{
		Use:     "run PRESET|SPEC.toml --out RUN",
		Short:   "Simulate a system, then train, adapt, score and discover its equations",
		Example: "  condp run lv --out runs/lv",
	})
}

func specCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "spec PRESET",
		Short:     "Print a preset as TOML, to copy and change: " + strings.Join(pipelines.Presets(), ", "),
		Example:   "  condp spec lv > mine.toml",
		Args:      arguments(cobra.ExactArgs(1)),
		ValidArgs: pipelines.Presets(),
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := pipelines.Preset(args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Print(text)
			return err
		},
	}
}

func simulateCommand() *cobra.Command {
	return withSpec(pipelines.Simulate, &cobra.Command{
		Use:     "simulate PRESET|SPEC.toml --out DIR",
		Short:   "Write only a spec's dataset, as Parquet and Arrow IPC",
		Example: "  condp simulate lv --out data --set mask.noise=0.02",
	})
}

// withSpec completes a command that passes a spec to a pipeline.
func withSpec(pipeline func(context.Context, spec.Spec, pipelines.Options) (pipelines.Outcome, error), cmd *cobra.Command) *cobra.Command {
	var flags pipelineFlags
	flags.addForRun(cmd)
	overrides := cmd.Flags().StringArray("set", nil, "override a value of the spec, as `key=value`; may be repeated")
	cmd.Long = cmd.Short + ".\n\nThe presets are " + strings.Join(pipelines.Presets(), ", ") + "."
	cmd.Args = arguments(cobra.ExactArgs(1))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := pipelines.LoadSpec(cmd.Context(), args[0], *overrides)
		if err != nil {
			return err
		}
		return printOutcome(watch(&flags, func(o pipelines.Options) (pipelines.Outcome, error) {
			return pipeline(cmd.Context(), s, o)
		}))
	}
	return cmd
}
