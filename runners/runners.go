// Package runners chooses and configures a Beam runner, and runs jobs on it. It opens no port.
package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but the only in-process runner that opens no port.
	"github.com/samber/lo"
)

// Config chooses a runner. Each field is the flag of the same name.
type Config struct {
	Runner string // empty means direct

	// For all but direct.
	Endpoint     string // the job server as host:port, or another URL for Dataflow's API
	Workers      int    // Flink's parallelism, or Dataflow's number of machines
	WorkerBinary string // condp's path where a job server starts its workers; on Dataflow, a Linux build to stage
	TempLocation string // a folder that the workers can reach

	// For dataflow.
	Project, Region, StagingLocation    string
	WorkerType                          string
	ServiceAccount, Network, Subnetwork string
}

func (c Config) checkWorkers() error {
	if c.Workers < 0 {
		return fmt.Errorf("--workers is %d, but must be at least 1", c.Workers)
	}
	return nil
}

// A Runner executes pipelines.
type Runner struct {
	Name string
	// Serial is true of a runner that handles one element at a time. Its
	// elements must be groups of tasks, for a stage to share among the cores.
	Serial bool
	// Remote is true of a runner whose workers are other processes.
	Remote bool
	// Cloud is true of one whose workers can reach only gs://.
	Cloud bool
	// Rounds is how many rounds of training one job unrolls, over all its branches.
	Rounds int
	// Poll is how often to look for a job's results.
	Poll time.Duration
	// Warning, unless it is empty, is a doubt about the configuration that the user should see.
	Warning string

	prepare func(*Runner, Config) error // sets execute
	execute func(context.Context, *beam.Pipeline) error
}

// The first is the default.
var all = []Runner{
	{Name: "direct", Serial: true, Rounds: 8, Poll: time.Second / 4, prepare: prepareDirect},
	{Name: "prism", Remote: true, Rounds: 10, Poll: time.Second / 4, prepare: preparePrism},
	{Name: "flink", Remote: true, Rounds: 8, Poll: time.Second, prepare: prepareFlink},
	{Name: "dataflow", Remote: true, Cloud: true, Rounds: 200, Poll: 5 * time.Second, prepare: prepareDataflow},
}

// Names returns the runners' names, with the default first.
func Names() []string {
	return lo.Map(all, func(r Runner, _ int) string { return r.Name })
}

// New returns the runner that c describes. Its errors are about c, and it contacts nothing.
func New(c Config) (r Runner, err error) {
	for i, r := range all {
		if r.Name == c.Runner || c.Runner == "" && i == 0 {
			c.Runner = r.Name
			err = r.prepare(&r, c)
			return r, err
		}
	}
	return r, fmt.Errorf("there is no runner %q: choose one of %s", c.Runner, strings.Join(Names(), ", "))
}

// Run executes the pipeline that build describes. Cancelling ctx cancels a remote
// job, which must first have started, and leaves a local one without waiting for the elements in hand.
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

func prepareDirect(r *Runner, c Config) error {
	if c != (Config{Runner: c.Runner}) {
		return errors.New("the direct runner takes none of the flags of a cluster\nAdd --runner flink or --runner dataflow")
	}
	r.execute = executeDirect
	return nil
}

func executeDirect(ctx context.Context, p *beam.Pipeline) error {
	done := make(chan error, 1)
	go func() {
		_, err := direct.Execute(ctx, p)
		if strings.HasPrefix(fmt.Sprint(err), "while executing") { // and then a line for every step of the pipeline
			err = cmp.Or(errors.Unwrap(err), err)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
