package stages

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/internal/store"
	"condp/model"
	"condp/model/assess"
	"condp/model/catalog"
	"condp/schemas/dataset"
	"condp/schemas/output"
	"condp/schemas/run"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&scoreFn{}) }

// A Scoring says which model to score on an experiment's targets.
type Scoring struct {
	Cell       Cell
	Experiment Experiment
	Untuned    bool  // withhold the codes, and leave each environment to the context encoder
	Sample     bool  // write the forecasts of only the first test in each environment
	Refit      *Cell // the cell's refitted equations, to score in its model's place
}

// scored returns the cell that has the model and the codes.
func (s Scoring) scored() Cell {
	if s.Refit != nil {
		return *s.Refit
	}
	return s.Cell
}

// keys returns those under which the results are filed.
func (s Scoring) keys() (keys table.Cell, writer string) {
	keys, writer = s.scored().Keys, s.scored().Keys.ID
	keys.ID = s.Cell.Keys.ID
	if s.Untuned {
		keys.Model, writer = keys.Model+run.Untuned, writer+run.Untuned
	}
	return keys, writer
}

// Scores returns the path of a part of the scores.
func (s Scoring) Scores(part int) string {
	_, writer := s.keys()
	return s.Cell.Run.Paths().Scores.PartOf(writer, part)
}

// Score takes a PCollection<Batch>, forecasts those parts' test trajectories, and
// writes the mse and forecasts tables, and the tests' controls. It alone reads
// the targets, and shows the model only their times.
func Score(s beam.Scope, scoring Scoring, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Score"), &scoreFn{scoring}, parts)
}

type scoreFn struct{ Scoring Scoring }

func (f *scoreFn) ProcessElement(ctx context.Context, parts Batch) error {
	s := f.Scoring
	return parts.eachWithModel(ctx, s.scored().Trained, s.Scores, s.score)
}

// Forecasts returns the path of a part of the forecasts. Of a field, [Score] writes only a few.
func (s Scoring) Forecasts(part int) string {
	_, writer := s.keys()
	return s.Cell.Run.Paths().Forecasts.PartOf(writer, part)
}

// queries returns a part's targets, and a query for each.
func (s Scoring) queries(ctx context.Context, part int) ([]model.Query, []dataset.Target, error) {
	queries, err := s.scored().testQueries(ctx, s.Experiment, part)
	if err != nil {
		return nil, nil, err
	}
	path := s.Experiment.Dataset.Targets.Parquet.Part(part)
	targets, err := s.Experiment.Layout.ReadTargets(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	if len(targets) != len(queries) {
		return nil, nil, store.Damaged(path, fmt.Errorf("it has %d trajectories for %d tests", len(targets), len(queries)))
	}
	for i, target := range targets {
		queries[i].Times = target.Times
		if s.Untuned {
			queries[i].Code, queries[i].Tuned = nil, false
		}
	}
	return queries, targets, nil
}

func (s Scoring) score(ctx context.Context, m *predict.Model, part int) error {
	queries, targets, err := s.queries(ctx, part)
	if err != nil {
		return err
	}
	answers, err := m.Forecast(ctx, queries)
	if err != nil {
		return err
	}

	keys, writer := s.keys()
	var kept []output.Forecast
	for i, target := range targets {
		if s.keeps(part, i == 0 || targets[i-1].Env != target.Env) {
			kept = append(kept, predict.WithBand(queries[i], answers[i], predict.DefaultLevel))
			kept[len(kept)-1].Task = target.Task
		}
	}
	if err := s.writeForecasts(ctx, part, kept); err != nil {
		return err
	}
	if controls := appendControls(nil, keys, queries, answers); !s.Untuned && s.Refit == nil && len(controls) > 0 {
		if err := table.Write(ctx, s.Cell.Run.Paths().Embeddings.PartOf(writer+run.Tests, part), controls); err != nil {
			return err
		}
	}
	return table.Write(ctx, s.Scores(part), scoreAll(keys, targets, answers))
}

// testQueries returns a query, without its times, for each test trajectory of a part.
func (c Cell) testQueries(ctx context.Context, e Experiment, part int) ([]model.Query, error) {
	contexts, err := e.Layout.Read(ctx, e.Dataset.Test.Parquet.Part(part))
	if err != nil {
		return nil, err
	}
	codes, err := c.readCodes(ctx, part)
	if err != nil {
		return nil, err
	}
	queries := make([]model.Query, len(contexts))
	for i, t := range contexts {
		code, ok := codes[t.Env]
		if !ok {
			return nil, store.Damaged(c.Codes()(part), fmt.Errorf("it has no code for %s", t.Env))
		}
		queries[i] = model.Query{Context: model.Trajectory(t), Code: predict.Belief(code), Tuned: catalog.TraitsOf(c.Keys.Model).Contexts}
	}
	return queries, nil
}

// keeps reports whether a trajectory's forecast is written as well as scored. A
// field takes a row for each point of its grid, so only a few are.
func (s Scoring) keeps(part int, firstOfEnv bool) bool {
	if e := s.Experiment; e.Layout.Grid.IsField() {
		return firstOfEnv && (part == e.Training().From || part == e.New().From)
	}
	return firstOfEnv || !s.Untuned && !s.Sample && s.Refit == nil
}

func (s Scoring) writeForecasts(ctx context.Context, part int, forecasts []output.Forecast) error {
	if len(forecasts) == 0 {
		return nil
	}
	layout := s.Experiment.Layout
	keys, _ := s.keys()
	return table.Stream(ctx, s.Forecasts(part), func(yield func(table.Forecast) bool) {
		for _, forecast := range forecasts {
			for row := range output.Rows(forecast, layout.Channels, layout.Grid) {
				if !yield(table.Forecast{Cell: keys, Row: row}) {
					return
				}
			}
		}
	})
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
