package stages

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/experiment"
	"condp/internal/output"
	"condp/internal/partfile"
	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/model/assess"
	"condp/model/catalog"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&scoreFn{})
	beam.RegisterDoFn(&keepFn{})
}

// A Scoring says which model to score on an experiment's targets.
type Scoring struct {
	Fitted     runs.Fitted
	Experiment experiment.Experiment
	Sample     bool // write the forecasts of only the first test in each environment
}

// Score forecasts the test trajectories, and writes the mse and forecasts tables and the tests' controls. A model that can do
// without its codes is scored so too. The scores are the cell's verdict, so its diagnostics have only the model's own findings.
func (s Scoring) Score() Stage {
	stage := pass("Score", &scoreFn{s}, s.Experiment.All(), s.Fitted.PartsIn(s.Fitted.Run.Paths().Scores))
	for part := range stage.Span.To {
		stage.Files = append(stage.Files, s.files(part)[1:]...)
	}
	return stage
}

// endings returns those of the names that the model is scored under.
func (s Scoring) endings() []string {
	if catalog.TraitsOf(s.Fitted.Keys.Model).Untuned {
		return []string{"", partfile.Untuned}
	}
	return []string{""}
}

// files returns those that show a part to be done.
func (s Scoring) files(part int) (files []string) {
	for _, ending := range s.endings() {
		files = append(files, s.Fitted.Run.Paths().Scores.PartOf(s.Fitted.Keys.ID+ending, part))
	}
	if part == 0 {
		files = append(files, conclusionPath(s.Fitted))
	}
	return files
}

type scoreFn struct{ Scoring }

func (f *scoreFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	load := f.Fitted.Loader(ctx)
	return parts, parts.Each(ctx, func(ctx context.Context, part int) error {
		if done, err := allExist(ctx, f.files(part)); done || err != nil {
			return err
		}
		m, err := load()
		if err == nil && part == 0 {
			err = Assessing{Fitted: f.Fitted}.conclude(ctx, m, assess.Exam{})
		}
		if err != nil {
			return err
		}
		tests, err := f.tests(ctx, part)
		if err != nil {
			return err
		}
		return f.score(ctx, m, part, tests, f.endings()...)
	})
}

