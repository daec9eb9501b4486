package runners

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/structpb"
)

// A fakeFlink is a job server on the machine "head", and the cluster behind it.
// Its job reaches the cluster after jobStarts, and is done after jobEnds.
type fakeFlink struct {
	jobpb.JobServiceClient
	master    string
	away      func(age time.Duration) bool // when the job server cannot be reached
	made      time.Time
	cancelled bool
}

func (f *fakeFlink) follow(ctx context.Context) error {
	f.made = time.Now()
	mux := http.NewServeMux()
	mux.HandleFunc("GET head/jobs/overview", func(w http.ResponseWriter, _ *http.Request) {
		ours := ""
		if time.Since(f.made) >= jobStarts {
			ours = `, {"jid": "ours", "name": "condp-a"}`
		}
		fmt.Fprintf(w, `{"jobs": [{"jid": "theirs", "name": "another"}%s]}`, ours)
	})
	mux.HandleFunc("PATCH head/jobs/ours", func(w http.ResponseWriter, _ *http.Request) {
		f.cancelled = true
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprint(w, "{}")
	})
	j := serverJob{client: f, endpoint: "head:8099", runner: "flink", name: "condp-a", id: "first"}
	return follow(ctx, flinkJob{j, &http.Client{Transport: wire{mux}}})
}

func (f *fakeFlink) GetState(context.Context, *jobpb.GetJobStateRequest, ...grpc.CallOption) (*jobpb.JobStateEvent, error) {
	switch age := time.Since(f.made); {
	case f.away != nil && f.away(age):
		return nil, errors.New("connection reset")
	case age < jobEnds:
		return &jobpb.JobStateEvent{State: jobpb.JobState_RUNNING}, nil
	}
	return &jobpb.JobStateEvent{State: jobpb.JobState_DONE}, nil
}

func (f *fakeFlink) GetJobs(context.Context, *jobpb.GetJobsRequest, ...grpc.CallOption) (*jobpb.GetJobsResponse, error) {
	options, err := structpb.NewStruct(map[string]any{"beam:option:flink_master:v1": f.master})
	return &jobpb.GetJobsResponse{JobInfo: []*jobpb.JobInfo{{JobId: "first", PipelineOptions: options}}}, err
}

func TestAJobIsFollowedThroughABrokenConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeFlink{away: func(age time.Duration) bool { return age%(3*time.Minute) > 2*time.Minute }}
		if err := f.follow(t.Context()); err != nil || time.Since(f.made) < jobEnds {
			t.Errorf("after %v got %v", time.Since(f.made), err)
		}
		f.away = func(age time.Duration) bool { return age > time.Minute }
		wantError(t, f.follow(t.Context()), ErrLeftRunning, "condp-a on flink")
	})
}

func TestAJobIsCancelledOnFlinkItself(t *testing.T) {
	for _, master := range []string{"localhost:8081", "http://head:8081", "head"} {
		synctest.Test(t, func(t *testing.T) {
			f := &fakeFlink{master: master}
			wantError(t, f.follow(interruptedAfter(t, time.Second)), context.Canceled)
			if !f.cancelled {
				t.Errorf("the job runs on at %s", master)
			}
		})
	}
	for _, master := range []string{"[auto]", "hidden:8081"} {
		synctest.Test(t, func(t *testing.T) {
			f := &fakeFlink{master: master}
			wantError(t, f.follow(interruptedAfter(t, time.Second)), ErrLeftRunning, "cancel condp-a on flink by hand")
		})
	}
}

// A stagesAt is a job server that names an address for staging.
type stagesAt struct {
	jobpb.JobServiceClient
	address string
}

func (s stagesAt) Prepare(context.Context, *jobpb.PrepareJobRequest, ...grpc.CallOption) (*jobpb.PrepareJobResponse, error) {
	return &jobpb.PrepareJobResponse{ArtifactStagingEndpoint: &pipepb.ApiServiceDescriptor{Url: s.address}}, nil
}

func TestAJobServersLocalhostIsItsOwnMachine(t *testing.T) {
	for address, want := range map[string]string{"localhost:8098": "head:8098", "127.0.0.1:8098": "head:8098", "[::1]:1": "head:1", "stage:8098": "stage:8098"} {
		if got := seenFromHere(address, "head:8099"); got != want {
			t.Errorf("%s became %s, want %s", address, got, want)
		}
	}

	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || closed.Close() != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(closed.Addr().String())
	server := jobServer{Config: Config{Endpoint: closed.Addr().String()}}
	_, err = server.submit(t.Context(), stagesAt{address: "localhost:" + port}, nil)
	wantError(t, err, nil, "stages at 127.0.0.1:"+port, "--job-host")
}
