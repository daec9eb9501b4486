package pipelines_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"condp/internal/prismtest"
	"condp/pipelines"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/spec"
)

type reading struct {
	Env    string  `parquet:"env"`
	Time   float64 `parquet:"time"`
	X      float64 `parquet:"x"`
	Weight float64 `parquet:"weight"`
}

// decays returns rows of so many environments, time by time, so that each one's are far apart.
func decays(environments, times int) (rows []reading) {
	for time := range times {
		for env := range environments {
			x := 5 * math.Exp(-(0.2+0.01*float64(env%7))*float64(time+1)) * (1 + 0.01*math.Sin(float64(len(rows))))
			rows = append(rows, reading{fmt.Sprint("e", env), float64(time + 1), x, float64(60 + env%5)})
		}
	}
	return rows
}

func inParquet(t *testing.T, path string, rows []reading) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, parquet.WriteFile(path, rows, parquet.MaxRowsPerRowGroup(1<<14)))
}

type notes []string

func (n *notes) Note(line string)              { *n = append(*n, line) }
func (n *notes) Warn(line string)              { *n = append(*n, line) }
func (*notes) Advance(string, string, float64) {}

// fitAndForecast returns a folder with a run and two forecasts, and whether the driver had to read or write for its workers.
func fitAndForecast(t *testing.T, runner, path string) (folder string, stoodIn bool) {
	var said notes
	o, settings := options(t, runner), spec.Default().Model
	folder, o.Progress = filepath.Dir(o.Out), &said
	settings.Name, settings.Equations = "ude", "x' = -k*x\nx(0) = x0\n"
	data := pipelines.Data{Paths: []string{path}, Mapping: input.Mapping{Covariates: []string{"weight"}}}
	fitted, err := pipelines.Fit(t.Context(), data, settings, o)
	check(t, err)
	for _, name := range []string{"/table/", "/file.csv"} {
		o.Out = folder + name
		outcome, err := pipelines.Forecast(t.Context(), fitted.Folder, data, pipelines.DefaultQuestion(), o)
		check(t, err)
		if outcome.Kept.Count != 20 || outcome.Trajectories != 20 || !strings.HasPrefix(outcome.Kept.String(), "e0, e1, e2") {
			t.Errorf("got %+v", outcome)
		}
	}
	return folder, slices.ContainsFunc(said, func(line string) bool { return strings.Contains(line, "this process") })
}

func sameFolders(t *testing.T, a, b string) {
	t.Helper()
	sameRuns(t, a+"/run", b+"/run", "manifest.json", "report.html")
	sameRuns(t, a, b, "run/")
}

func TestWorkersReadAndWriteTheDirectRunnersBits(t *testing.T) {
	t.Chdir(t.TempDir()) // which is not the workers' folder
	rows := decays(20, 6)
	inParquet(t, "whole/site=a/0.parquet", rows)
	inParquet(t, "parted/site=a/0.parquet", rows[:50])
	inParquet(t, "parted/site=b/0.parquet", rows[50:])
	want, _ := fitAndForecast(t, "direct", "whole")
	got, stoodIn := fitAndForecast(t, "prism", "parted")
	sameFolders(t, want, got)
	if stoodIn {
		t.Error("the driver did the workers' reading or writing")
	}
}

func TestTheDriverReadsAFileThatIsAnotherToTheWorkers(t *testing.T) {
	if prismtest.Endpoint() == "" {
		t.Skip("it needs workers in other processes, as under scripts/with-prism")
	}
	path, link := filepath.Join(t.TempDir(), "a.parquet"), filepath.Join(t.TempDir(), "a.parquet")
	inParquet(t, path, decays(20, 6))
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	check(t, os.Symlink(fmt.Sprint("/proc/self/fd/", file.Fd()), link))
	want, _ := fitAndForecast(t, "direct", path)
	got, stoodIn := fitAndForecast(t, "prism", link)
	sameFolders(t, want, got)
	if !stoodIn {
		t.Error("the driver did not say that it read the data")
	}
}

func TestAWorkerNamesTheRowOfAMistakeAndLeavesNothing(t *testing.T) {
	const row = 1<<16 + 5 // in the second split
	for column, spoil := range map[string]func(*reading){
		"x":      func(r *reading) { r.X = math.Inf(1) },
		"weight": func(r *reading) { r.Weight++ },
	} {
		rows, path, o := decays(200, 330), filepath.Join(t.TempDir(), "a.parquet"), options(t, "prism")
		spoil(&rows[row-1])
		inParquet(t, path, rows)
		data := pipelines.Data{Paths: []string{path}, Mapping: input.Mapping{Covariates: []string{"weight"}}}
		_, err := pipelines.Fit(t.Context(), data, spec.Default().Model, o)
		if want := fmt.Sprintf("%s, row %d, column %q: ", path, row, column); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if left, err := os.ReadDir(filepath.Dir(o.Out)); len(left) > 0 || err != nil {
			t.Errorf("%v is left beside the output: %v", left, err)
		}
	}
}
