package pipelines_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/protox"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"condp/internal/prismtest"
	"condp/internal/specfile"
	"condp/internal/store"
	"condp/pipelines"
	"condp/runners"
	"condp/schemas/fault"
)

// A fakeDataflow serves the few methods of the API that a driver uses. It runs a
// job's staged graph on prism, in processes of the staged binary. The service's
// delays and refusals are in the fake of package runners, which has a clock of its own.
type fakeDataflow struct {
	fnpb.UnimplementedBeamFnExternalWorkerPoolServer
	t      *testing.T
	states func(poll int) string // if set, the job does not run, and these are its states
	runs   sync.WaitGroup

	mu        sync.Mutex
	jobs      []df.Job
	largest   int // graph
	polls     int
	running   bool
	failure   error
	cancelled []string
	binary    string
	pool      string
	prism     jobpb.JobServiceClient
}

func newDataflow(t *testing.T) (*fakeDataflow, pipelines.Options) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the test binary must be able to stand in for the worker")
	}
	f, mux := &fakeDataflow{t: t}, http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) any{
		"POST ": f.create, "GET /{job}": f.poll, "PUT /{job}": f.cancel, "GET /{job}/messages": f.messages,
	} {
		method, path, _ := strings.Cut(pattern, " ")
		mux.HandleFunc(method+" /v1b3/projects/lab/locations/europe-west4/jobs"+path, func(w http.ResponseWriter, r *http.Request) {
			f.mu.Lock()
			defer f.mu.Unlock()
			if reply := answer(r); reply == nil || r.Header.Get("Authorization") != "Bearer throw-away" {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				f.must(json.NewEncoder(w).Encode(reply))
			}
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(f.runs.Wait)
	t.Cleanup(server.Close)
	o := options(t, "dataflow")
	o.Out = "gs://runs/" + t.Name() + "/run"
	check(t, store.RemoveAll(t.Context(), o.Out))
	o.Runner = runners.Config{
		Runner: "dataflow", Endpoint: server.URL, Project: "lab", Region: "europe-west4", StagingLocation: "gs://runs/staging/",
		Workers: 3, WorkerType: "n2-standard-4", ServiceAccount: "worker@lab.example", Network: "private",
	}
	return f, o
}

func (f *fakeDataflow) must(err error) {
	if err != nil {
		f.t.Error(err)
	}
}

func (f *fakeDataflow) create(r *http.Request) any {
	var job df.Job
	f.must(json.NewDecoder(r.Body).Decode(&job))
	job.Id = strconv.Itoa(len(f.jobs))
	f.jobs, f.polls, f.running = append(f.jobs, job), 0, f.states == nil
	if f.running { // The service answers at once. A driver that had to wait would submit again.
		f.runs.Go(func() {
			err := f.run(f.t.Context(), job)
			f.mu.Lock()
			defer f.mu.Unlock()
			f.failure, f.running = err, false
		})
	}
	return job
}

func (f *fakeDataflow) poll(*http.Request) any {
	state := "JOB_STATE_DONE"
	f.polls++
	if f.states != nil {
		state = f.states(f.polls)
	} else if f.running {
		state = "JOB_STATE_RUNNING"
	} else if f.failure != nil {
		state = "JOB_STATE_FAILED"
	}
	if state == "" {
		return nil
	}
	return df.Job{CurrentState: state}
}

func (f *fakeDataflow) cancel(r *http.Request) any {
	var job df.Job
	f.must(json.NewDecoder(r.Body).Decode(&job))
	f.cancelled = append(f.cancelled, r.PathValue("job")+" "+job.RequestedState)
	return job
}

func (f *fakeDataflow) messages(*http.Request) any {
	return df.ListJobMessagesResponse{JobMessages: []*df.JobMessage{{MessageText: f.failure.Error()}}}
}

// fetch returns a staged file, as a worker would check it.
func (f *fakeDataflow) fetch(ctx context.Context, url, hash string) []byte {
	content, err := store.Read(ctx, url)
	f.must(err)
	if fmt.Sprintf("%x", sha256.Sum256(content)) != hash {
		f.t.Errorf("%s does not have the hash %s", url, hash)
	}
	return content
}

func (f *fakeDataflow) run(ctx context.Context, job df.Job) error {
	var sdk struct {
		Options struct{ PipelineURL, PipelineProtoHash string }
	}
	var graph pipepb.Pipeline
	f.must(json.Unmarshal(job.Environment.SdkPipelineOptions, &sdk))
	f.must(proto.Unmarshal(f.fetch(ctx, sdk.Options.PipelineURL, sdk.Options.PipelineProtoHash), &graph))
	f.largest = max(f.largest, proto.Size(&graph))
	for _, environment := range graph.GetComponents().GetEnvironments() {
		var artifact pipepb.ArtifactUrlPayload
		f.must(proto.Unmarshal(environment.GetDependencies()[0].GetTypePayload(), &artifact))
		if f.prism == nil {
			f.start(f.fetch(ctx, artifact.GetUrl(), artifact.GetSha256()))
		}
		environment.Urn, environment.Dependencies = graphx.URNEnvExternal, nil
		environment.Payload = protox.MustEncode(&pipepb.ExternalPayload{Endpoint: &pipepb.ApiServiceDescriptor{Url: f.pool}})
	}
	prepared, err := f.prism.Prepare(ctx, &jobpb.PrepareJobRequest{Pipeline: &graph, JobName: job.Name, PipelineOptions: &structpb.Struct{}})
	f.must(err)
	id, err := runnerlib.Submit(ctx, f.prism, prepared.GetPreparationId(), "")
	f.must(err)
	return runnerlib.WaitForCompletion(ctx, f.prism, id)
}

func (f *fakeDataflow) start(binary []byte) {
	f.binary = filepath.Join(f.t.TempDir(), "worker")
	f.must(os.WriteFile(f.binary, binary, 0o700))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	server := grpc.NewServer()
	fnpb.RegisterBeamFnExternalWorkerPoolServer(server, f)
	go func() { _ = server.Serve(listener) }()
	f.t.Cleanup(server.Stop)
	f.pool = listener.Addr().String()
	connection, err := grpc.NewClient(prismtest.Endpoint(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	f.must(err)
	f.t.Cleanup(func() { f.must(connection.Close()) })
	f.prism = jobpb.NewJobServiceClient(connection)
}

// StartWorker gives the binary the arguments that the boot program of Beam's container does.
func (f *fakeDataflow) StartWorker(_ context.Context, r *fnpb.StartWorkerRequest) (*fnpb.StartWorkerResponse, error) {
	worker := exec.CommandContext(f.t.Context(), f.binary, "--worker=true", "--id="+r.GetWorkerId(),
		"--logging_endpoint="+r.GetLoggingEndpoint().GetUrl(), "--control_endpoint="+r.GetControlEndpoint().GetUrl(), "--semi_persist_dir="+os.TempDir())
	go func() { _ = worker.Run() }()
	return &fnpb.StartWorkerResponse{}, nil
}

func TestDataflowJobsGiveTheSameBits(t *testing.T) {
	if prismtest.Endpoint() == "" {
		t.Skip("the fake runs its jobs on the prism of scripts/with-prism")
	}
	f, o := newDataflow(t)
	sameRuns(t, string(runSmall(t, options(t, "direct"))), download(t, string(runSmall(t, o)), t.TempDir()))
	// A job takes minutes to start, so a whole training must fit in one, and well within 10 MB.
	if len(f.jobs) != 6 || f.largest > 5<<20 {
		t.Errorf("there were %d jobs, of up to %d bytes", len(f.jobs), f.largest)
	}
	for _, job := range f.jobs {
		environment, pool := job.Environment, job.Environment.WorkerPools[0]
		got := fmt.Sprintln(job.ProjectId, job.Type, environment.TempStoragePrefix, environment.ServiceAccountEmail,
			pool.NumWorkers, pool.AutoscalingSettings.Algorithm, pool.MachineType, pool.Network)
		if want := "lab JOB_TYPE_BATCH gs://runs/staging/tmp worker@lab.example 3 AUTOSCALING_ALGORITHM_NONE n2-standard-4 private\n"; got != want {
			t.Errorf("the job is %s, want %s", got, want)
		}
		if !regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`).MatchString(job.Name) || !slices.Contains(environment.Experiments, "use_runner_v2") {
			t.Errorf("the job is named %s, and has the experiments %v", job.Name, environment.Experiments)
		}
		if first := f.jobs[0].Environment.WorkerPools[0]; pool.Packages[0].Location != first.Packages[0].Location {
			t.Error("the binary was staged again")
		}
	}

	// A stage's own error comes back as it is.
	s, err := pipelines.LoadSpec(t.Context(), "lv", []string{"parameters.alpha=1e4", "training.parameters.beta=[-1, -1]", "new.environments=1"})
	check(t, err)
	o.Overwrite = true
	if _, err := pipelines.Simulate(t.Context(), s, o); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), "cannot simulate") {
		t.Errorf("a system that blows up gave %v", err)
	}
}

func TestDataflowJobsThatEndBadly(t *testing.T) {
	f, o := newDataflow(t)
	f.failure = errors.New("the zone has no machines")
	run := func(ctx context.Context, states ...string) error {
		f.mu.Lock()
		f.states = func(poll int) string { return states[min(poll, len(states))-1] }
		f.mu.Unlock()
		_, err := pipelines.Run(ctx, specfile.Alone(smallSpec(t)), pipelines.Selection{Models: []string{"condp", "gru"}}, o)
		return err
	}
	for want, states := range map[string][]string{
		"the zone has no machines": {"JOB_STATE_PENDING", "", "JOB_STATE_FAILED"}, // one poll is not answered
		"was cancelled":            {"JOB_STATE_CANCELLING", "JOB_STATE_CANCELLED"},
	} {
		before := len(f.jobs)
		if err := run(t.Context(), states...); err == nil || fault.IsInput(err) || !strings.Contains(err.Error(), want) || len(f.jobs) != before+1 {
			t.Errorf("after %d jobs got %v, want %q after one", len(f.jobs)-before, err, want)
		}
	}

	ctx, interrupt := context.WithCancel(t.Context())
	f.states = func(int) string { interrupt(); return "JOB_STATE_RUNNING" }
	_, err := pipelines.Run(ctx, specfile.Alone(smallSpec(t)), pipelines.Selection{}, o)
	if !errors.Is(err, context.Canceled) || !slices.Equal(f.cancelled, []string{"2 JOB_STATE_CANCELLED"}) {
		t.Errorf("Ctrl-C gave %v, and the requests %v", err, f.cancelled)
	}
}
