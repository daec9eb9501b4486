// Package pool spreads work over the cores, and requests to a store over a few goroutines.
package pool

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Each calls do for 0 to n-1 on as many goroutines as there are cores, and stops
// at the first error. A panic counts as one, as no runner could catch it there.
func Each(ctx context.Context, n int, do func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			callers.Add(1)
			defer callers.Add(-1)
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("internal error in %s: %v", origin(), cause)
				}
			}()
			return do(i)
		})
	}
	return group.Wait()
}

// Fetch returns what read gives for each item, or the error of the first item that has one.
// It makes several requests at once, to hide an object store's latency.
func Fetch[In, Out any](ctx context.Context, items []In, read func(context.Context, In) (Out, error)) ([]Out, error) {
	const atOnce = 16
	var group errgroup.Group
	group.SetLimit(atOnce)
	results, errs := make([]Out, len(items)), make([]error, len(items))
	for i, item := range items {
		group.Go(func() error {
			errs[i] = ctx.Err()
			if errs[i] == nil {
				results[i], errs[i] = read(ctx, item)
			}
			return nil
		})
	}
	return results, cmp.Or(group.Wait(), cmp.Or(errs...))
}

// origin names the line that panicked, when called by a deferred function.
func origin() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s, line %d", frame.Function, frame.Line)
		}
	}
}

// A Lender holds at most one costly value for each core, and lends each to one
// goroutine at a time.
type Lender[T any] struct {
	turns  chan struct{}
	idle   chan T
	create func() T
}

// NewLender returns a Lender that calls create when it first needs each value.
func NewLender[T any](create func() T) *Lender[T] {
	cores := runtime.GOMAXPROCS(0)
	return &Lender[T]{make(chan struct{}, cores), make(chan T, cores), create}
}

// Lend waits for a value and passes it to use.
func (l *Lender[T]) Lend(use func(T)) {
	l.turns <- struct{}{}
	defer func() { <-l.turns }()
	var value T
	select {
	case value = <-l.idle:
	default:
		value = l.create()
	}
	use(value)
	l.idle <- value
}
