package runners

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"
)

const (
	flinkParallelism = 4 // the default number of shards
	// idleMillis keeps a worker alive between a job's stages, and its shards' data with it.
	idleMillis = 60_000
)

// flink submits jobs to Beam's job server for a Flink cluster. Each task manager
// starts condp as a worker process.
type flink struct{ Config }

func newFlink(c Config) (executor, error) {
	if _, _, err := net.SplitHostPort(c.Endpoint); err != nil {
		return nil, errors.New("the flink runner needs --endpoint HOST:PORT, the address of Beam's job server")
	}
	if c != (Config{Runner: c.Runner, Endpoint: c.Endpoint, Workers: c.Workers, WorkerBinary: c.WorkerBinary, TempLocation: c.TempLocation}) {
		return nil, errors.New("the flink runner takes only --endpoint, --workers, --worker-binary and --temp-location")
	}
	if c.Workers < 0 {
		return nil, fmt.Errorf("--workers is %d, but must be at least 1", c.Workers)
	}
	self, err := os.Executable()
	c.WorkerBinary = cmp.Or(c.WorkerBinary, self)
	return flink{c}.execute, err
}

func (f flink) execute(ctx context.Context, p *beam.Pipeline) (err error) {
	connection, err := dial(f.Endpoint)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, connection.Close()) }()
	client := jobpb.NewJobServiceClient(connection)
	id, err := f.submit(ctx, client, p)
	if err != nil {
		return fmt.Errorf("the job server at %s did not take the job: %w\nCheck --endpoint, and that the server is running", f.Endpoint, err)
	}
	if err = await(ctx, client, id); ctx.Err() != nil {
		return abandon(ctx, id, func(ctx context.Context) error {
			_, err := client.Cancel(ctx, &jobpb.CancelJobRequest{JobId: id})
			return err
		})
	}
	return err
}

// dial connects without TLS, which Beam's job server does not offer.
func dial(address string) (*grpc.ClientConn, error) {
	const largestMessage = 64 << 20
	return grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestMessage)))
}

func (f flink) submit(ctx context.Context, client jobpb.JobServiceClient, p *beam.Pipeline) (string, error) {
	command, err := json.Marshal(map[string]string{"command": f.WorkerBinary})
	if err != nil {
		return "", err
	}
	pipeline, err := portable(ctx, p, graphx.URNEnvProcess, string(command))
	if err != nil {
		return "", err
	}
	for _, environment := range pipeline.GetComponents().GetEnvironments() {
		environment.Dependencies = nil // the binary is in place
	}
	name := jobName()
	options, err := structpb.NewStruct(map[string]any{
		"beam:option:job_name:v1":                 name,
		"beam:option:experiments:v1":              []any{"beam_fn_api"},
		"beam:option:parallelism:v1":              strconv.Itoa(cmp.Or(f.Workers, flinkParallelism)),
		"beam:option:environment_cache_millis:v1": strconv.Itoa(idleMillis),
	})
	if err != nil {
		return "", err
	}
	// Ctrl-C waits for the job's ID, without which it could not be cancelled.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	prepared, err := client.Prepare(ctx, &jobpb.PrepareJobRequest{Pipeline: pipeline, PipelineOptions: options, JobName: name})
	if err != nil {
		return "", err
	}
	// The server runs a job only after staging, even of nothing.
	staging, err := dial(prepared.GetArtifactStagingEndpoint().GetUrl())
	if err != nil {
		return "", err
	}
	if err := errors.Join(runnerlib.StageViaPortableAPI(ctx, staging, "", prepared.GetStagingSessionToken()), staging.Close()); err != nil {
		return "", err
	}
	return runnerlib.Submit(ctx, client, prepared.GetPreparationId(), prepared.GetStagingSessionToken())
}

// await follows a job's messages to its end. The SDK's own loop takes a cancelled
// job for a finished one.
func await(ctx context.Context, client jobpb.JobServiceClient, id string) error {
	stream, err := client.GetMessageStream(ctx, &jobpb.JobMessagesRequest{JobId: id})
	state, cause := jobpb.JobState_UNSPECIFIED, ""
	for err == nil && state != jobpb.JobState_DONE {
		var update *jobpb.JobMessagesResponse
		update, err = stream.Recv()
		state = cmp.Or(update.GetStateResponse().GetState(), state)
		if message := update.GetMessageResponse(); message.GetImportance() == jobpb.JobMessage_JOB_MESSAGE_ERROR {
			cause = message.GetMessageText()
		}
	}
	if errors.Is(err, io.EOF) { // the job may have ended before the stream began
		var last *jobpb.JobStateEvent
		last, err = client.GetState(ctx, &jobpb.GetJobStateRequest{JobId: id})
		state = cmp.Or(last.GetState(), state)
	}
	switch state {
	case jobpb.JobState_DONE:
		return nil
	case jobpb.JobState_CANCELLED:
		return fmt.Errorf("the job %s was cancelled", id)
	case jobpb.JobState_FAILED:
		return fmt.Errorf("%w on Flink: %s", ErrJobFailed, cmp.Or(cause, "see the job server's log"))
	}
	return fmt.Errorf("lost touch with the job server: %w", cmp.Or(err, io.ErrUnexpectedEOF))
}
