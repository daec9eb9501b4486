package stages

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// The counters that a runner shows. A retried bundle may count twice.
var (
	environmentsSimulated = beam.NewCounter("condp", "environments_simulated")
	environmentsAdapted   = beam.NewCounter("condp", "environments_adapted")
	trainingSteps         = beam.NewCounter("condp", "training_steps")
	divergedUpdates       = beam.NewCounter("condp", "diverged_updates")
	forecastsMade         = beam.NewCounter("condp", "forecasts")
	forecastsFailed       = beam.NewCounter("condp", "failed_forecasts")
)

// counts gathers a bundle's increments, as Beam takes them from one goroutine only.
type counts struct {
	mu   sync.Mutex
	sums map[beam.Counter]int64
}

type countsKey struct{}

// withCounts returns a context for [count], and a function that hands its sums to Beam.
func withCounts(ctx context.Context) (counting context.Context, report func()) {
	c := &counts{sums: map[beam.Counter]int64{}}
	return context.WithValue(ctx, countsKey{}, c), func() {
		for counter, sum := range c.sums {
			counter.Inc(ctx, sum)
		}
	}
}

func count(ctx context.Context, counter beam.Counter, n int) {
	c := ctx.Value(countsKey{}).(*counts)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sums[counter] += int64(n)
}
