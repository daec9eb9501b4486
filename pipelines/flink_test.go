package pipelines_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/partfile"
	"condp/pipelines"
	"condp/runners"
	"condp/schemas/fault"
	"condp/schemas/table"
	"condp/transforms"
)

// A cluster is the one that scripts/flink-test starts.
type cluster struct {
	t     *testing.T
	state string
	port  int
}

// condp returns a command that runs in a folder, on the cluster unless direct.
func (c cluster) condp(folder, line string, direct bool) *exec.Cmd {
	args := strings.Fields(line)
	if !direct {
		args = append(args, "--runner", "flink", "--endpoint", fmt.Sprint("127.0.0.1:", c.port))
	}
	cmd := exec.CommandContext(c.t.Context(), filepath.Join(c.state, "condp"), args...)
	cmd.Dir = folder
	return cmd
}

func (c cluster) must(cmd *exec.Cmd) string {
	c.t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// ask reads a page of the API behind Flink's web interface.
func (c cluster) ask(page string, into any) {
	c.t.Helper()
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/%s", c.port+2, page))
	check(c.t, err)
	defer response.Body.Close()
	check(c.t, json.NewDecoder(response.Body).Decode(into))
}

// awaitJob returns the ID of the next job, other than the given one, that has tasks in all four
// of its slots. One that has none yet would simply be given those of the task manager that is left.
func (c cluster) awaitJob(other string) string {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		var overview struct {
			Jobs []struct {
				ID    string `json:"jid"`
				Tasks struct{ Running int }
			}
		}
		c.ask("jobs/overview", &overview)
		for _, job := range overview.Jobs {
			if job.Tasks.Running >= 4 && job.ID != other {
				return job.ID
			}
		}
	}
	c.t.Fatal("no job started")
	return ""
}

// checkTraining looks for a job in which both task managers trained shards, and for its counters.
func (c cluster) checkTraining() {
	var overview struct{ Jobs []struct{ ID string } }
	c.ask("jobs", &overview)
	for _, job := range overview.Jobs {
		var details struct{ Vertices []struct{ ID, Name string } }
		c.ask("jobs/"+job.ID, &details)
		managers := map[string]bool{}
		for _, vertex := range details.Vertices {
			if !strings.Contains(vertex.Name, "roundFn") {
				continue
			}
			var tasks struct {
				Subtasks []struct {
					Manager string `json:"taskmanager-id"`
					Metrics struct {
						Written int `json:"write-records"`
					}
				}
			}
			c.ask("jobs/"+job.ID+"/vertices/"+vertex.ID, &tasks)
			for _, task := range tasks.Subtasks {
				if task.Metrics.Written > 0 {
					managers[task.Manager] = true
				}
			}
		}
		var counters json.RawMessage
		c.ask("jobs/"+job.ID+"/accumulators", &counters)
		if len(managers) == 2 && strings.Contains(string(counters), "training_steps") {
			return
		}
	}
	c.t.Error("no job shows its training steps and shards on both task managers")
}

func (c cluster) checkLoopback() {
	listeners := c.must(exec.CommandContext(c.t.Context(), "ss", "--listening", "--tcp", "--numeric", "--processes"))
	for _, name := range []string{"jobserver", "jobmanager", "taskmanager-1", "taskmanager-2"} {
		pid, err := os.ReadFile(filepath.Join(c.state, name+".pid"))
		check(c.t, err)
		own := slices.DeleteFunc(strings.Split(listeners, "\n"), func(line string) bool {
			return !strings.Contains(line, "pid="+strings.TrimSpace(string(pid))+",")
		})
		if len(own) == 0 || slices.ContainsFunc(own, func(line string) bool { return !strings.Contains(line, "127.0.0.1") }) {
			c.t.Errorf("%s listens on %q", name, own)
		}
	}
}

// startTraining returns a command that has reached its training, and what it prints from then on.
func (c cluster) startTraining(folder, line string) (*exec.Cmd, io.Reader) {
	cmd := c.condp(folder, line, false)
	progress, err := cmd.StderrPipe()
	check(c.t, err)
	check(c.t, cmd.Start())
	for lines := bufio.NewScanner(progress); lines.Scan() && lines.Text() != "training"; {
		c.t.Log(lines.Text())
	}
	return cmd, progress
}

