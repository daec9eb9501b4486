// Package counter holds the counters that a runner shows, and lets many goroutines add to them.
package counter

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// The counters. A retried bundle may count twice.
var (
	EnvironmentsSimulated = beam.NewCounter("condp", "environments_simulated")
	EnvironmentsAdapted   = beam.NewCounter("condp", "environments_adapted")
	TrainingSteps         = beam.NewCounter("condp", "training_steps")
	DivergedUpdates       = beam.NewCounter("condp", "diverged_updates")
	Forecasts             = beam.NewCounter("condp", "forecasts")
	FailedForecasts       = beam.NewCounter("condp", "failed_forecasts")
)

// counts gathers a bundle's increments, as Beam takes them from one goroutine only.
type counts struct {
	mu   sync.Mutex
	sums map[beam.Counter]int64
}

type countsKey struct{}

// Gather returns a context for [Add], and a function that hands its sums to Beam.
func Gather(ctx context.Context) (counting context.Context, report func()) {
	c := &counts{sums: map[beam.Counter]int64{}}
	return context.WithValue(ctx, countsKey{}, c), func() {
		for counter, sum := range c.sums {
			counter.Inc(ctx, sum)
		}
	}
}

// Add increases a counter, under a context from [Gather].
func Add(ctx context.Context, counter beam.Counter, n int) {
	c := ctx.Value(countsKey{}).(*counts)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sums[counter] += int64(n)
}
