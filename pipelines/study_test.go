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

	"condp/internal/partfile"
	"condp/internal/specfile"
	"condp/model/catalog"
	"condp/numerics/systems"
	"condp/pipelines"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func study(t *testing.T, s spec.Spec, sel pipelines.Selection, o pipelines.Options) []table.Summary {
	t.Helper()
	outcome, err := pipelines.Run(t.Context(), specfile.Alone(s), sel, o)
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
	check(t, table.Each(t.Context(), run.Folder(o.Out).Paths().Rates, func(row table.Rate) { tried = append(tried, row) }))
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
	check(t, err)
	if !os.SameFile(before, after) {
		t.Error("the finished cell was trained again")
	}
	atOnce := options(t, "prism")
	study(t, smallSpec(t), both, atOnce)
	sameRuns(t, o.Out, atOnce.Out)
}

func TestAFailedCellStopsNoOther(t *testing.T) {
	o, both := options(t, "direct"), pipelines.Selection{Models: []string{"gru", "node", "condp"}}
	dir := runSmall(t, o)
	// A checkpoint that is damaged after its training fails its branch in mid-pipeline.
	damaging := o
	damaging.Progress = atStep{"adapting", 0, func() { check(t, os.WriteFile(dir.Checkpoint("gru"), []byte("damaged"), 0o600)) }}
	rows := study(t, smallSpec(t), both, damaging)
	failed := slices.DeleteFunc(slices.Clone(rows), func(row table.Summary) bool { return row.Error == nil })
	if len(failed) != 1 || failed[0].Model != "gru" || !strings.Contains(*failed[0].Error, "gru.ckpt") {
		t.Fatalf("the failures are %+v", failed)
	}
	inductive(t, rows, "node", o.Seed)

	check(t, os.Remove(dir.Checkpoint("gru")))
	check(t, os.Remove(dir.Paths().Training.PartOf("gru", 0)))
	unlist(t, o.Out)
	inductive(t, study(t, smallSpec(t), both, o), "gru", o.Seed)
}

func TestARetriedCellEndsAsOneThatNeverFailed(t *testing.T) {
	s, both := smallSpec(t), pipelines.Selection{Models: []string{"condp", "gru"}}
	s.Discovery.Methods, s.Discovery.Effort = []string{spec.STLSQ, spec.Refit}, 0.05
	o, clean := options(t, "direct"), options(t, "direct")
	dir := run.Folder(clean.Out)
	study(t, s, both, clean)
	check(t, table.Write(t.Context(), dir.Paths().Candidates.PartOf("condp", 0), []table.Candidate{{Terms: "linear"}}))
	check(t, dir.Paths().Candidates.Commit(t.Context()))
	unlist(t, clean.Out)
	_, err := pipelines.Report(t.Context(), clean.Out, "")
	check(t, err)
	check(t, os.CopyFS(o.Out, os.DirFS(clean.Out)))

	// One cell is stopped after its discovery, and the other between its checkpoint and its history.
	for i, stopped := range both.Models {
		m, err := run.ReadManifest(t.Context(), o.Out)
		check(t, err)
		m.State, m.Cells[i].Done, m.Files = run.Running, false, nil
		check(t, m.Write(t.Context(), o.Out))
		if stopped == "gru" {
			check(t, os.Remove(run.Folder(o.Out).Paths().Training.PartOf(stopped, 0)))
		}
		study(t, s, pipelines.Selection{Models: both.Models[1-i:][:1]}, o)
		study(t, s, both, o)
		sameRuns(t, clean.Out, o.Out, "manifest.json")
	}
}

func TestEveryNameOfACellIsThatOfAPart(t *testing.T) {
	for _, name := range catalog.Names() {
		for _, system := range append(systems.Names(), "own.v2") {
			part := filepath.Base(table.Table("mse").PartOf(name+"-"+system+"-0a", 0))
			if _, ok := partfile.WriterOf(part); !ok {
				t.Errorf("no table would list %s", part)
			}
		}
	}
}

