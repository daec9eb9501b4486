package runners

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/option"
)

// The fake's job starts, ends and explains itself so long after it was made.
const jobStarts, jobEnds, messagesArrive = 3 * time.Minute, 20 * time.Minute, jobEnds + 30*time.Second

// A fakeDataflow has one job, with the real service's delays and refusals.
type fakeDataflow struct {
	end       string // the job's last state
	cause     string
	lost      int // how many replies to a submission never arrive
	refusal   int // the status of every submission
	made      time.Time
	jobs      []*df.Job
	cancelled bool
}

func (f *fakeDataflow) run(ctx context.Context, t *testing.T) error {
	mux := http.NewServeMux()
	const jobs = " /v1b3/projects/lab/locations/west/jobs"
	mux.HandleFunc("POST"+jobs, f.create)
	mux.HandleFunc("GET"+jobs, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, df.ListJobsResponse{Jobs: append([]*df.Job{{Name: "another", Id: "other"}}, f.jobs...)})
	})
	mux.HandleFunc("GET"+jobs+"/first", func(w http.ResponseWriter, _ *http.Request) { answer(w, df.Job{CurrentState: f.state()}) })
	mux.HandleFunc("PUT"+jobs+"/first", f.cancel)
	mux.HandleFunc("GET"+jobs+"/first/messages", f.messages)
	service, err := df.NewService(t.Context(), option.WithEndpoint("http://127.0.0.1/"), option.WithHTTPClient(&http.Client{Transport: wire{mux}}))
	if err != nil {
		t.Fatal(err)
	}
	return dataflowRegion{service.Projects.Locations.Jobs, "lab", "west"}.run(ctx, &df.Job{Name: "condp-a"})
}

func answer(w http.ResponseWriter, reply any) { _ = json.NewEncoder(w).Encode(reply) }

func refuse(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error": {"code": %d, "message": %q}}`, status, message)
}

func (f *fakeDataflow) create(w http.ResponseWriter, _ *http.Request) {
	switch {
	case f.refusal != 0:
		refuse(w, f.refusal, "refused")
	case len(f.jobs) > 0 && f.lost == 0:
		refuse(w, http.StatusConflict, "There is already an active job named condp-a.")
	default:
		f.jobs, f.made = []*df.Job{{Name: "condp-a", Id: "first"}}, time.Now()
		if f.lost == 0 {
			answer(w, f.jobs[0])
		} else {
			f.lost--
		}
	}
}

func (f *fakeDataflow) state() string {
	switch age := time.Since(f.made); {
	case age < jobStarts:
		return "JOB_STATE_PENDING"
	case age < jobEnds:
		return "JOB_STATE_RUNNING"
	}
	return f.end
}

func (f *fakeDataflow) cancel(w http.ResponseWriter, _ *http.Request) {
	switch f.state() {
	case "JOB_STATE_PENDING":
		refuse(w, http.StatusBadRequest, "Job is not yet ready for canceling.")
	case "JOB_STATE_RUNNING":
		f.cancelled = true
		answer(w, df.Job{})
	default:
		refuse(w, http.StatusBadRequest, "Job has terminated.")
	}
}

func (f *fakeDataflow) messages(w http.ResponseWriter, _ *http.Request) {
	var page df.ListJobMessagesResponse
	if f.cause != "" && time.Since(f.made) >= messagesArrive {
		page.JobMessages = []*df.JobMessage{{MessageText: f.cause}}
	}
	answer(w, page)
}

func TestADataflowJobIsCancelledOnceItHasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeDataflow{end: "JOB_STATE_DONE"}
		wantError(t, f.run(interruptedAfter(t, time.Second), t), context.Canceled)
		if !f.cancelled {
			t.Error("the job runs on")
		}
	})
}

func TestADataflowJobThatHasJustEndedIsNotLeftRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeDataflow{end: "JOB_STATE_DONE"}
		wantError(t, f.run(interruptedAfter(t, jobEnds), t), context.Canceled)
	})
}

func TestASubmissionWhoseReplyIsLostFindsItsJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeDataflow{end: "JOB_STATE_DONE", lost: 2}
		if err := f.run(t.Context(), t); err != nil || f.state() != f.end {
			t.Errorf("got %v, of a job that is %s", err, f.state())
		}
	})
}

func TestASubmissionThatFailsSaysWhetherAJobMayExist(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wantError(t, (&fakeDataflow{refusal: http.StatusServiceUnavailable}).run(t.Context(), t), ErrLeftRunning, "condp-a")
		err := (&fakeDataflow{refusal: http.StatusForbidden}).run(t.Context(), t)
		wantError(t, err, nil, "did not take the job")
		if errors.Is(err, ErrLeftRunning) {
			t.Errorf("a refusal gave %v", err)
		}
	})
}

func TestAFailedDataflowJobWaitsForItsReason(t *testing.T) {
	for cause, want := range map[string]string{"the zone has no machines": "the zone has no machines", "": "See its log"} {
		synctest.Test(t, func(t *testing.T) {
			f := &fakeDataflow{end: "JOB_STATE_FAILED", cause: cause}
			wantError(t, f.run(t.Context(), t), nil, "first on Dataflow failed", want)
		})
	}
}
