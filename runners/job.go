package runners

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	patience     = 20 * time.Second // for one request to a service
	outage       = 2 * time.Minute  // for a service that fails every request
	longestStart = 10 * time.Minute // for a job to become one that can be cancelled
	// A job that ends soon is noticed soon, and a long one costs few requests.
	firstPause, longestPause = 10 * time.Millisecond, 15 * time.Second
)

var (
	// ErrJobFailed marks the failure of a job that a cluster had accepted. Unless a
	// stage of ours caused it, the same job may well succeed.
	ErrJobFailed = errors.New("the job failed")
	// ErrLeftRunning means that a job could not be followed to its end, or cancelled.
	ErrLeftRunning = errors.New("the job may still be running")

	errStarting = errors.New("it is still starting")
)

type state int

const (
	running state = iota
	done
	failed
	cancelled
)

// A job is one that a service has accepted. It outlives this process.
type job interface {
	// String says how to find it in the service's own interface.
	String() string
	state(context.Context) (state, error)
	// failure explains a job that has failed.
	failure(context.Context) error
	// cancel gives errStarting if it is too early for that.
	cancel(context.Context) error
}

// follow waits for a job's end, and cancels it if ctx ends first.
func follow(ctx context.Context, j job) error {
	last, err := await(ctx, j)
	switch {
	case ctx.Err() != nil:
		if err := abandon(context.WithoutCancel(ctx), j); err != nil {
			return fmt.Errorf("%w, so cancel %s by hand: %w", ErrLeftRunning, j, err)
		}
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%w, so look for %s, and cancel it by hand: %w", ErrLeftRunning, j, err)
	case last == failed:
		return j.failure(ctx)
	case last == cancelled:
		return fmt.Errorf("the job %s was cancelled", j)
	}
	return nil
}

func await(ctx context.Context, j job) (now state, err error) {
	for start := time.Now(); err == nil && now == running; {
		if err := pause(ctx, start); err != nil {
			return now, err
		}
		err = persist(ctx, outage, func(ctx context.Context) (bool, error) {
			var err error
			now, err = j.state(ctx)
			return err == nil, err
		})
	}
	return now, err
}

func abandon(ctx context.Context, j job) error {
	const mostFailures = 3 // as someone is waiting at a terminal
	failures := 0
	return persist(ctx, longestStart, func(ctx context.Context) (bool, error) {
		if now, err := j.state(ctx); err == nil && now != running {
			return true, nil
		}
		err := j.cancel(ctx)
		if err != nil && !errors.Is(err, errStarting) {
			failures++
		}
		return err == nil || failures == mostFailures, err
	})
}

// persist repeats a request until it is settled or the limit has passed, and returns its last error.
func persist(ctx context.Context, limit time.Duration, try func(context.Context) (settled bool, err error)) error {
	const headStart = 2 * time.Second // so that no failed request is repeated at once
	for start := time.Now(); ; {
		trying, cancel := context.WithTimeout(ctx, patience)
		settled, err := try(trying)
		cancel()
		if settled || time.Since(start) >= limit {
			return err
		}
		if err := pause(ctx, start.Add(-headStart)); err != nil {
			return err
		}
	}
}

// pause sleeps for an eighth of the time since start, within bounds.
func pause(ctx context.Context, start time.Time) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(min(max(time.Since(start)/8, firstPause), longestPause)):
		return nil
	}
}
