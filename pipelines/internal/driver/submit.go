package driver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/store"
	"condp/runners"
	"condp/schemas/fault"
)

// resubmissions is how often a job is tried again when the cluster failed it.
const resubmissions = 2

// A fatal error is not about the cells in hand, so the others would meet it too.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func isFatal(err error) bool {
	if err == nil {
		return false
	}
	// Only an error's text comes back from a worker.
	text := err.Error()
	return errors.As(err, new(fatal)) || strings.Contains(text, syscall.ENOSPC.Error()) ||
		strings.Contains(text, store.ErrTakenOver.Error()) || strings.Contains(text, store.ErrUnseen.Error())
}

// submit runs a pipeline, and calls watch before, during and after it. Workers
// may be anywhere, so the driver learns of their progress from storage alone.
func (d Driver) submit(ctx context.Context, branches []func(beam.Scope), watch func() error) error {
	for attempt := 0; ; attempt++ {
		err := d.follow(ctx, branches, watch)
		switch sealed := fault.Unseal(err); {
		case err == nil:
			return nil
		case sealed != nil:
			return sealed
		case !errors.Is(err, runners.ErrJobFailed) || attempt == resubmissions:
			return fatal{brief(err)}
		}
		d.Progress.Warn(fmt.Sprintf("%v\nTrying it again.", brief(err)))
	}
}

// brief cuts a Java stack trace from an error.
func brief(err error) error {
	if first, _, traced := strings.Cut(err.Error(), "\n\tat "); traced {
		return errors.New(first)
	}
	return err
}

type observerKey struct{}

// Observe returns a context under which each pipeline is shown to a function before it is submitted. The docs' graphs are drawn so.
func Observe(ctx context.Context, observe func(build func(beam.Scope))) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

func (d Driver) follow(ctx context.Context, branches []func(beam.Scope), watch func() error) error {
	if err := watch(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	whole := func(s beam.Scope) {
		for i, build := range branches {
			build(s.Scope(fmt.Sprint("Branch", i)))
		}
	}
	if observe, ok := ctx.Value(observerKey{}).(func(func(beam.Scope))); ok {
		observe(whole)
	}
	go func() { done <- d.Runner.Run(ctx, whole) }()
	abandon := func(cause error) error {
		if d.Runner.Cloud {
			d.Progress.Warn("cancelling the job, which takes minutes if it is still starting\nA second Ctrl-C would leave it running.")
		}
		cancel()
		if left := <-done; errors.Is(left, runners.ErrLeftRunning) {
			return left
		}
		return cause
	}
	ticker := time.NewTicker(d.Runner.Poll)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			if err != nil {
				return err
			}
			return watch()
		case <-ctx.Done():
			return abandon(ctx.Err())
		case <-ticker.C:
		}
		if err := watch(); err != nil {
			return abandon(err)
		}
	}
}
