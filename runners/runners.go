// Package runners chooses, configures and starts a Beam runner.
package runners

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/hooks"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but the only runner that opens no port.
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
)

// A Runner executes pipelines.
type Runner struct {
	Name string
	// Serial is true of a runner that handles one element at a time. Its
	// elements must be groups of tasks, for a stage to share among the cores.
	Serial bool
	// Rounds is how many rounds of training one job unrolls.
	Rounds int

	execute func(context.Context, *beam.Pipeline) (beam.PipelineResult, error)
}

// The first is the default.
var all = []Runner{
	{Name: "direct", Serial: true, Rounds: 8, execute: direct.Execute},
	{Name: "prism", Rounds: 10, execute: prism.Execute},
}

// Init readies Beam and silences its logs. Call it once, before any pipeline is built.
func Init() {
	beam.Init()
	// A worker in this process would take over the logger, and outlive its job.
	hooks.DisableHook(harness.DefaultRemoteLoggingHook)
	slog.SetDefault(slog.New(slog.DiscardHandler))
}

// Names returns the runners' names, with the default first.
func Names() []string {
	names := make([]string, len(all))
	for i, r := range all {
		names[i] = r.Name
	}
	return names
}

// Lookup returns the named runner.
func Lookup(name string) (Runner, error) {
	for _, r := range all {
		if r.Name == name {
			return r, nil
		}
	}
	return Runner{}, fmt.Errorf("there is no runner %q: choose one of %s", name, strings.Join(Names(), ", "))
}

// Run executes the pipeline that build describes. Once ctx is cancelled it
// returns at once, without waiting for the elements in hand.
//
// A job that was cancelled elsewhere also returns nil, so the caller must judge
// success by what was written.
func (r Runner) Run(ctx context.Context, build func(beam.Scope)) error {
	pipeline, scope := beam.NewPipelineWithRoot()
	build(scope)
	done := make(chan error, 1)
	go func() {
		_, err := r.execute(ctx, pipeline)
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return ctx.Err()
}
