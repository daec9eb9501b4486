package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"condp/pipelines"
	"condp/runners"
	"condp/schemas/fault"
	"condp/schemas/input"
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
	f.StringVar(&c.Endpoint, "endpoint", "", "flink: the `address` of Beam's job server; dataflow: another URL for the API")
	f.IntVar(&c.Workers, "workers", 0, "flink: the parallelism (default 4); dataflow: the `number` of machines (default scaled to the work)")
	f.StringVar(&c.WorkerBinary, "worker-binary", "", "flink: condp's `path` on the task managers; dataflow: a Linux build of it (default this one)")
	f.StringVar(&c.TempLocation, "temp-location", "", "flink, dataflow: a `folder` for temporary files, which the workers can reach")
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

// watch calls a pipeline with the flags' options, and shows its progress.
func watch[T any](p *pipelineFlags, pipeline func(pipelines.Options) (T, error)) (T, error) {
	display := newDisplay(p.quiet)
	defer display.close()
	options := p.options
	options.Progress = display
	return pipeline(options)
}

// mappingFlags say which column plays which role.
type mappingFlags struct {
	mapping input.Mapping
	renames []string
	grid    string
}

func (m *mappingFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&m.mapping.Env, "env", "", "the `column` of environments (default env, or else one for each file)")
	f.StringVar(&m.mapping.Traj, "traj", "", "the `column` of trajectories (default traj, or else one each)")
	f.StringVar(&m.mapping.Time, "time", "", "the `column` of times: numbers, dates or clock times (default time)")
	f.StringVar(&m.mapping.Clock, "clock", "", "a `column` of clock times, to add to the dates in --time")
	f.StringVar(&m.mapping.Calendar.Unit, "time-unit", "", "the `unit` that dates count in: ms, s, min, h, d, w or y (default d, or h for clock times)")
	f.StringVar(&m.mapping.Calendar.Order, "date-order", "", "the `order` in dates such as 01/02/2024: dmy, mdy or ymd (default what the file shows)")
	f.StringSliceVar(&m.mapping.States, "state", nil, "the `columns` of channels (default all other numeric ones)")
	f.StringVar(&m.mapping.Channel, "channel", "", "long form: the `column` that says what each row measures")
	f.StringVar(&m.mapping.Value, "value", "", "long form: the `column` of the measurements")
	f.StringVar(&m.mapping.Dose, "dose", "", "the `column` of amounts that are added at their row's time")
	f.StringSliceVar(&m.mapping.Inputs, "input", nil, "the `columns` of known forcings, each held until its next value")
	f.StringSliceVar(&m.mapping.Covariates, "covariate", nil, "the `columns` of an environment's constants: numbers or categories")
	f.StringArrayVar(&m.renames, "rename", nil, "give a column another name, as `old=new`; may be repeated")
	f.StringVar(&m.grid, "grid", "", "the state is a periodic field of this `shape`, such as 2x32x32")
	f.StringVar(&m.mapping.Sheet, "sheet", "", "the `name` of a workbook's sheet (default the one with the time column)")
	f.StringVar(&m.mapping.Encoding, "encoding", "", "the `name` of a text file's encoding, such as windows-1252 (default UTF-8)")
}

// addFresh also adds the flags that a run, once fitted, does not let change.
func (m *mappingFlags) addFresh(cmd *cobra.Command) {
	m.add(cmd)
	cmd.Flags().StringSliceVar(&m.mapping.Log, "log", nil, "the `channels` to model on a log scale")
}

// data returns the files at paths, with the flags' mapping.
func (m *mappingFlags) data(paths []string) (data pipelines.Data, err error) {
	mapping := m.mapping
	mapping.Rename = map[string]string{}
	for _, rename := range m.renames {
		i := strings.LastIndex(rename, "=") // a column's own name may hold one
		if i < 1 || i == len(rename)-1 {
			return data, fault.Inputf("--rename %s is not of the form old=new", rename)
		}
		mapping.Rename[rename[:i]] = rename[i+1:]
	}
	if m.grid != "" {
		mapping.Grid, err = input.ParseGrid(m.grid)
	}
	return pipelines.Data{Paths: paths, Mapping: mapping}, err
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
