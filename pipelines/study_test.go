package pipelines_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"condp/pipelines"
	"condp/schemas/fault"
	"condp/schemas/spec"
	"condp/schemas/table"
	"condp/transforms"
)

func study(t *testing.T, s spec.Spec, sel pipelines.Selection, o pipelines.Options) []table.Summary {
	t.Helper()
	outcome, err := pipelines.Run(t.Context(), spec.Alone(s), sel, o)
	check(t, err)
	return outcome.Summary
}

func inductive(t *testing.T, rows []table.Summary, model string, seed int64) table.Summary {
	t.Helper()
	i := slices.IndexFunc(rows, func(row table.Summary) bool {
		return row.Model == model && row.Seed == seed && row.Task != nil && *row.Task == table.Inductive
	})
	if i < 0 {
		t.Fatalf("%s has no inductive score under seed %d", model, seed)
	}
	return rows[i]
}

func TestACellScoresTheSameInAStudyAsAlone(t *testing.T) {
	o := options(t, "direct")
	rows := study(t, smallSpec(t), pipelines.Selection{Models: []string{"node", "condp"}, Seeds: 2}, o)
	alone := options(t, "direct")
	alone.Seed++
	want := *inductive(t, study(t, smallSpec(t), pipelines.Selection{}, alone), "condp", alone.Seed).MSE
	if got := *inductive(t, rows, "condp", alone.Seed).MSE; got != want || got == *inductive(t, rows, "condp", o.Seed).MSE {
		t.Errorf("the second seed scores %v in the study, and %v alone", got, want)
	}

	var tried []table.Rate
	check(t, table.Each(t.Context(), transforms.Folder(o.Out).Rates(), func(row table.Rate) { tried = append(tried, row) }))
	if len(tried) != 3 {
		t.Fatalf("%d rates were tried, not one search of 3", len(tried))
	}
	best := slices.MinFunc(tried, func(a, b table.Rate) int { return int(math.Copysign(1, *a.ValidationLoss-*b.ValidationLoss)) })
	if !best.Chosen {
		t.Errorf("rate %v validated best, and was not chosen", best.Rate)
	}
	fixed := smallSpec(t)
	fixed.Model.Name, fixed.Model.Rate = "node", best.Rate
	alone.Out += "-fixed"
	want = *inductive(t, study(t, fixed, pipelines.Selection{}, alone), "node", alone.Seed).MSE
	if got := *inductive(t, rows, "node", alone.Seed).MSE; got != want {
		t.Errorf("node scores %v after the search, and %v at the chosen rate", got, want)
	}
}

func TestARunGainsCellsAndRedoesNone(t *testing.T) {
	o, both := options(t, "direct"), pipelines.Selection{Models: []string{"condp", "gru"}}
	path := runSmall(t, o).Checkpoint("condp")
	before, err := os.Stat(path)
	check(t, err)
	study(t, smallSpec(t), both, o)
	after, err := os.Stat(path)
	if check(t, err); !os.SameFile(before, after) {
		t.Error("the finished cell was trained again")
	}
	atOnce := options(t, "prism")
	study(t, smallSpec(t), both, atOnce)
	sameRuns(t, o.Out, atOnce.Out)
}

func TestAFailedCellStopsNoOther(t *testing.T) {
	o, both := options(t, "direct"), pipelines.Selection{Models: []string{"gru", "node", "condp"}}
	run := runSmall(t, o)
	// A damaged checkpoint fails its branch in mid-pipeline.
	check(t, os.WriteFile(run.Checkpoint("gru"), []byte("damaged"), 0o600))
	check(t, table.Write(t.Context(), run.Training().PartOf("gru", 0), []table.Round{}))
	rows := study(t, smallSpec(t), both, o)
	failed := slices.DeleteFunc(slices.Clone(rows), func(row table.Summary) bool { return row.Error == nil })
	if len(failed) != 1 || failed[0].Model != "gru" || !strings.Contains(*failed[0].Error, "gru.ckpt") {
		t.Fatalf("the failures are %+v", failed)
	}
	inductive(t, rows, "node", o.Seed)

	check(t, os.Remove(run.Checkpoint("gru")))
	check(t, os.Remove(run.Training().PartOf("gru", 0)))
	inductive(t, study(t, smallSpec(t), both, o), "gru", o.Seed)
}

