package runners

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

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
	// A job is polled at first often, and then ever less. So many polls in a row may fail.
	firstPoll, longestPoll, pollFailures = 100 * time.Millisecond, 15 * time.Second, 8
)

// dataflow submits jobs as the SDK's runner does. That one stages the binary
// again for each job, and can neither cancel a job nor say why it failed.
type dataflow struct {
	Config
	worker staged
}

func newDataflow(c Config) (executor, error) {
	var missing []string
	for _, required := range [][2]string{{"--project", c.Project}, {"--region", c.Region}, {"--staging-location", c.StagingLocation}} {
		if required[1] == "" {
			missing = append(missing, required[0])
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("the dataflow runner needs %s", strings.Join(missing, ", "))
	}
	c.StagingLocation = strings.TrimSuffix(c.StagingLocation, "/")
	c.TempLocation = cmp.Or(c.TempLocation, c.StagingLocation+"/tmp")
	for _, location := range []string{c.StagingLocation, c.TempLocation} {
		if !strings.HasPrefix(location, "gs://") {
			return nil, fmt.Errorf("the staging and temp locations must start with gs://, and %s does not", location)
		}
	}
	if c.Workers < 0 {
		return nil, fmt.Errorf("--workers is %d, but must be at least 1", c.Workers)
	}
	var err error
	c.WorkerBinary, err = linuxBinary(c.WorkerBinary, c.WorkerType)
	return (&dataflow{Config: c}).execute, err
}

func (d *dataflow) execute(ctx context.Context, p *beam.Pipeline) error {
	job, err := d.describe(ctx, p)
	if err != nil {
		return err
	}
	// Ctrl-C waits for the job's ID, without which it could not be cancelled.
	client, err := dataflowlib.NewClient(context.WithoutCancel(ctx), d.Endpoint)
	if err != nil {
		return fmt.Errorf("connecting to Dataflow: %w", err)
	}
	jobs := client.Projects.Locations.Jobs
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*patience)
	defer cancel()
	if job, err = jobs.Create(d.Project, d.Region, job).Context(creating).Do(); err != nil {
		return fmt.Errorf("the Dataflow service did not take the job: %w", err)
	}
	if err = d.await(ctx, jobs, job.Id); ctx.Err() != nil {
		return abandon(ctx, job.Id, func(ctx context.Context) error {
			_, err := jobs.Update(d.Project, d.Region, job.Id, &df.Job{RequestedState: "JOB_STATE_CANCELLED"}).Context(ctx).Do()
			return err
		})
	}
	return err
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

func (d *dataflow) await(ctx context.Context, jobs *df.ProjectsLocationsJobsService, id string) error {
	for pause, failures := firstPoll, 0; ; pause = min(2*pause, longestPoll) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		polling, cancel := context.WithTimeout(ctx, patience)
		job, err := jobs.Get(d.Project, d.Region, id).Context(polling).Do()
		cancel()
		if err != nil {
			if failures++; failures == pollFailures {
				return fmt.Errorf("%w, so look for %s in the console: %w", ErrLeftRunning, id, err)
			}
			continue
		}
		switch failures = 0; job.CurrentState {
		case "JOB_STATE_DONE":
			return nil
		case "JOB_STATE_FAILED":
			return fmt.Errorf("the job %s failed on Dataflow: %s", id, d.causes(ctx, jobs, id))
		case "JOB_STATE_CANCELLED", "JOB_STATE_DRAINED", "JOB_STATE_UPDATED":
			return fmt.Errorf("the job %s was cancelled", id)
		}
	}
}

// causes returns the first of a failed job's error messages.
func (d *dataflow) causes(ctx context.Context, jobs *df.ProjectsLocationsJobsService, id string) string {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	page, err := jobs.Messages.List(d.Project, d.Region, id).MinimumImportance("JOB_MESSAGE_ERROR").Context(ctx).Do()
	if err != nil {
		return "its messages are in the console"
	}
	var texts []string
	for _, message := range page.JobMessages {
		texts = append(texts, message.MessageText)
	}
	return strings.Join(texts, "\n")
}
