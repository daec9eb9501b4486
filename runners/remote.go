package runners

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
)

// patience is how long a service may take over a short request.
const patience = 20 * time.Second

var (
	// ErrJobFailed marks the failure of a job that a cluster had accepted. Unless a
	// stage of ours caused it, the same job may well succeed.
	ErrJobFailed = errors.New("the job failed")
	// ErrLeftRunning means that a job could not be cancelled.
	ErrLeftRunning = errors.New("the job may still be running")
)

// portable returns a pipeline as the portable runners take it.
func portable(ctx context.Context, p *beam.Pipeline, environmentURN, config string) (*pipepb.Pipeline, error) {
	edges, _, err := p.Build()
	if err != nil {
		return nil, err
	}
	environment, err := graphx.CreateEnvironment(ctx, environmentURN, func(context.Context) string { return config })
	if err != nil {
		return nil, err
	}
	return graphx.Marshal(edges, &graphx.Options{Environment: environment})
}

// jobName returns a new one. Dataflow takes only small letters, digits and hyphens.
func jobName() string { return "condp-" + strings.ToLower(rand.Text()[:12]) }

// abandon cancels a job whose context has ended.
func abandon(ctx context.Context, job string, cancel func(context.Context) error) error {
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer stop()
	if err := cancel(grace); err != nil {
		return fmt.Errorf("%w, so cancel %s by hand: %w", ErrLeftRunning, job, err)
	}
	return ctx.Err()
}
