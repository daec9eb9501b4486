package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestKeptStatesGoOnAsTheyDid(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	w.must(os.CopyFS(w.folder, os.DirFS("testdata/states")))
	for _, file := range w.glob("*/*.forecast.csv") {
		run := strings.TrimSuffix(file, ".forecast.csv")
		w.wantIn(w.condp("update "+run+" "+run+".csv --out next --overwrite"), "Took in 6 values")
		w.condp("forecast next --horizon 3 --out got.csv")
		got := w.forecasts("got.csv")
		for place, want := range w.forecasts(file) {
			if g := got[place]; !(math.Abs(g[0]-want[0]) <= estimating.meanInSD*want[1] && math.Abs(g[1]-want[1]) <= estimating.sd*want[1]) {
				t.Errorf("%s at %s: got %v, want %v", filepath.Base(run), place, g, want)
			}
		}
	}
}
