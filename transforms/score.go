package transforms

import (
	"context"
	"fmt"
	"math"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/model"
	"condp/schemas/dataset"
	"condp/schemas/export"
	"condp/schemas/store"
	"condp/schemas/table"
)

func init() { register.DoFn2x1[context.Context, Span, error](&scoreFn{}) }

// A Scoring says which model to score on an experiment's targets.
type Scoring struct {
	Run        Folder
	Experiment Experiment
	Cell       table.Cell
	Untuned    bool // withhold the codes, and leave each environment to the context encoder
}

// Model returns the name under which the results are filed.
func (s Scoring) Model() string {
	if s.Untuned {
		return s.Cell.Model + "-untuned"
	}
	return s.Cell.Model
}

// Score takes a PCollection<Span>, forecasts those parts' test trajectories, and
// writes the mse and forecasts tables, and the tests' controls. It alone reads
// the targets, and shows the model only their times.
func Score(s beam.Scope, scoring Scoring, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Score"), &scoreFn{scoring}, parts)
}

type scoreFn struct{ Scoring Scoring }

func (f *scoreFn) ProcessElement(ctx context.Context, parts Span) error {
	s := f.Scoring
	return parts.eachWithModel(ctx, s.Run.Checkpoint(s.Cell.Model), s.Run.Scores().PartsOf(s.Model()), func(m *trained, part int) error {
		return s.score(ctx, m, part)
	})
}

func (s Scoring) score(ctx context.Context, m *trained, part int) error {
	queries, err := testQueries(ctx, s.Run, s.Experiment, s.Cell.Model, part)
	if err != nil {
		return err
	}
	path := s.Run.Dataset(Targets).Part(part)
	targets, err := s.Experiment.Layout.ReadTargets(ctx, path)
	if err != nil {
		return err
	}
	if len(targets) != len(queries) {
		return store.Damaged(path, fmt.Errorf("it has %d trajectories for %d tests", len(targets), len(queries)))
	}
	for i, target := range targets {
		queries[i].Times = target.Times
		if s.Untuned {
			queries[i].Code = nil
		}
	}
	answers, err := m.forecast(ctx, queries)
	if err != nil {
		return err
	}

	cell := s.Cell
	cell.Model = s.Model()
	var scores []table.Score
	var kept []export.Forecast
	var sums errorSums
	for i, target := range targets {
		forecast := withBand(queries[i], answers[i], DefaultLevel)
		forecast.Task = target.Task
		if s.keeps(part, sums.points == 0) {
			kept = append(kept, forecast)
		}
		sums.add(forecast, target)
		if i == len(targets)-1 || targets[i+1].Env != target.Env {
			scores, sums = append(scores, sums.row(cell, target)), errorSums{}
		}
	}
	if err := s.writeForecasts(ctx, cell, part, kept); err != nil {
		return err
	}
	if !s.Untuned {
		if err := table.Write(ctx, s.Run.Embeddings().PartOf(cell.Model+"-test", part), appendControls(nil, cell, queries, answers)); err != nil {
			return err
		}
	}
	return table.Write(ctx, s.Run.Scores().PartOf(cell.Model, part), scores)
}

// testQueries returns a query, without its times, for each test trajectory of a part.
func testQueries(ctx context.Context, run Folder, e Experiment, cell string, part int) ([]model.Query, error) {
	tests, err := e.Layout.Read(ctx, run.Dataset(Test).Part(part))
	if err != nil {
		return nil, err
	}
	codes, err := readCodes(ctx, run, cell, part)
	if err != nil {
		return nil, err
	}
	queries := make([]model.Query, len(tests))
	for i, t := range tests {
		code, ok := codes[t.Env]
		if !ok {
			return nil, store.Damaged(run.Codes().PartOf(cell, part), fmt.Errorf("it has no code for %s", t.Env))
		}
		queries[i] = model.Query{Context: model.Trajectory(t), Code: belief(code)}
	}
	return queries, nil
}

// keeps reports whether a trajectory's forecast is written as well as scored. A
// field takes a row for each point of its grid, so only a few are.
func (s Scoring) keeps(part int, firstOfEnv bool) bool {
	if e := s.Experiment; e.Layout.Grid.IsField() {
		return firstOfEnv && (part == e.Training().From || part == e.New().From)
	}
	return firstOfEnv || !s.Untuned
}

func (s Scoring) writeForecasts(ctx context.Context, cell table.Cell, part int, forecasts []export.Forecast) error {
	if len(forecasts) == 0 {
		return nil
	}
	layout := s.Experiment.Layout
	return table.Stream(ctx, s.Run.Forecasts().PartOf(cell.Model, part), func(yield func(table.Forecast) bool) {
		for _, forecast := range forecasts {
			for row := range export.Rows(forecast, layout.Channels, layout.Grid) {
				if !yield(table.Forecast{Cell: cell, Row: row}) {
					return
				}
			}
		}
	})
}

// errorSums accumulates the errors of one environment.
type errorSums struct {
	points, failed, covered int64
	squares, surprise       float64
}

func (e *errorSums) add(f export.Forecast, target dataset.Target) {
	width := len(target.Truth) / len(target.Times)
	for i, truth := range target.Truth {
		e.points++
		if f.Status[i/width] == export.Failed {
			e.failed++
			continue
		}
		miss := f.Mean[i] - truth
		z := miss / f.SD[i]
		e.squares += miss * miss
		e.surprise += z*z/2 + math.Log(f.SD[i]*math.Sqrt2*math.SqrtPi)
		if f.Lower[i] <= truth && truth <= f.Upper[i] {
			e.covered++
		}
	}
}

func (e *errorSums) row(cell table.Cell, target dataset.Target) table.Score {
	row := table.Score{Cell: cell, Task: target.Task, Env: target.Env, Points: e.points, Failed: e.failed}
	if n := float64(e.points - e.failed); n > 0 {
		mse, nll, coverage := e.squares/n, e.surprise/n, float64(e.covered)/n
		row.MSE, row.NLL, row.Coverage = &mse, &nll, &coverage
	}
	return row
}