// checkInterruption requires Ctrl-C to end the job on Flink itself, whatever the job server says of it.
func (c cluster) checkInterruption(folder, line string) {
	cmd, progress := c.startTraining(folder, line)
	id := c.awaitJob("")
	check(c.t, cmd.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(progress)
	if err := cmd.Wait(); !strings.Contains(string(rest), "The same command again") {
		c.t.Errorf("Ctrl-C gave %v:\n%s", err, rest)
	}
	var job struct{ State string }
	for c.ask("jobs/"+id, &job); job.State == "RUNNING" || job.State == "CANCELLING"; c.ask("jobs/"+id, &job) {
		time.Sleep(20 * time.Millisecond)
	}
	if job.State != "CANCELED" {
		c.t.Errorf("after Ctrl-C the job ended as %s", job.State)
	}
}

// checkTransforms requires a user's pipeline to write the same tables as on the direct runner. Its steps are all condp's, which is the worker.
func (c cluster) checkTransforms(base string) {
	rows := []table.Measurement{{Env: "bad", Channel: "z", Value: new(1.0)}}
	for i := range 8 {
		rows = append(rows, table.Measurement{Env: fmt.Sprint("e", i/4), Time: float64(i / 2), Channel: []string{"x", "y"}[i%2], Value: new(1 + float64(i)/10)})
	}
	from := table.Table(c.t.TempDir())
	check(c.t, errors.Join(table.Write(c.t.Context(), from.Part(0), rows), from.Commit(c.t.Context())))
	var outs []string
	for _, config := range []runners.Config{{}, {Runner: "flink", Endpoint: fmt.Sprint("127.0.0.1:", c.port), WorkerBinary: filepath.Join(c.state, "condp")}} {
		runner, err := runners.New(config)
		check(c.t, err)
		out := c.t.TempDir()
		check(c.t, runner.Run(c.t.Context(), func(s beam.Scope) {
			var rejects beam.PCollection
			envs := transforms.Group(s, transforms.Read[table.Measurement](s, from))
			transforms.Write(s, table.Table(out+"/codes"), transforms.Adapt(s, base, envs, transforms.Rejects(&rejects)))
			transforms.Write(s, table.Table(out+"/forecasts"), transforms.Forecast(s, base, envs, transforms.Horizon(2, 1), transforms.Rejects(&rejects)))
			transforms.Write(s, table.Table(out+"/rejects"), rejects)
		}))
		outs = append(outs, out)
	}
	for name, want := range map[string]int64{"/codes": 2, "/forecasts": 16, "/rejects": 4} {
		if got, err := partfile.Count(c.t.Context(), outs[1]+name); got != want {
			c.t.Errorf("%s has %d rows, want %d; %v", name, got, want, err)
		}
	}
	sameRuns(c.t, outs[0], outs[1])
}

func TestFlinkGivesTheSameBitsEvenAfterACrash(t *testing.T) {
	c := cluster{t: t, state: os.Getenv("FLINK_STATE")}
	c.port, _ = strconv.Atoi(os.Getenv("FLINK_PORT"))
	if c.state == "" || c.port == 0 {
		t.Skip("scripts/flink-test runs this against a real cluster")
	}
	const run = "run lv --out run --set model.effort=0.02 --set training.environments=4 --set new.environments=3"
	const fit = "fit run/dataset/train --out fit --set model.effort=0.02"
	direct, flink := t.TempDir(), t.TempDir()
	for _, line := range []string{
		run, fit, "adapt fit run/dataset/tune --out new", "forecast new run/dataset/test --out out/f.parquet",
		"update fit run/dataset/test --out next", "forecast next --horizon 2 --step 0.5 --out out/ahead.parquet",
		"validate run/dataset/train --out check --folds 2 --set model.effort=0.02", "discover run --effort 0.05 --overwrite",
	} {
		c.must(c.condp(direct, line, true))
		c.must(c.condp(flink, line, false))
	}
	sameRuns(t, direct+"/run", flink+"/run")
	for _, name := range []string{"/fit", "/new", "/next", "/out", "/check"} {
		sameRuns(t, direct+name, flink+name, "manifest.json")
	}
	c.checkTraining()
	c.checkTransforms(direct + "/fit")

	c.checkInterruption(flink, "fit run/dataset/train --out stopped")

	crashing, progress := c.startTraining(flink, fit+" --overwrite")
	first := c.awaitJob("")
	c.checkLoopback()
	c.awaitJob(first) // which goes on from the first one's rounds
	c.must(exec.CommandContext(t.Context(), "../scripts/flink", "kill", "1"))
	rest, _ := io.ReadAll(progress)
	if err := crashing.Wait(); err != nil || !strings.Contains(string(rest), "Trying it again") || strings.Contains(string(rest), "job server's log") {
		t.Fatalf("the crash gave %v:\n%s", err, rest)
	}
	sameRuns(t, direct+"/fit", flink+"/fit", "manifest.json")
}

func TestAJobServerThatIsNotThereLeavesTheRunResumable(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	o := options(t, "flink")
	o.Runner.Endpoint = listener.Addr().String()
	if _, err = pipelines.Simulate(t.Context(), smallSpec(t), o); err == nil || fault.IsInput(err) || !strings.Contains(err.Error(), "Check --endpoint") {
		t.Errorf("got %v", err)
	}
	o.Runner = options(t, "direct").Runner
	_, err = pipelines.Simulate(t.Context(), smallSpec(t), o)
	check(t, err)
}
