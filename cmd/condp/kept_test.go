package main

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// eachKept runs test on a copy of each set of runs that scripts/keep-runs has written.
func eachKept(t *testing.T, test func(workspace)) {
	t.Parallel()
	sets, err := filepath.Glob("testdata/kept/*")
	if err != nil || len(sets) == 0 {
		t.Fatalf("no runs are kept: %v", err)
	}
	for _, set := range sets {
		t.Run(filepath.Base(set), func(t *testing.T) {
			w := workspace{t, t.TempDir()}
			w.must(os.CopyFS(w.folder, os.DirFS(set)))
			test(w)
		})
	}
}

// forecasts returns the mean and sd of each row of a CSV file, by its place.
func (w workspace) forecasts(name string) map[string][2]float64 {
	w.Helper()
	rows, err := csv.NewReader(strings.NewReader(w.read(name))).ReadAll()
	w.must(err)
	values := map[string][2]float64{}
	for _, row := range rows[1:] {
		var place []string
		for _, column := range []string{"env", "traj", "time", "channel", "ix", "iy"} {
			if i := slices.Index(rows[0], column); i >= 0 {
				place = append(place, row[i])
			}
		}
		var value [2]float64
		for i, column := range []string{"mean", "sd"} {
			value[i], err = strconv.ParseFloat(row[slices.Index(rows[0], column)], 64)
			w.must(err)
		}
		values[strings.Join(place, " ")] = value
	}
	return values
}

// wantForecasts compares a forecast with the stored rows whose place starts with prefix.
// CPUs round differently, which tuning a code magnifies, and some models sample their sd. The channels' sizes are about 1.
func (w workspace) wantForecasts(arguments, stored, prefix string) {
	w.Helper()
	w.condp("forecast " + arguments + " --out got.csv")
	got, compared := w.forecasts("got.csv"), 0
	for place, want := range w.forecasts(stored) {
		if !strings.HasPrefix(place, prefix) {
			continue
		}
		compared++
		g, ok := got[place]
		if near := math.Abs(g[0]-want[0]) <= 1e-3+0.02*want[1] && math.Abs(g[1]-want[1]) <= 1e-3+0.2*want[1]; !ok || !near {
			w.Errorf("forecast %s: the mean and sd at %s are %v, and were %v", arguments, place, g, want)
		}
	}
	if compared == 0 {
		w.Errorf("%s has no row for %q", stored, prefix)
	}
}

// wholeRuns are the kept runs that have all their tables.
var wholeRuns = []string{"neural", "mixed", "equations"}

func TestKeptRunsForecastAsTheyDid(t *testing.T) {
	eachKept(t, func(w workspace) {
		for _, run := range wholeRuns {
			w.wantForecasts(run+" "+run+".csv", run+".forecast.csv", "")
		}
		for _, stored := range w.glob("models/*.forecast.csv") {
			w.wantForecasts(strings.TrimSuffix(stored, ".forecast.csv")+" neural.csv", stored, "")
		}
		w.wantForecasts("field field.parquet --given-until 0", "field.forecast.csv", "")
	})
}

func TestKeptRunsAdapt(t *testing.T) {
	eachKept(t, func(w workspace) {
		for _, run := range wholeRuns {
			w.condp("adapt " + run + " " + run + ".csv --overwrite --out adapted")
			w.wantForecasts("adapted "+run+".csv", run+".forecast.csv", "other ")
		}
	})
}

func TestKeptRunsAreReported(t *testing.T) {
	eachKept(t, func(w workspace) {
		for run, shown := range map[string]string{"neural": "new-000", "mixed": "salt", "equations": "amount", "validation": "mean curve"} {
			w.condp("report " + run)
			w.wantIn(w.read(run+"/report.html"), "<svg", shown)
		}
	})
}

func TestKeptRunsGiveTheirEquations(t *testing.T) {
	eachKept(t, func(w workspace) {
		w.wantIn(w.condp("fit tanks.csv --env tank --dose added --covariate litres --equations equations/equations.txt --out again"), "Wrote again")
		for run, law := range map[string]string{"neural": "v' = -k", "mixed": "salt' = -", "equations": "amount' = -k"} {
			w.condp("discover " + run + " --effort 0.2 --overwrite")
			w.wantIn(w.read(run+"/equations.txt"), law)
		}
	})
}

func TestKeptDatasetAndSpecAreRead(t *testing.T) {
	eachKept(t, func(w workspace) {
		for _, folder := range []string{"neural/dataset/tune", "neural/dataset-arrow/tune"} {
			if got, want := w.condp("inspect --rows "+folder), w.read("tune.csv"); got != want {
				w.Errorf("%s reads as\n%s\nand did as\n%s", folder, got, want)
			}
		}
		if scores := w.condp("score neural perfect.csv --model perfect"); !regexp.MustCompile(`perfect +inductive +1 +0(\.0+e\+00)? `).MatchString(scores) {
			w.Errorf("the targets themselves do not score 0:\n%s", scores)
		}
		w.condp("simulate spec.toml --out again")
		w.wantIn(w.condp("inspect --rows again/dataset/train"), "\ntrain-002,5,3,v,")
	})
}
