package runners

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
)

const (
	flinkParallelism = 4 // the default number of shards
	// idleMillis keeps a worker alive between a job's stages, and its shards' data with it.
	idleMillis = 60_000
)

// prepareFlink submits to Beam's job server for a Flink cluster.
func prepareFlink(r *Runner, c Config) error {
	if _, _, err := net.SplitHostPort(c.Endpoint); err != nil {
		return errors.New("the flink runner needs --endpoint HOST:PORT, the address of Beam's job server")
	}
	if c != (Config{Runner: c.Runner, Endpoint: c.Endpoint, Workers: c.Workers, WorkerBinary: c.WorkerBinary, TempLocation: c.TempLocation}) {
		return errors.New("the flink runner takes only --endpoint, --workers, --worker-binary and --temp-location")
	}
	if err := c.checkWorkers(); err != nil {
		return err
	}
	options := map[string]string{
		"parallelism":              strconv.Itoa(cmp.Or(c.Workers, flinkParallelism)),
		"environment_cache_millis": strconv.Itoa(idleMillis),
	}
	adopt := func(j serverJob) job { return flinkJob{j, http.DefaultClient} }
	return jobServer{Config: c, options: options, adopt: adopt}.prepare(r)
}

// A flinkJob is cancelled through Flink's own REST API. The job server would only
// stop waiting for it, and call it cancelled while it ran on.
type flinkJob struct {
	serverJob
	rest *http.Client
}

func (j flinkJob) cancel(ctx context.Context) error {
	master, err := j.master(ctx)
	if err != nil {
		return err
	}
	var overview struct {
		Jobs []struct {
			ID   string `json:"jid"`
			Name string `json:"name"`
		} `json:"jobs"`
	}
	if err := j.call(ctx, http.MethodGet, master+"/jobs/overview", &overview); err != nil {
		return err
	}
	for _, listed := range overview.Jobs {
		if listed.Name == j.name {
			return j.call(ctx, http.MethodPatch, master+"/jobs/"+listed.ID+"?mode=cancel", &struct{}{})
		}
	}
	return errStarting // the job server is still translating it
}

// master returns the URL of the cluster, which the job server has added to the job's options.
func (j flinkJob) master(ctx context.Context) (string, error) {
	all, err := j.client.GetJobs(ctx, &jobpb.GetJobsRequest{})
	if err != nil {
		return "", err
	}
	for _, listed := range all.GetJobInfo() {
		address := listed.GetPipelineOptions().GetFields()[optionURN("flink_master")].GetStringValue()
		embedded := address == "" || address == "[auto]" || address == "[local]"
		if listed.GetJobId() != j.id || embedded {
			continue
		}
		address = strings.TrimPrefix(address, "http://")
		if !strings.Contains(address, ":") {
			address += ":8081" // Flink's default
		}
		return "http://" + seenFromHere(address, j.endpoint), nil
	}
	return "", errors.New("the job server has no --flink-master")
}

func (j flinkJob) call(ctx context.Context, method, url string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	response, err := j.rest.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}
