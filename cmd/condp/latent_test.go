package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFitChoosesTheLatentFieldAndSaysWhy(t *testing.T) {
	t.Parallel()
	w, r := workspace{t, t.TempDir()}, rand.New(rand.NewPCG(1, 2))
	square := func(time float64) float64 { return math.Tanh(4 * math.Sin(time)) }
	write := func(name string, envs int) {
		rows := []string{"env,time,size,x"}
		for env := range envs {
			for k := range 25 {
				time := 0.4 * float64(k)
				rows = append(rows, fmt.Sprintf("%s%d,%.1f,%d,%.3f", name, env, time, env%2, square(time+float64(env))+0.03*r.NormFloat64()))
			}
		}
		w.must(os.WriteFile(filepath.Join(w.folder, name+".csv"), []byte(strings.Join(rows, "\n")), 0o644))
	}
	write("known", 60)
	write("new", 1)
	said := w.condp("fit known.csv --covariate size --set model.effort=0.5 --out run")
	w.wantIn(said, "Chose the latent field, for the least error on held-out data", "for libraries of terms")
	w.wantIn(w.read("run/report.html"), "Chose the latent field")

	w.condp("forecast run new.csv --given-until 5 --out forecast.csv")
	for _, time := range []float64{5.2, 7.6, 8.4} {
		if got := w.forecasts("forecast.csv")[fmt.Sprint("new0 0 ", time, " x")]; !(math.Abs(got[0]-square(time)) < 0.15 && got[1] < 0.2) {
			t.Errorf("at %v the forecast is %v ± %v, and the truth %v", time, got[0], got[1], square(time))
		}
	}
	w.condp("forecast run new.csv --given-until 5 --samples 3 --out draws.csv")
	if rows := strings.Count(w.read("draws.csv"), "\n"); rows != 1+3*25 {
		t.Errorf("the draws have %d rows", rows)
	}
}