func TestSpecsThatAreBuiltInGoAreChecked(t *testing.T) {
	changed := func(change func(*spec.Spec)) spec.Spec {
		s := smallSpec(t)
		change(&s)
		return s
	}
	o := options(t, "direct")
	run := func(st spec.Study) error {
		_, err := pipelines.Run(t.Context(), st, pipelines.Selection{}, o)
		return err
	}
	_, simulateErr := pipelines.Simulate(t.Context(), changed(func(s *spec.Spec) { s.Mask = spec.Mask{} }), o)
	_, fitErr := pipelines.Fit(t.Context(), pipelines.Data{}, spec.Model{Name: "condp", Rate: math.NaN()}, o)
	_, emptyErr := pipelines.Fit(t.Context(), pipelines.Data{}, spec.Default().Model, o)
	for want, err := range map[string]error{
		"mask.train_ratio is 0": simulateErr,
		"model.rate is NaN":     fitErr,
		"file":                  emptyErr,
		"no sweep":              run(spec.Study{}),
		`sweep 1 is named ""`:   run(spec.Study{Sweeps: []spec.Sweep{{Spec: smallSpec(t)}, {Spec: smallSpec(t)}}}),
		"sampling.points is 0":  run(specfile.Alone(changed(func(s *spec.Spec) { s.Sampling.Points = 0 }))),
		"discovery.starts is 0": run(specfile.Alone(changed(func(s *spec.Spec) { s.Discovery.Starts = 0 }))),
	} {
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := os.Stat(o.Out); err == nil {
		t.Error("a mistake made a folder")
	}
}

func TestALoneSweepKeepsItsRatiosApart(t *testing.T) {
	s, o := smallSpec(t), options(t, "direct")
	s.Model.Name, s.Discovery.Effort = "oracle", 0.01
	outcome, err := pipelines.Run(t.Context(), spec.Study{Sweeps: []spec.Sweep{{Spec: s, Ratios: []float64{0.5, 1}}}}, pipelines.Selection{}, o)
	check(t, err)
	if len(outcome.Summary) != 4 {
		t.Fatalf("two ratios and two tasks give %d rows", len(outcome.Summary))
	}
	o.Cell = outcome.Summary[0].ID
	outcome, err = pipelines.Discover(t.Context(), nil, o)
	check(t, err)
	if len(outcome.Findings.Methods) != len(spec.Methods()) {
		t.Errorf("with no change to the settings, the findings are %+v", outcome.Findings.Methods)
	}
}

func TestContextsTuneOnlyTheModelsThatCannotReadThem(t *testing.T) {
	o, s := options(t, "direct"), smallSpec(t)
	study(t, s, pipelines.Selection{Models: []string{"condp", "coda", "leads"}}, o)
	want := map[string]int{"condp": s.New.Trajectories, "coda": s.New.Trajectories + s.New.TestTrajectories}
	want["leads"] = want["coda"]
	check(t, table.Each(t.Context(), run.Folder(o.Out).Paths().Codes, func(code table.Code) {
		if strings.HasPrefix(code.Env, "new") && len(code.Evidence) != want[code.Model] {
			t.Errorf("%s tuned %s on %d trajectories, want %d", code.Model, code.Env, len(code.Evidence), want[code.Model])
		}
	}))
	for name := range want {
		trained, err := os.ReadFile(run.Folder(o.Out).Checkpoint(name))
		check(t, err)
		if bytes.Contains(trained, []byte(`"lv"`)) {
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
	dir := runSmall(t, o)
	own, err := dir.Paths().Forecasts.Parts(t.Context(), "condp")
	check(t, err)
	folder := t.TempDir()
	for _, path := range own {
		check(t, os.Link(path, filepath.Join(folder, filepath.Base(path))))
	}
	o.Runner = options(t, "prism").Runner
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
	targets, err := layout.ReadTargets(t.Context(), run.Folder(o.Out).Dataset("").Targets.Parquet.Part(1))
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

func TestAFieldsWorstEnvironmentIsShown(t *testing.T) {
	// Each new environment fills a part, and the last diffuses far faster than any in the training.
	s, err := pipelines.LoadSpec(t.Context(), "heat", []string{
		"training.environments=1", "training.trajectories=1", "training.test_trajectories=1", "training.parameters.kappa=[0.002, 0.002]",
		"new.environments=2", "new.trajectories=1", "new.test_trajectories=16", "new.levels=2", "new.parameters.kappa=[0.002, 0.05]",
		"sampling.points=2", "sampling.half=0.2", "model.effort=0.01",
	})
	check(t, err)
	o := options(t, "prism")
	_, err = pipelines.Run(t.Context(), spec.Study{Sweeps: []spec.Sweep{{Spec: s}}}, pipelines.Selection{}, o)
	check(t, err)
	figure, err := os.ReadFile(filepath.Join(o.Out, "figures", "forecasts-2.svg"))
	check(t, err)
	if !bytes.Contains(figure, []byte("worse: env new-001")) || !bytes.Contains(figure, []byte("error at time")) {
		t.Error("the second figure is not the error of new-001")
	}
}
