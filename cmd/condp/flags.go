package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"condp/pipelines"
	"condp/runners"
)

// pipelineFlags are those of every command that computes.
type pipelineFlags struct {
	options pipelines.Options
	quiet   bool
}

func (p *pipelineFlags) add(cmd *cobra.Command, out string) {
	cmd.Flags().StringVar(&p.options.Out, "out", "", out)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	p.addCommon(cmd)
}

func (p *pipelineFlags) addCommon(cmd *cobra.Command) {
	f, names := cmd.Flags(), runners.Names()
	f.SortFlags = false
	f.StringVar(&p.options.Runner.Runner, "runner", names[0], "the Beam runner: "+strings.Join(names, ", "))
	f.Int64Var(&p.options.Seed, "seed", 0, "the seed of simulation and training")
	f.IntVar(&p.options.Shards, "shards", pipelines.DefaultShards, "how many shards share the training")
	f.BoolVar(&p.quiet, "quiet", false, "show no progress")
	c := &p.options.Runner
	f.StringVar(&c.Endpoint, "endpoint", "", "prism, flink: the `address` of Beam's job server; dataflow: another URL for the API")
	f.IntVar(&c.Workers, "workers", 0, "flink: the parallelism (default 4); dataflow: the `number` of machines (default scaled to the work)")
	f.StringVar(&c.WorkerBinary, "worker-binary", "", "prism, flink: condp's `path` where the workers run; dataflow: a Linux build of it (default this one)")
	f.StringVar(&c.TempLocation, "temp-location", "", "prism, flink, dataflow: a `folder` for temporary files, which the workers can reach")
	f.StringVar(&c.Project, "project", "", "dataflow: the Google Cloud project's `ID`")
	f.StringVar(&c.Region, "region", "", "dataflow: the `region`, such as europe-west4")
	f.StringVar(&c.StagingLocation, "staging-location", "", "dataflow: a gs:// `folder` for the binary and the jobs' graphs")
	f.StringVar(&c.WorkerType, "worker-type", "", "dataflow: the machine `type`, such as n2-standard-4")
	f.StringVar(&c.ServiceAccount, "service-account", "", "dataflow: the `email` of the workers' account")
	f.StringVar(&c.Network, "network", "", "dataflow: the workers' `network`")
	f.StringVar(&c.Subnetwork, "subnetwork", "", "dataflow: their subnetwork, as `regions/REGION/subnetworks/NAME`")
}

// addCell adds the flag of a command that reads a trained model.
func (p *pipelineFlags) addCell(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.options.Cell, "cell", "", "the `name` of the cell to use, if RUN has several models")
}

// addForRun adds the flags of a command whose output is a run folder.
func (p *pipelineFlags) addForRun(cmd *cobra.Command) {
	p.add(cmd, "the `folder` to write, or to resume")
	cmd.Flags().BoolVar(&p.options.Overwrite, "overwrite", false, "replace an earlier run in --out")
}

// addScheduling gives every command the flags that a scheduler needs.
func addScheduling(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		cmd.Flags().BoolVar(&closing.asked, "json", false, "print the result as one JSON object")
		cmd.Flags().String("config", "", "a TOML `file` of flags, which the command line overrides")
	}
}

// watch calls a pipeline with the flags' options, and shows its progress.
func watch[T any](p *pipelineFlags, pipeline func(pipelines.Options) (T, error)) (T, error) {
	display := newDisplay(p.quiet)
	defer display.close()
	options := p.options
	options.Progress = display
	return pipeline(options)
}

// arguments requires the arguments that a command's usage line names.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return fmt.Errorf("wrong number of arguments for 'condp %s'", cmd.Use)
		}
		return nil
	}
}
