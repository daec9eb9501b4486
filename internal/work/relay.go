package work

import (
	"cmp"
	"context"

	"condp/internal/shuffle"
)

// A Relay makes a call on a DoFn's own goroutine, and waits for it. Beam takes elements from one goroutine at a
// time, and reports a later DoFn's error by a panic, which must reach it there.
type Relay func(call func())

// Relayed runs do on another goroutine, and meanwhile makes the calls of its relay. Once ctx is done they may be dropped, and it fails.
func Relayed(ctx context.Context, do func(context.Context, Relay) error) error {
	ctx, cancel := context.WithCancel(ctx)
	calls, ended := make(chan func()), make(chan struct{})
	defer func() {
		cancel()
		<-ended
	}()
	var err error
	go func() {
		defer close(ended)
		err = do(ctx, func(call func()) {
			made := make(chan struct{})
			select {
			case calls <- func() { defer close(made); call() }:
				<-made
			case <-ctx.Done():
			}
		})
	}()
	for {
		select {
		case call := <-calls:
			call()
		case <-ended:
			return cmp.Or(err, ctx.Err())
		}
	}
}

// EmitRecords is like EachInOrder, and emits the records that do flushes.
func (b Batch) EmitRecords(ctx context.Context, emit func(shuffle.Record), do func(ctx context.Context, i int, flush func([]shuffle.Record)) error) error {
	return Relayed(ctx, func(ctx context.Context, relay Relay) error {
		flush := func(records []shuffle.Record) {
			relay(func() {
				for _, r := range records {
					emit(r)
				}
			})
		}
		return b.EachInOrder(ctx, func(ctx context.Context, i int) error { return do(ctx, i, flush) })
	})
}
