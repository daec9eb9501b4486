package runners

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/googleapi"
)

// messageDelay is twice the time by which a failed job's messages commonly trail its state.
const messageDelay = time.Minute

// A dataflowRegion is where jobs run.
type dataflowRegion struct {
	jobs          *df.ProjectsLocationsJobsService
	project, name string
}

func (r dataflowRegion) run(ctx context.Context, request *df.Job) error {
	// Ctrl-C waits for the job's ID, without which it could not be cancelled.
	id, err := r.create(context.WithoutCancel(ctx), request)
	if err != nil {
		return err
	}
	return follow(ctx, dataflowJob{r, id})
}

// create starts a job once, even if a reply is lost. The service refuses a
// repeated request as a conflict, and the job is then found by its name.
func (r dataflowRegion) create(ctx context.Context, request *df.Job) (id string, err error) {
	request.ClientRequestId = request.Name // a name alone conflicts only while its job is active
	mayExist := false
	err = persist(ctx, outage, func(ctx context.Context) (bool, error) {
		created, err := r.jobs.Create(r.project, r.name, request).Context(ctx).Do()
		code := statusOf(err)
		switch {
		case err == nil:
			id = created.Id
			return true, nil
		case code == http.StatusConflict:
			mayExist = true
			id, err = r.find(ctx, request.Name)
			return err == nil, err
		case code == http.StatusTooManyRequests:
			return false, err
		case code/100 == 4:
			return true, err
		case neverConnected(err):
			return !mayExist, err
		}
		mayExist = true
		return false, err
	})
	switch {
	case err == nil:
		return id, nil
	case mayExist:
		return "", fmt.Errorf("%w, so look for %s on Dataflow, and cancel it by hand: %w", ErrLeftRunning, request.Name, err)
	}
	return "", fmt.Errorf("the Dataflow service did not take the job: %w", err)
}

func (r dataflowRegion) find(ctx context.Context, name string) (id string, err error) {
	err = r.jobs.List(r.project, r.name).Name(name).Pages(ctx, func(page *df.ListJobsResponse) error {
		for _, listed := range page.Jobs {
			if listed.Name == name {
				id = listed.Id
			}
		}
		return nil
	})
	if err == nil && id == "" {
		err = errors.New("the service has the job, but does not list it")
	}
	return id, err
}

// statusOf returns the HTTP status of the service's refusal, or 0 for any other error.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return refusal.Code
	}
	return 0
}

func neverConnected(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

type dataflowJob struct {
	region dataflowRegion
	id     string
}

func (j dataflowJob) String() string { return j.id + " on Dataflow" }

func (j dataflowJob) state(ctx context.Context) (state, error) {
	now, err := j.region.jobs.Get(j.region.project, j.region.name, j.id).Context(ctx).Do()
	if err != nil {
		return running, err
	}
	switch now.CurrentState {
	case "JOB_STATE_DONE":
		return done, nil
	case "JOB_STATE_FAILED":
		return failed, nil
	case "JOB_STATE_CANCELLED", "JOB_STATE_DRAINED", "JOB_STATE_UPDATED":
		return cancelled, nil
	}
	return running, nil
}

// failure is no ErrJobFailed, as Dataflow has already tried each bundle again.
func (j dataflowJob) failure(ctx context.Context) error {
	var causes []string
	list := j.region.jobs.Messages.List(j.region.project, j.region.name, j.id).MinimumImportance("JOB_MESSAGE_ERROR")
	_ = persist(ctx, messageDelay, func(ctx context.Context) (bool, error) { // the job's failure matters more than this one
		err := list.Pages(ctx, func(page *df.ListJobMessagesResponse) error {
			for _, message := range page.JobMessages {
				causes = append(causes, message.MessageText)
			}
			return nil
		})
		return len(causes) > 0, err
	})
	if len(causes) == 0 {
		return fmt.Errorf("the job %s failed, and has given no reason yet\nSee its log in Google Cloud's console", j)
	}
	return fmt.Errorf("the job %s failed: %s", j, strings.Join(causes, "\n"))
}

func (j dataflowJob) cancel(ctx context.Context) error {
	_, err := j.region.jobs.Update(j.region.project, j.region.name, j.id, &df.Job{RequestedState: "JOB_STATE_CANCELLED"}).Context(ctx).Do()
	if statusOf(err) == http.StatusBadRequest && strings.Contains(err.Error(), "not yet ready") {
		return errStarting
	}
	return err
}
