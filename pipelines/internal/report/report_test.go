package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"condp/internal/dataset"
	"condp/internal/output"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// hostile names a channel, and the worst environment.
const hostile = `<img src=x onerror="alert(1)"></svg>&lt;`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// planted returns a fit whose forecasts err by a tenth of the truth's standard deviation. The bands of
// the channel "honest" say so, and those of the hostile one claim half of it. One environment errs more.
func planted(t *testing.T, environments int) Run {
	const times, parts, sd = 4, 8, 0.1
	keys, random := table.Cell{Run: hostile, Model: "condp", ID: "condp"}, rand.New(rand.NewPCG(1, 2))
	r := Run{Folder: run.Folder(t.TempDir()), Cell: &Focus{Keys: keys, Trainings: []string{keys.ID}}}
	r.Manifest = run.Manifest{Name: hostile, Recipe: run.Recipe{Model: &spec.Model{Name: "condp"}, Mapping: input.Mapping{States: []string{"honest", hostile}}}}
	r.Cell.Findings = []Finding{{Method: spec.STLSQ, Env: hostile, Equations: []string{hostile + "' = 0"}}}
	var hindcasts [parts][]table.Hindcast
	var embeddings [parts][]table.Embedding
	for e := range environments {
		env, part, bias := fmt.Sprint("e", e), e*parts/environments, 0.0
		if e == environments/3 {
			env, bias = hostile, 10*sd
		}
		for i := range 2 * times {
			channel, half := r.Manifest.Mapping.States[i%2], 1.959964*sd/float64(1+i%2)
			truth := random.NormFloat64()
			mean := truth + bias + sd*random.NormFloat64()
			estimate := table.Row{Env: env, Traj: "0", Time: float64(i / 2), Channel: channel, Mean: &mean, Lower: new(mean - half), Upper: new(mean + half)}
			hindcasts[part] = append(hindcasts[part], table.Hindcast{Cell: keys, Row: estimate, Value: &truth, Given: i < 2})
		}
		for i := range int64(2) {
			embeddings[part] = append(embeddings[part], table.Embedding{Cell: keys, Env: env, Kind: table.KindCode, Index: i, Value: random.NormFloat64()})
		}
	}
	for part := range parts {
		check(t, table.Write(t.Context(), r.Folder.Paths().Hindcasts.PartOf(keys.ID, part), hindcasts[part]))
		check(t, table.Write(t.Context(), r.Folder.Paths().Embeddings.PartOf(keys.ID, part), embeddings[part]))
	}
	return r
}

func TestTenThousandEnvironments(t *testing.T) {
	r := planted(t, 10_000)
	e, err := r.measuredEvidence(t.Context())
	check(t, err)
	if math.Abs(e.review.Relative-0.1) > 0.003 {
		t.Errorf("the relative error is %v, want 0.1", e.review.Relative)
	}
	if worst := e.examples[len(e.examples)-1]; worst.role != "worst" || worst.points[0].Env != hostile {
		t.Errorf("the last example is %s", (sketch{}).title(worst))
	}
	for i, level := range e.review.Levels {
		honest, narrow := e.curves[0].held[i], e.curves[1].held[i]
		if want := math.Erf(math.Erfinv(level) / 2); math.Abs(honest-level) > 0.01 || math.Abs(narrow-want) > 0.01 {
			t.Errorf("bands of %v hold %v and %v, want %v and %v", level, honest, narrow, level, want)
		}
	}
	write(t, r)
	html, err := os.ReadFile(r.Folder.Paths().Report)
	check(t, err)
	if len(html) > 1e6 || !strings.Contains(string(html), "The bands are too narrow") {
		t.Errorf("the report has %d bytes, or does not warn of its bands", len(html))
	}
	check(t, Remove(t.Context(), r.Folder))
	if _, err := os.Stat(r.Folder.Paths().Figures); err == nil {
		t.Error("some figure was not removed")
	}
}

