package pipelines_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/cloudtest"
	"condp/internal/dataset"
	"condp/internal/prismtest"
	"condp/internal/specfile"
	"condp/pipelines"
	"condp/runners"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func TestMain(m *testing.M) {
	runners.Init()
	cloudtest.Main(m)
}

var layout = dataset.Layout{Channels: []string{"x", "y"}}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func smallSpec(t *testing.T) spec.Spec {
	t.Helper()
	s, err := pipelines.LoadSpec(t.Context(), "lv", []string{
		"training.environments=4", "training.trajectories=4", "training.test_trajectories=2", "new.environments=3", "new.test_trajectories=2",
		"sampling.points=8", "sampling.half=4", "mask.train_ratio=0.8", "mask.test_ratio=0.6", "mask.drop_channels=0.1", "model.effort=0.02",
	})
	check(t, err)
	return s
}

// options always name the run alike, as its name is a key of every table.
// Outside scripts/with-prism, the direct runner stands in for prism.
func options(t *testing.T, runner string) pipelines.Options {
	config := runners.Config{Runner: runner}
	if runner == "prism" {
		config = prismtest.OrDirect()
	}
	return pipelines.Options{Out: filepath.Join(t.TempDir(), "run"), Runner: config, Seed: 7, Shards: 3}
}

func runSmall(t *testing.T, o pipelines.Options) run.Folder {
	t.Helper()
	_, err := pipelines.Run(t.Context(), specfile.Alone(smallSpec(t)), pipelines.Selection{}, o)
	check(t, err)
	return run.Folder(o.Out)
}

