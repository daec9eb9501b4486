package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"condp/model/catalog"
	"condp/pipelines"
	"condp/schemas/fault"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run PRESET|SPEC.toml --out RUN",
		Short:   "Simulate a system, then train, adapt, score and discover its equations",
		Example: "  condp run lv --out runs/lv\n  condp run lv --models condp,coda --ratios 0.1,0.5 --seeds 3 --out runs/study",
	}
	var sel pipelines.Selection
	var quick bool
	withSpec(cmd, func(ctx context.Context, source string, overrides []string, o pipelines.Options) (pipelines.Outcome, error) {
		if cmd.Flags().Changed("seeds") && sel.Seeds < 1 {
			return pipelines.Outcome{}, fault.Inputf("--seeds is %d, but must be at least 1", sel.Seeds)
		}
		study, err := pipelines.LoadStudy(ctx, source, overrides, quick)
		if err != nil {
			return pipelines.Outcome{}, err
		}
		return pipelines.Run(ctx, study, sel, o)
	})
	f := cmd.Flags()
	f.StringSliceVar(&sel.Models, "models", nil, "the `names` of the models to compare: "+strings.Join(catalog.Names(), ", "))
	f.Float64SliceVar(&sel.Ratios, "ratios", nil, "the `shares` of points to keep, each above 0 and at most 1")
	f.IntVar(&sel.Seeds, "seeds", 0, "how many seeds to run, counting on from --seed")
	f.StringSliceVar(&sel.Sweeps, "sweeps", nil, "the `names` of the sweeps of a study to run (default all)")
	f.BoolVar(&quick, "quick", false, "run the small version of a study")
	f.Lookup("ratios").DefValue = ""
	return cmd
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
			return printText(text, object{"spec": text})
		},
	}
}

func simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "simulate PRESET|SPEC.toml --out DIR",
		Short:   "Write only a spec's dataset, as Parquet and Arrow IPC",
		Example: "  condp simulate lv --out data --set mask.noise=0.02",
	}
	withSpec(cmd, func(ctx context.Context, source string, overrides []string, o pipelines.Options) (pipelines.Outcome, error) {
		s, err := pipelines.LoadSpec(ctx, source, overrides)
		if err != nil {
			return pipelines.Outcome{}, err
		}
		return pipelines.Simulate(ctx, s, o)
	})
	return cmd
}

// withSpec completes a command that passes a spec to a pipeline.
func withSpec(cmd *cobra.Command, pipeline func(ctx context.Context, source string, overrides []string, o pipelines.Options) (pipelines.Outcome, error)) {
	var flags pipelineFlags
	flags.addForRun(cmd)
	overrides := cmd.Flags().StringArray("set", nil, "override a value of the spec, as `key=value`; may be repeated")
	cmd.Long = cmd.Short + ".\n\nThe presets are " + strings.Join(pipelines.Presets(), ", ") + "."
	cmd.Args = arguments(cobra.ExactArgs(1))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return printOutcome(watch(&flags, func(o pipelines.Options) (pipelines.Outcome, error) {
			return pipeline(cmd.Context(), args[0], *overrides, o)
		}))
	}
}
