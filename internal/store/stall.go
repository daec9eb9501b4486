package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// A transfer has stalled if no byte moves for longestSilence. It is tried stallTries times, as a new connection often mends it.
const longestSilence, stallTries = 2 * time.Minute, 2

var errStalled = errors.New("the transfer stalled")

// watched runs a transfer for as long as it keeps calling alive, however slow it is.
// The vendors' clients set no limit of their own. The transfer must be one that can be repeated.
func watched(ctx context.Context, transfer func(ctx context.Context, alive func()) error) error {
	for range stallTries {
		trying, cancel := context.WithCancelCause(ctx)
		watchdog := time.AfterFunc(longestSilence, func() { cancel(errStalled) })
		err := transfer(trying, func() { watchdog.Reset(longestSilence) })
		watchdog.Stop()
		cancel(nil)
		if err == nil || !errors.Is(context.Cause(trying), errStalled) {
			return err
		}
	}
	return fmt.Errorf("%w for %.0f minutes\nCheck the network and the service, and repeat the command", errStalled, longestSilence.Minutes())
}

// A livelyReader calls alive after each read.
type livelyReader struct {
	io.ReadCloser
	alive func()
}

func (r livelyReader) Read(p []byte) (int, error) {
	const most = 64 << 10 // as Google's reader returns only when p is full
	defer r.alive()
	return r.ReadCloser.Read(p[:min(len(p), most)])
}
