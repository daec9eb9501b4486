package main

import (
	"slices"

	"github.com/spf13/cobra"

	"condp/pipelines"
	"condp/schemas/spec"
)

func discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "discover RUN",
		Short:   "Find equations for each environment of a run, and judge them by simulation",
		Example: "  condp discover runs/reactors\n  condp discover runs/reactors --add 'sin(2*t)' --forbid 'y: x^2' --forbid exp --overwrite",
		Args:    arguments(cobra.ExactArgs(1)),
	}
	cmd.Long = cmd.Short + ".\n\nIt writes RUN/equations.txt, which 'condp fit --equations' reads, and RUN/equations.tex."
	var flags pipelineFlags
	asked, f := spec.Default().Discovery, cmd.Flags()
	f.StringSliceVar(&asked.Methods, "methods", spec.Methods(), "the `names` of the methods to use")
	f.StringArrayVar(&asked.Add, "add", nil, "a `term` for the library, or after a prefix such as 'x:' for one state's; may be repeated")
	f.StringArrayVar(&asked.Forbid, "forbid", nil, "a `term` or a function that may not be found, with the same prefix; may be repeated")
	f.IntVar(&asked.Degree, "degree", asked.Degree, "of the library's monomials, unless the run's spec gives one")
	f.Float64Var(&asked.Threshold, "threshold", 0, "STLSQ drops terms below this `share` of the rate (default chosen from the fit)")
	f.Float64Var(&asked.Effort, "effort", 0, "a `factor` on the budgets of the genetic search and the refit (default 1)")
	f.BoolVar(&flags.options.Overwrite, "overwrite", false, "replace equations that were sought with other settings")
	flags.addCell(cmd)
	flags.addCommon(cmd)
	change := func(d *spec.Discovery) {
		d.Methods, d.Add, d.Forbid = asked.Methods, slices.Concat(d.Add, asked.Add), slices.Concat(d.Forbid, asked.Forbid)
		if f.Changed("degree") {
			d.Degree = asked.Degree
		}
		if f.Changed("threshold") {
			d.Threshold = asked.Threshold
		}
		if f.Changed("effort") {
			d.Effort = asked.Effort
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags.options.Out = args[0]
		return printOutcome(watch(&flags, func(o pipelines.Options) (pipelines.Outcome, error) {
			return pipelines.Discover(cmd.Context(), change, o)
		}))
	}
	return cmd
}