func TestAFailedForecastIsTheWorst(t *testing.T) {
	r := planted(t, 8)
	path := r.Folder.Paths().Hindcasts.PartOf("condp", 0)
	rows, err := table.Read[table.Hindcast](t.Context(), path)
	check(t, err)
	rows[len(rows)-1].Mean = nil
	check(t, table.Write(t.Context(), path, rows))
	write(t, r)
	html, err := os.ReadFile(r.Folder.Paths().Report)
	check(t, err)
	for _, want := range []string{"The forecasts of 1 of 48 values failed", ">worst: env e0 (failed)<"} {
		if !strings.Contains(string(html), want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

func TestAFieldsErrorIsItsForecastLessItsMeasurement(t *testing.T) {
	mean := []float64{1, 2, 3, 4, 5, 6}
	panels := Plot{
		Forecasts: []output.Forecast{{Times: []float64{1}, Mean: mean, SD: mean, SDState: mean, Lower: mean, Upper: mean}},
		Measured:  dataset.Trajectory{Times: []float64{1}, Values: []float64{1, 2, 3, 4, 0, 6}},
		Layout:    dataset.Layout{Channels: []string{"u"}, Grid: input.Grid{1, 2, 3}},
	}.figure().Panels
	if got := panels[len(panels)-1].Field.Values; !slices.Equal(got, []float64{0, 0, 0, 0, 5, 0}) {
		t.Errorf("the error is %v", got)
	}
}

func TestTableOneAveragesOneSweepAndRanksOnlyCompleteModels(t *testing.T) {
	row := func(sweep, model string, ratio, mse float64, failed int64) table.Summary {
		keys := table.Cell{System: new("lv"), Model: model, TrainRatio: &ratio, TestRatio: &ratio}
		return table.Summary{Cell: keys, Sweep: &sweep, Task: new(table.Inductive), Errors: table.Errors{MSE: &mse, Failed: failed}}
	}
	st := newStudy(Run{}, []table.Summary{
		row("other", "condp", 0.2, 9, 0),
		row("lv", "condp", 0.1, 0.3, 0), row("lv", "condp", 1, 0.1, 0),
		row("lv", "coda", 0.1, 0.15, 0), row("lv", "coda", 1, 0.05, 0),
		row("lv", "gru", 0.1, 0.01, 1), row("lv", "gru", 1, 0.01, 0),
		row("lv", "oracle", 0.1, 0, 0),
	})
	const want = "[[{condp false false} {2.00e-1 false false} {2.16e-5 false true}] [{coda false false} {1.00e-1 true false} {2.26e-5 false true}] " +
		"[{gru false false} {*1.00e-2 false false} {2.74e-3 false true}] [{oracle false false} {†0.00 false false} {– false true}]]"
	if got := fmt.Sprint(st.taskTable(table.Inductive).Rows); got != want {
		t.Errorf("the table is\n%s, want\n%s", got, want)
	}
	if got := st.verdict().Headline; got != "coda has the lowest error on lv." {
		t.Errorf("the verdict is %q", got)
	}
}

func TestAModelIsRankedOnlyIfItRanTheWholeSweep(t *testing.T) {
	row := func(model string, ratio float64, seed int64, mse float64) table.Summary {
		keys := table.Cell{System: new("own"), Model: model, TrainRatio: &ratio, TestRatio: &ratio, Seed: seed}
		return table.Summary{Cell: keys, Task: new(table.Inductive), Errors: table.Errors{MSE: &mse}}
	}
	st := newStudy(Run{}, []table.Summary{
		row("condp", 0.1, 0, 5), row("condp", 1, 0, 1), row("condp", 1, 1, 1),
		row("node", 0.1, 0, 6), row("node", 1, 0, 2), row("node", 1, 1, 2),
		row("coda", 1, 0, 2), row("coda", 1, 1, 2), // only the easy ratio
		row("gru", 0.1, 0, 1), row("gru", 1, 0, 1), // only one seed
	})
	if v := st.verdict(); v.Headline != "condp has the lowest error on own." || !strings.Contains(fmt.Sprint(v.Notes), "†") {
		t.Errorf("the verdict is %q, with the notes %q", v.Headline, v.Notes)
	}
	if got := st.errorDots(st.main[0]).Y.Names; !slices.Equal(got, []string{"node", "condp"}) {
		t.Errorf("the figure ranks %v", got)
	}
	if got := st.taskTable(table.Inductive).Rows[1][1]; got != (entry{Text: "†2.00"}) {
		t.Errorf("coda's entry is %v", got)
	}
}

func write(t *testing.T, r Run) {
	t.Helper()
	_, err := Write(t.Context(), r)
	check(t, err)
}
