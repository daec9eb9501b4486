package main

import (
	"github.com/spf13/cobra"

	"condp/pipelines"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export RUN --out FILE",
		Short:   "Write a run's model as a Python module, as SBML, or as equations",
		Example: "  condp export runs/trial --out model.py\n  condp export runs/ponds --discovered --env alder --out alder.xml",
		Args:    arguments(cobra.ExactArgs(1)),
	}
	cmd.Long = cmd.Short + ".\n\nA .py file needs only NumPy, and holds equations, networks and learnt fields. A .xml or .txt file\nholds only equations: the model's, or else those that 'condp discover' found."
	var flags pipelineFlags
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&flags.options.Out, "out", "", "the `file` to write: .py, .xml or .txt")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	env := f.String("env", "", "the `name` of the one environment whose values to write (default the typical one, and in .py all)")
	discovered := f.Bool("discovered", false, "write the equations that 'condp discover' found, and not the fitted model")
	flags.addCell(cmd)
	f.BoolVar(&flags.options.Overwrite, "overwrite", false, "let --out replace a file that condp did not write, or that was changed")
	f.BoolVar(&flags.quiet, "quiet", false, "show only warnings and the result")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var environments int
		what, err := watch(&flags, func(o pipelines.Options) (what string, err error) {
			what, environments, err = pipelines.Export(cmd.Context(), args[0], *env, *discovered, o)
			return what, err
		})
		if err != nil {
			return err
		}
		whose := "the typical environment"
		if *env != "" {
			whose = "the environment " + *env
		} else if environments > 0 {
			whose = counted(environments, "environment") + " and the typical one"
		}
		var s sheet
		s.add("Wrote %s to %s, with the values of %s", what, flags.options.Out, whose)
		return s.print(object{"model": what, "environments": environments})
	}
	return cmd
}
