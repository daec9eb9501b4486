package runners

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"
)

// A jobServer is prism, or Beam's server in front of a cluster. The user starts
// it, and it starts condp as a worker process, which connects to it.
type jobServer struct {
	Config
	options map[string]string   // of the pipeline, by their short names
	adopt   func(serverJob) job // adds what is particular to the runner
}

// prepare gives r the means to submit to s.
func (s jobServer) prepare(r *Runner) error {
	self, err := os.Executable()
	s.WorkerBinary = cmp.Or(s.WorkerBinary, self)
	r.execute = s.execute
	return err
}

func (s jobServer) execute(ctx context.Context, p *beam.Pipeline) (err error) {
	connection, err := dial(s.Endpoint)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, connection.Close()) }()
	j := serverJob{client: jobpb.NewJobServiceClient(connection), endpoint: s.Endpoint, runner: s.Runner, name: jobName()}
	request, err := s.describe(ctx, p, j.name)
	if err != nil {
		return err
	}
	// Ctrl-C waits for the job's ID, without which it could not be cancelled.
	if j.id, err = s.submit(context.WithoutCancel(ctx), j.client, request); err != nil {
		return err
	}
	return follow(ctx, s.adopt(j))
}

// dial connects without TLS, which Beam's job servers do not offer.
func dial(address string) (*grpc.ClientConn, error) {
	const largestMessage = 64 << 20
	return grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestMessage)))
}

func optionURN(name string) string { return "beam:option:" + name + ":v1" }

func (s jobServer) describe(ctx context.Context, p *beam.Pipeline, name string) (*jobpb.PrepareJobRequest, error) {
	command, err := json.Marshal(map[string]string{"command": s.WorkerBinary})
	if err != nil {
		return nil, err
	}
	pipeline, err := portable(ctx, p, graphx.URNEnvProcess, string(command))
	if err != nil {
		return nil, err
	}
	for _, environment := range pipeline.GetComponents().GetEnvironments() {
		environment.Dependencies = nil // the binary is in place
	}
	fields := map[string]any{optionURN("job_name"): name, optionURN("experiments"): []any{"beam_fn_api"}}
	for option, value := range s.options {
		fields[optionURN(option)] = value
	}
	options, err := structpb.NewStruct(fields)
	return &jobpb.PrepareJobRequest{Pipeline: pipeline, PipelineOptions: options, JobName: name}, err
}

func (s jobServer) submit(ctx context.Context, client jobpb.JobServiceClient, request *jobpb.PrepareJobRequest) (id string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	prepared, err := client.Prepare(ctx, request)
	if err != nil {
		return "", fmt.Errorf("the job server at %s did not take the job: %w\nCheck --endpoint, and that the server is running", s.Endpoint, err)
	}
	address := seenFromHere(prepared.GetArtifactStagingEndpoint().GetUrl(), s.Endpoint)
	if err := stageNothing(ctx, address, prepared.GetStagingSessionToken()); err != nil {
		return "", fmt.Errorf("the job server at %s stages at %s, which does not answer\n"+
			"Open that port, or start the server with --job-host and a name by which this machine reaches it.\n%w", s.Endpoint, address, err)
	}
	if id, err = runnerlib.Submit(ctx, client, prepared.GetPreparationId(), prepared.GetStagingSessionToken()); err != nil {
		return "", fmt.Errorf("%w, so look for %s on %s: %w", ErrLeftRunning, request.GetJobName(), s.Runner, err)
	}
	return id, nil
}

// stageNothing satisfies a server that runs a job only after staging.
func stageNothing(ctx context.Context, address, token string) error {
	connection, err := dial(address)
	if err != nil {
		return err
	}
	return errors.Join(runnerlib.StageViaPortableAPI(ctx, connection, "", token), connection.Close())
}

// seenFromHere returns an address that the server at endpoint has named. By
// "localhost", which is its default, the server means its own machine.
func seenFromHere(address, endpoint string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return address
	}
	server, _, _ := net.SplitHostPort(endpoint)
	return net.JoinHostPort(server, port)
}

// A serverJob is followed by polling. A stream of its messages would not survive a break in the connection.
type serverJob struct {
	client           jobpb.JobServiceClient
	endpoint, runner string
	name, id         string
}

func (j serverJob) String() string { return j.name + " on " + j.runner }

func (j serverJob) state(ctx context.Context) (state, error) {
	now, err := j.client.GetState(ctx, &jobpb.GetJobStateRequest{JobId: j.id})
	switch now.GetState() {
	case jobpb.JobState_DONE:
		return done, nil
	case jobpb.JobState_FAILED:
		return failed, nil
	case jobpb.JobState_CANCELLED, jobpb.JobState_DRAINED, jobpb.JobState_UPDATED:
		return cancelled, nil
	}
	return running, err
}

// failure reads the job's messages, which the server repeats to each new listener.
func (j serverJob) failure(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cause := "see the job server's log"
	stream, err := j.client.GetMessageStream(ctx, &jobpb.JobMessagesRequest{JobId: j.id})
	for err == nil {
		var update *jobpb.JobMessagesResponse
		update, err = stream.Recv()
		if message := update.GetMessageResponse(); message.GetImportance() == jobpb.JobMessage_JOB_MESSAGE_ERROR {
			cause = message.GetMessageText()
		}
	}
	return fmt.Errorf("%w on %s: %s", ErrJobFailed, j.runner, cause)
}

func (j serverJob) cancel(ctx context.Context) error {
	_, err := j.client.Cancel(ctx, &jobpb.CancelJobRequest{JobId: j.id})
	return err
}