func TestContextsTuneOnlyTheModelsThatCannotReadThem(t *testing.T) {
	o, s := options(t, "direct"), smallSpec(t)
	study(t, s, pipelines.Selection{Models: []string{"condp", "coda", "leads"}}, o)
	want := map[string]int{"condp": s.New.Trajectories, "coda": s.New.Trajectories + s.New.TestTrajectories}
	want["leads"] = want["coda"]
	check(t, table.Each(t.Context(), transforms.Folder(o.Out).Codes(), func(code table.Code) {
		if strings.HasPrefix(code.Env, "new") && len(code.Evidence) != want[code.Model] {
			t.Errorf("%s tuned %s on %d trajectories, want %d", code.Model, code.Env, len(code.Evidence), want[code.Model])
		}
	}))
	for name := range want {
		trained, err := os.ReadFile(transforms.Folder(o.Out).Checkpoint(name))
		if check(t, err); bytes.Contains(trained, []byte(`"lv"`)) {
			t.Errorf("%s was told the system's name", name)
		}
	}
}

func TestThePaperPlansWithoutAMistake(t *testing.T) {
	for _, quick := range []bool{false, true} {
		st, err := pipelines.LoadStudy(t.Context(), "paper", nil, quick)
		check(t, err)
		// The folder is refused only once every cell has been checked.
		o := options(t, "direct")
		o.Out = t.TempDir()
		check(t, os.WriteFile(filepath.Join(o.Out, "other"), nil, 0o600))
		if _, err := pipelines.Run(t.Context(), st, pipelines.Selection{}, o); err == nil || !strings.Contains(err.Error(), "holds other files") {
			t.Errorf("quick %v: %v", quick, err)
		}
	}
}

func TestScoreAgreesWithTheRunOnItsOwnForecasts(t *testing.T) {
	o := options(t, "direct")
	run := runSmall(t, o)
	own, err := run.Forecasts().WrittenBy(t.Context(), "condp")
	check(t, err)
	folder := t.TempDir()
	for _, path := range own {
		check(t, os.Link(path, filepath.Join(folder, filepath.Base(path))))
	}
	outcome, err := pipelines.Score(t.Context(), pipelines.Submission{Path: folder, Model: "copy"}, o)
	check(t, err)
	got, want := inductive(t, outcome.Summary, "copy", o.Seed), inductive(t, outcome.Summary, "condp", o.Seed)
	if *got.MSE != *want.MSE || *got.NLL != *want.NLL || *got.Coverage != *want.Coverage || got.Points != want.Points || got.Failed != 0 {
		t.Errorf("the copy scores %v, %v and %v; the run %v, %v and %v", *got.MSE, *got.NLL, *got.Coverage, *want.MSE, *want.NLL, *want.Coverage)
	}
}

func TestScoreMatchesRoundedTimesAndCountsWhatIsMissing(t *testing.T) {
	o := options(t, "direct")
	_, err := pipelines.Simulate(t.Context(), smallSpec(t), o)
	check(t, err)
	targets, err := layout.ReadTargets(t.Context(), transforms.Dataset{Run: transforms.Folder(o.Out)}.Parquet(transforms.Targets).Part(1))
	check(t, err)
	lines := []string{"Env;Traj;Time;Y;X"}
	for _, target := range targets[1:] {
		lines = append(lines, fmt.Sprintf("%s;%s;%v;9;9", target.Env, target.Name, target.T0))
		for i, time := range target.Times {
			lines = append(lines, fmt.Sprintf("%s;%s;%.5f;%v;%v", target.Env, target.Name, time, target.Truth[2*i+1], target.Truth[2*i]+2))
		}
	}
	score := func(extra ...string) ([]table.Summary, error) {
		path := filepath.Join(t.TempDir(), "mine.csv")
		check(t, os.WriteFile(path, []byte(strings.Join(slices.Concat(lines, extra), "\n")), 0o600))
		outcome, err := pipelines.Score(t.Context(), pipelines.Submission{Path: path, Model: "mine"}, o)
		return outcome.Summary, err
	}
	for want, extra := range map[string]string{
		"two forecasts": lines[2], `no environment "new-9"`: "new-9;test-0;5;1;1", `no test trajectory "0"`: "new-000;0;5;1;1",
	} {
		if _, err := score(extra); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	rows, err := score()
	check(t, err)
	if got := inductive(t, rows, "mine", o.Seed); math.Abs(*got.MSE-2) > 1e-12 || got.NLL != nil || got.Failed != int64(len(targets[0].Truth)) {
		t.Errorf("MSE %v, NLL %v and %d failed", *got.MSE, got.NLL, got.Failed)
	}
	if _, err := score("new-000;test-0;0;1;1"); err == nil || !strings.Contains(err.Error(), "--overwrite") {
		t.Errorf("other forecasts under the same name gave %v", err)
	}
}
