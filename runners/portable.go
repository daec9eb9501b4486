package runners

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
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