// files returns the content of each file of a run, but for those under the given prefixes.
func files(t *testing.T, dir string, except []string) map[string][]byte {
	t.Helper()
	all := map[string][]byte{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.ContainsFunc(except, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
			all[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return all
}

// sameRuns compares two runs bit for bit, timings aside.
func sameRuns(t *testing.T, a, b string, except ...string) {
	t.Helper()
	except = append(except, "training/", "summary/")
	first, second := files(t, a, except), files(t, b, except)
	if x, y := slices.Sorted(maps.Keys(first)), slices.Sorted(maps.Keys(second)); !slices.Equal(x, y) || len(x) == 0 {
		t.Fatalf("one run has the files %v, and the other %v", x, y)
	}
	for path, content := range first {
		if !bytes.Equal(content, second[path]) {
			t.Errorf("%s differs", path)
		}
	}
	history := func(dir string) (rows []table.Round) {
		check(t, table.Each(t.Context(), run.Folder(dir).Paths().Training, func(row table.Round) {
			row.Seconds = 0
			rows = append(rows, row)
		}))
		return rows
	}
	if !reflect.DeepEqual(history(a), history(b)) {
		t.Error("the training tables differ")
	}
}

func TestRunnersAndCoresGiveTheSameBits(t *testing.T) {
	direct := runSmall(t, options(t, "direct"))
	if prismtest.Endpoint() != "" {
		sameRuns(t, string(direct), string(runSmall(t, options(t, "prism"))))
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	sameRuns(t, string(direct), string(runSmall(t, options(t, "direct"))))
}

// rewind takes a finished run back to where the named folders were still to be written.
func rewind(t *testing.T, dir string, folders ...string) {
	t.Helper()
	m, err := run.ReadManifest(t.Context(), dir)
	check(t, err)
	m.State, m.Cells = run.Running, nil
	check(t, m.Write(t.Context(), dir))
	for _, folder := range folders {
		check(t, os.RemoveAll(filepath.Join(dir, folder)))
	}
}

func TestPoisonedTargetsChangeOnlyTheScores(t *testing.T) {
	clean, o := runSmall(t, options(t, "direct")), options(t, "direct")
	check(t, os.CopyFS(o.Out, os.DirFS(string(clean))))
	rewind(t, o.Out, "checkpoints", "training", "codes", "embeddings", "mse", "forecasts", "coefficients")
	parts, err := run.Folder(o.Out).Dataset("").Targets.Parquet.Parts(t.Context())
	check(t, err)
	for _, part := range parts {
		targets, err := layout.ReadTargets(t.Context(), part)
		check(t, err)
		for _, target := range targets {
			for i := range target.Truth {
				target.Truth[i] = math.NaN()
			}
		}
		check(t, layout.WriteTargets(t.Context(), part, targets))
	}
	outcome, err := pipelines.Run(t.Context(), specfile.Alone(smallSpec(t)), pipelines.Selection{}, o)
	check(t, err)
	if mse := *outcome.Summary[0].MSE; !math.IsNaN(mse) {
		t.Errorf("the MSE is %v, so the poison never reached the scorer", mse)
	}
	// The manifest has the seals of the targets and the scores.
	sameRuns(t, string(clean), o.Out, "mse/", "dataset/targets/", "report.html", "figures/", "manifest.json")
}

func TestScoresFollowFromTheForecastsAndTargets(t *testing.T) {
	dir := runSmall(t, options(t, "direct"))
	type point struct {
		env, traj, channel string
		time               float64
	}
	truth := map[point]float64{}
	parts, err := dir.Dataset("").Targets.Parquet.Parts(t.Context())
	check(t, err)
	for _, part := range parts {
		targets, err := layout.ReadTargets(t.Context(), part)
		check(t, err)
		for _, target := range targets {
			for i, v := range target.Truth {
				truth[point{target.Env, target.Name, layout.Channels[i%2], target.Times[i/2]}] = v
			}
		}
	}
	type sums struct{ n, squares, nll, covered float64 }
	want := map[string]sums{}
	check(t, table.Each(t.Context(), dir.Paths().Forecasts, func(f table.Forecast) {
		if f.Model != "condp" {
			return
		}
		v, s := truth[point{f.Env, f.Traj, f.Channel, f.Time}], want[f.Env]
		s.n++
		s.squares += (v - *f.Mean) * (v - *f.Mean)
		s.nll -= distuv.Normal{Mu: *f.Mean, Sigma: *f.SD}.LogProb(v)
		if math.Abs(v-*f.Mean) <= 1.959964**f.SD {
			s.covered++
		}
		want[f.Env] = s
	}))
	scored := 0
	check(t, table.Each(t.Context(), dir.Paths().Scores, func(got table.Score) {
		if got.Model != "condp" {
			return
		}
		s := want[got.Env]
		scored += int(got.Points)
		if !floats.EqualApprox([]float64{*got.MSE, *got.NLL, *got.Coverage}, []float64{s.squares / s.n, s.nll / s.n, s.covered / s.n}, 1e-12) {
			t.Errorf("%s scores %v, %v and %v, but its forecasts sum to %+v", got.Env, *got.MSE, *got.NLL, *got.Coverage, s)
		}
	}))
	if scored != len(truth) {
		t.Errorf("%d of %d targets were scored", scored, len(truth))
	}
}

// stopAt cancels a command as soon as it reports a step.
type stopAt struct {
	step   string
	cancel context.CancelFunc
}

func (stopAt) Note(string) {}
func (stopAt) Warn(string) {}

func (s stopAt) Advance(step, _ string, fraction float64) {
	if step == s.step && fraction == 1 {
		s.cancel()
	}
}

func TestARunStoppedAfterEachStepEndsTheSame(t *testing.T) {
	o := options(t, "direct")
	for _, step := range []string{"simulating", "summarising", "sharding", "training", "scoring", "discovering"} {
		ctx, cancel := context.WithCancel(t.Context())
		o.Progress = stopAt{step, cancel}
		if _, err := pipelines.Run(ctx, specfile.Alone(smallSpec(t)), pipelines.Selection{}, o); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopping after %s gave %v", step, err)
		}
		cancel()
	}
	o.Progress = nil
	sameRuns(t, string(runSmall(t, options(t, "direct"))), string(runSmall(t, o)))
}

func TestRowOrderAndRunnerDoNotChangeAFit(t *testing.T) {
	var lines []string
	for env := range 5 {
		for i := range 12 {
			time := float64(i / 2) // two replicates a time
			lines = append(lines, fmt.Sprintf("e%d,%v,%v", env, time, math.Exp(-time/float64(env+2))+0.01*math.Sin(float64(i*i))))
		}
	}
	fit := func(runner string) (dir string, forecast []byte) {
		folder, o := t.TempDir(), options(t, runner)
		data := pipelines.Data{Paths: []string{filepath.Join(folder, "decay.csv")}}
		check(t, os.WriteFile(data.Paths[0], []byte("env,time,level\n"+strings.Join(lines, "\n")), 0o600))
		_, err := pipelines.Fit(t.Context(), data, smallSpec(t).Model, o)
		check(t, err)
		dir, o.Out = o.Out, filepath.Join(folder, "forecast.csv")
		q := pipelines.DefaultQuestion()
		q.Until, q.Step = "8", 0.5
		_, err = pipelines.Forecast(t.Context(), dir, data, q, o)
		check(t, err)
		forecast, err = os.ReadFile(o.Out)
		check(t, err)
		return dir, forecast
	}
	a, first := fit("direct")
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	b, second := fit("prism")
	sameRuns(t, a, b, "manifest.json")
	if !bytes.Equal(first, second) {
		t.Error("the forecasts differ")
	}
}
