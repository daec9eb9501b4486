package runners

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/protox"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	df "google.golang.org/api/dataflow/v1b3"
)

const (
	// workerImage is the container in which Dataflow starts the staged binary.
	workerImage = "gcr.io/cloud-dataflow/v1beta3/beam_go_sdk:" + core.SdkVersion
	maxGraph    = 10 << 20 // bytes
)

// dataflow submits jobs as the SDK's runner does. That one stages the binary
// again for each job, and can neither cancel a job nor say why it failed.
type dataflow struct {
	Config
	worker staged
}

func prepareDataflow(r *Runner, c Config) error {
	var missing []string
	for _, required := range [][2]string{{"--project", c.Project}, {"--region", c.Region}, {"--staging-location", c.StagingLocation}} {
		if required[1] == "" {
			missing = append(missing, required[0])
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the dataflow runner needs %s", strings.Join(missing, ", "))
	}
	c.StagingLocation = strings.TrimSuffix(c.StagingLocation, "/")
	c.TempLocation = cmp.Or(c.TempLocation, c.StagingLocation+"/tmp")
	for _, location := range []string{c.StagingLocation, c.TempLocation} {
		if !strings.HasPrefix(location, "gs://") {
			return fmt.Errorf("the staging and temp locations must start with gs://, and %s does not", location)
		}
	}
	if err := c.checkWorkers(); err != nil {
		return err
	}
	var err error
	c.WorkerBinary, r.Warning, err = linuxBinary(c.WorkerBinary, c.WorkerType)
	r.execute = (&dataflow{Config: c}).execute
	return err
}

func (d *dataflow) execute(ctx context.Context, p *beam.Pipeline) error {
	request, err := d.describe(ctx, p)
	if err != nil {
		return err
	}
	// The client outlives Ctrl-C, to cancel the job.
	client, err := dataflowlib.NewClient(context.WithoutCancel(ctx), d.Endpoint)
	if err != nil {
		return fmt.Errorf("connecting to Dataflow: %w", err)
	}
	return dataflowRegion{client.Projects.Locations.Jobs, d.Project, d.Region}.run(ctx, request)
}

// describe stages what a job needs, and returns the request for it.
func (d *dataflow) describe(ctx context.Context, p *beam.Pipeline) (*df.Job, error) {
	pipeline, err := portable(ctx, p, graphx.URNEnvDocker, workerImage)
	if err != nil {
		return nil, err
	}
	if d.worker.url == "" {
		if d.worker, err = stageBinary(ctx, d.StagingLocation, d.WorkerBinary); err != nil {
			return nil, err
		}
	}
	artifact := protox.MustEncode(&pipepb.ArtifactUrlPayload{Url: d.worker.url, Sha256: d.worker.hash})
	if err := graphx.UpdateDefaultEnvWorkerType(graphx.URNArtifactURLType, artifact, pipeline); err != nil {
		return nil, err
	}
	graph := protox.MustEncode(pipeline)
	if len(graph) > maxGraph {
		return nil, fmt.Errorf("the job's graph has %d bytes, and Dataflow takes %d", len(graph), maxGraph)
	}
	model, err := stage(ctx, d.StagingLocation, "model", graph)
	if err != nil {
		return nil, err
	}
	options := &dataflowlib.JobOptions{
		Name: jobName(), Project: d.Project, Region: d.Region, TempLocation: d.TempLocation,
		Experiments: []string{"beam_fn_api", "use_runner_v2", "use_unified_worker", "use_portable_job_submission"},
		MachineType: d.WorkerType, ServiceAccountEmail: d.ServiceAccount, Network: d.Network, Subnetwork: d.Subnetwork,
		ContainerImage: workerImage, WorkerHash: d.worker.hash,
	}
	if d.Workers > 0 {
		options.NumWorkers, options.Algorithm = int64(d.Workers), "NONE"
	}
	return dataflowlib.Translate(ctx, pipeline, options, d.worker.url, model.url, model.hash)
}
