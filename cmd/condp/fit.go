package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"condp/model/catalog"
	"condp/pipelines"
	"condp/schemas/spec"
)

// modelFlags choose the model that is trained on the user's data.
type modelFlags struct {
	name, equations, doseOrder string
	overrides                  []string
}

func (m *modelFlags) add(cmd *cobra.Command) {
	learners := slices.DeleteFunc(catalog.Names(), func(name string) bool { return catalog.TraitsOf(name).Truth })
	cmd.Flags().StringVar(&m.name, "model", spec.Default().Model.Name, "the model to train: "+strings.Join(learners, ", "))
	cmd.Flags().StringVar(&m.equations, "equations", "", "a `file` of what you know of the law, with nn() for the rest; the default model is then ude, or condp if that can learn the nn()")
	cmd.Flags().StringVar(&m.doseOrder, "dose-order", spec.Auto, "whether a measurement at a dose's time comes before or after it; auto lets the likelihood find the `order`")
	cmd.Flags().StringArrayVar(&m.overrides, "set", nil, "set model.code_size, .width, .depth, .activation, .hidden, .objective, .effort, .rate or .round_steps, as `key=value`; may be repeated")
}

func (m *modelFlags) settings(cmd *cobra.Command) (spec.Model, error) {
	settings, err := spec.ParseModel(m.name, m.overrides)
	settings.DoseOrder = m.doseOrder
	if err != nil || !cmd.Flags().Changed("equations") {
		return settings, err
	}
	return pipelines.LoadEquations(cmd.Context(), m.equations, settings, !cmd.Flags().Changed("model"))
}

func fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "fit DATA... --out RUN",
		SuggestFor: []string{"train"},
		Short:      "Train a model on your data",
		Example:    "  condp fit reactors.csv --env reactor --time hours --out runs/reactors",
	}
	cmd.Long = cmd.Short + ".\n\n" + formats
	withTraining(cmd, pipelines.Fit)
	return cmd
}

// withTraining completes a command that passes the user's data and a model's settings to a pipeline.
func withTraining(cmd *cobra.Command, pipeline func(context.Context, pipelines.Data, spec.Model, pipelines.Options) (pipelines.Outcome, error)) {
	var flags pipelineFlags
	var columns mappingFlags
	var choice modelFlags
	flags.addForRun(cmd)
	columns.addFresh(cmd)
	choice.add(cmd)
	cmd.Args = arguments(cobra.MinimumNArgs(1))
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
			return pipeline(cmd.Context(), data, settings, o)
		}))
	}
}
