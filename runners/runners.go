// Package runners chooses, configures and starts a Beam runner.
package runners

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but the only runner that opens no port.
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
)

// Config chooses a runner. Each field is the flag of the same name.
type Config struct {
	Runner string // empty means direct

	// For flink and dataflow.
	Endpoint     string // Flink's job server as host:port, or another URL for Dataflow's API
	Workers      int    // Flink's parallelism, or Dataflow's number of machines
	WorkerBinary string // on Flink, condp's path on the task managers; on Dataflow, a Linux build to stage
	TempLocation string // a folder that the workers can reach

	// For dataflow.
	Project, Region, StagingLocation    string
	WorkerType                          string
	ServiceAccount, Network, Subnetwork string
}

// A Runner executes pipelines.
type Runner struct {
	Name string
	// Serial is true of a runner that handles one element at a time. Its
	// elements must be groups of tasks, for a stage to share among the cores.
	Serial bool
	// Remote is true of a runner whose workers are other processes.
	Remote bool
	// Cloud is true of one whose workers can reach only object stores.
	Cloud bool
	// Rounds is how many rounds of training one job unrolls, over all its branches.
	Rounds int
	// Poll is how often to look for a job's results.
	Poll time.Duration

	prepare func(Config) (executor, error)
	execute executor
}

// An executor runs a job. Once its context is cancelled, it returns promptly.
type executor func(context.Context, *beam.Pipeline) error

// The first is the default.
var all = []Runner{
	{Name: "direct", Serial: true, Rounds: 8, Poll: time.Second / 4, prepare: inProcess(direct.Execute)},
	{Name: "prism", Rounds: 10, Poll: time.Second / 4, prepare: inProcess(prism.Execute)},
	{Name: "flink", Remote: true, Rounds: 8, Poll: time.Second, prepare: newFlink},
	{Name: "dataflow", Remote: true, Cloud: true, Rounds: 200, Poll: 5 * time.Second, prepare: newDataflow},
}

// Names returns the runners' names, with the default first.
func Names() []string {
	names := make([]string, len(all))
	for i, r := range all {
		names[i] = r.Name
	}
	return names
}

// New returns the runner that c describes. Its errors are about c, and it contacts nothing.
func New(c Config) (r Runner, err error) {
	for i, r := range all {
		if r.Name == c.Runner || c.Runner == "" && i == 0 {
			c.Runner = r.Name
			r.execute, err = r.prepare(c)
			return r, err
		}
	}
	return r, fmt.Errorf("there is no runner %q: choose one of %s", c.Runner, strings.Join(Names(), ", "))
}

// Run executes the pipeline that build describes. Cancelling ctx cancels a remote
// job, and leaves a local one without waiting for the elements in hand.
//
// Only what was written shows that a job has done its work.
func (r Runner) Run(ctx context.Context, build func(beam.Scope)) error {
	pipeline, scope := beam.NewPipelineWithRoot()
	build(scope)
	err := r.execute(ctx, pipeline)
	if ctx.Err() != nil && !errors.Is(err, ErrLeftRunning) {
		return ctx.Err()
	}
	return err
}

func inProcess(execute func(context.Context, *beam.Pipeline) (beam.PipelineResult, error)) func(Config) (executor, error) {
	run := func(ctx context.Context, p *beam.Pipeline) error {
		done := make(chan error, 1)
		go func() {
			_, err := execute(ctx, p)
			done <- err
		}()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return func(c Config) (executor, error) {
		if c != (Config{Runner: c.Runner}) {
			return nil, fmt.Errorf("the %s runner takes none of the flags of a cluster\nAdd --runner flink or --runner dataflow", c.Runner)
		}
		return run, nil
	}
}