func allExist(ctx context.Context, files []string) (bool, error) {
	for _, file := range files {
		if exists, err := store.Exists(ctx, file); !exists || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (s Scoring) tests(ctx context.Context, part int) ([]model.Query, error) {
	codes, err := s.Fitted.ReadCodes(ctx, part)
	if err != nil {
		return nil, err
	}
	return testQueries(ctx, s.Fitted, s.Experiment, part, codes)
}

// testQueries returns a query, without its times, for each test trajectory of a part.
func testQueries(ctx context.Context, c runs.Fitted, e experiment.Experiment, part int, codes map[string]table.Code) ([]model.Query, error) {
	contexts, err := e.Layout.Read(ctx, e.Dataset.Test.Parquet.Part(part))
	queries := make([]model.Query, len(contexts))
	for i, t := range contexts {
		code, ok := codes[t.Env]
		if !ok {
			return nil, store.Damaged(c.Codes()(part), fmt.Errorf("it has no code for %s", t.Env))
		}
		queries[i] = model.Query{Context: model.Trajectory(t), Code: predict.Belief(code), Tuned: catalog.TraitsOf(c.Keys.Model).Contexts}
	}
	return queries, err
}

// targets returns those of a part, and gives each test their times. That is all that a model sees of them.
func (s Scoring) targets(ctx context.Context, part int, tests []model.Query) ([]dataset.Target, error) {
	path := s.Experiment.Dataset.Targets.Parquet.Part(part)
	targets, err := s.Experiment.Layout.ReadTargets(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(targets) != len(tests) {
		return nil, store.Damaged(path, fmt.Errorf("it has %d trajectories for %d tests", len(targets), len(tests)))
	}
	for i, target := range targets {
		tests[i].Times = target.Times
	}
	return targets, nil
}

// score answers a part's tests once for each ending of the cell's name.
func (s Scoring) score(ctx context.Context, m *predict.Model, part int, tests []model.Query, endings ...string) error {
	targets, err := s.targets(ctx, part, tests)
	if err != nil {
		return err
	}
	for _, ending := range endings {
		queries, keys, paths := slices.Clone(tests), s.Fitted.Keys, s.Fitted.Run.Paths()
		keys.Model += ending
		for i := 0; ending == partfile.Untuned && i < len(queries); i++ { // which leaves each environment to the context encoder
			queries[i].Code, queries[i].Tuned = nil, false
		}
		answers, err := m.Forecast(ctx, queries)
		if err != nil {
			return err
		}
		keeps := func(i int) bool { return s.keeps(part, ending, i == 0 || targets[i-1].Env != targets[i].Env) }
		if err := s.writeForecasts(ctx, part, ending, queries, answers, keeps); err != nil {
			return err
		}
		if ending == "" {
			if err := work.WriteAny(ctx, paths.Embeddings.PartOf(keys.ID+partfile.Tests, part), runs.AppendControls(nil, keys, queries, answers)); err != nil {
				return err
			}
		}
		if err := table.Write(ctx, paths.Scores.PartOf(keys.ID+ending, part), scoreAll(keys, targets, answers)); err != nil {
			return err
		}
	}
	return nil
}

// scoreAll returns a row for each environment, given the forecast of each target.
func scoreAll(keys table.Cell, targets []dataset.Target, forecasts []model.Forecast) (scores []table.Score) {
	var bands []assess.Band
	var truths [][]float64
	for i, target := range targets {
		bands, truths = append(bands, assess.NewBand(forecasts[i], predict.DefaultLevel)), append(truths, target.Truth)
		if i == len(targets)-1 || targets[i+1].Env != target.Env {
			scores = append(scores, table.Score{Cell: keys, Task: target.Task, Env: target.Env, Errors: table.Errors(assess.Score(bands, truths))})
			bands, truths = nil, nil
		}
	}
	return scores
}

// keeps reports whether a trajectory's forecast is written as well as scored. A
// field takes a row for each point of its grid, so only a few are.
func (s Scoring) keeps(part int, ending string, firstOfEnv bool) bool {
	if e := s.Experiment; e.Layout.Grid.IsField() {
		return firstOfEnv && (part == e.Training().From || part == e.New().From)
	}
	return firstOfEnv || ending == "" && !s.Sample
}

func (s Scoring) writeForecasts(ctx context.Context, part int, ending string, queries []model.Query, answers []model.Forecast, keeps func(int) bool) error {
	if len(queries) == 0 || !keeps(0) { // which is the first of its environment
		return nil
	}
	layout, keys := s.Experiment.Layout, s.Fitted.Keys
	keys.Model += ending
	return table.Stream(ctx, s.Fitted.Run.Paths().Forecasts.PartOf(keys.ID+ending, part), func(yield func(table.Forecast) bool) {
		for i, q := range queries {
			if !keeps(i) {
				continue
			}
			forecast := predict.WithBand(q, answers[i], predict.DefaultLevel)
			forecast.Task = s.Experiment.Task(part)
			for row := range output.Rows(forecast, layout.Channels, layout.Grid) {
				if !yield(forecast.InTable(keys, row, calendar.Calendar{})) {
					return
				}
			}
		}
	})
}

// Keep writes the forecast of the first test in each environment of a part, unless [Scoring.Score] has kept some of it.
func (s Scoring) Keep(part int) Stage {
	return pass("Keep", &keepFn{s}, work.Span{From: part, To: part + 1}, s.Fitted.PartsIn(s.Fitted.Run.Paths().Forecasts))
}

type keepFn struct{ Scoring }

func (f *keepFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	return parts, f.Fitted.EachMissing(ctx, parts, f.Fitted.PartsIn(f.Fitted.Run.Paths().Forecasts), f.keep)
}

func (s Scoring) keep(ctx context.Context, m *predict.Model, part int) error {
	tests, err := s.tests(ctx, part)
	if err != nil {
		return err
	}
	if _, err := s.targets(ctx, part, tests); err != nil {
		return err
	}
	tests = slices.CompactFunc(tests, func(a, b model.Query) bool { return a.Context.Env == b.Context.Env })
	answers, err := m.Forecast(ctx, tests)
	if err != nil {
		return err
	}
	return s.writeForecasts(ctx, part, "", tests, answers, func(int) bool { return true })
}
