package stages

import (
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/store"
	"condp/model"
	"condp/schemas/output"
	"condp/schemas/run"
)

func init() { beam.RegisterDoFn(&forecastFn{}) }

// A Forecasting puts a question to a finished run.
type Forecasting struct {
	Cell     Cell
	Index    []run.Bucket // of the run's codes
	Learnt   *Learnt      // nil unless the policy is Auto, and the run has kept its data
	Data     Source
	Question Question
	Out      string // the folder of the answers
	Pieces   bool   // work out and write a long answer in several, so that no one holds it whole
}

// Forecast takes a PCollection<Batch> of the data's parts, finds or tunes each
// environment's code, and writes an Answer for each trajectory.
func Forecast(s beam.Scope, f Forecasting, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Forecast"), &forecastFn{f}, parts)
}

type forecastFn struct{ Forecasting Forecasting }

func (f *forecastFn) ProcessElement(ctx context.Context, parts Batch) error {
	job := f.Forecasting
	return parts.eachWithModel(ctx, job.Cell.Trained, job.Answers, job.forecast)
}

func (f Forecasting) forecast(ctx context.Context, m *trained, part int) error {
	envs, err := f.Data.read(ctx, part)
	if err != nil {
		return err
	}
	if len(envs) == 0 { // as a fold's share of a part may be
		return store.WriteBytes(ctx, f.Answers(part), nil)
	}
	memories, err := f.memories(ctx, m, envs)
	if err != nil {
		return err
	}
	inquiries := make([]*inquiry, len(envs))
	for i, env := range envs {
		inquiries[i] = f.Question.inquire(env, memories[env[0].Env])
	}
	if err := m.settle(ctx, inquiries, f.Question.Codes); err != nil {
		return err
	}
	var queries []model.Query
	var answers []Answer
	for _, in := range inquiries {
		for _, q := range in.queries {
			queries, answers = append(queries, q), append(answers, Answer{Code: in.policy, Contradicts: in.contradicted, Leaks: in.leaks})
		}
	}
	if f.Question.Curve && part == 0 {
		curve := forPlot(queries[0], f.Data.Layout)
		forecasts, err := m.forecast(ctx, []model.Query{curve})
		if err != nil {
			return err
		}
		answers[0].Curve = m.present(f.Data.Layout, curve, forecasts[0], f.Question.Level)
	}
	return f.writeAnswers(ctx, part, func(write func(Answer) error) error {
		return f.answer(ctx, m, queries, func(i int, forecast output.Forecast) error {
			answers[i].Forecast = forecast
			err := write(answers[i])
			answers[i].Forecast, answers[i].Curve = output.Forecast{}, output.Forecast{}
			return err
		})
	})
}

const (
	// stretchValues is how many a model forecasts of one trajectory at a time. Some need a kilobyte for each.
	stretchValues = 1 << 17
	// pieceRows makes a piece a megabyte or so.
	pieceRows = 1 << 14
)

// answer passes on the forecast of each query, in order.
func (f Forecasting) answer(ctx context.Context, m *trained, queries []model.Query, pass func(i int, forecast output.Forecast) error) error {
	layout, rows := f.Data.Layout, math.MaxInt
	if f.Pieces {
		rows = pieceRows
	}
	starts := slices.Clone(queries)
	for i, q := range queries {
		starts[i].Times = q.Times[:f.stretch(q)]
	}
	forecasts, err := m.forecast(ctx, starts)
	if err != nil {
		return err
	}
	for i, whole := range queries {
		q, forecast := starts[i], forecasts[i]
		for from := 0; from < len(whole.Times); from += len(q.Times) {
			if from > 0 {
				q.Times = whole.Times[from:min(from+f.stretch(whole), len(whole.Times))]
				if forecast, err = m.forecastAfter(ctx, whole.Times[:from], q); err != nil {
					return err
				}
			}
			for piece := range m.present(layout, q, forecast, f.Question.Level).Pieces(rows) {
				if err := pass(i, piece); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// stretch returns how many of a query's times are forecast together. Joint draws need them all,
// and each stretch reads the context again.
func (f Forecasting) stretch(q model.Query) int {
	if !f.Pieces || q.Draws > 0 {
		return len(q.Times)
	}
	return min(max(stretchValues/f.Data.Layout.Width(), 4*len(q.Context.Times), 1), len(q.Times))
}

// forecastAfter answers q by way of some of the earlier times, as a solver's budget of steps is for one gap.
func (m *trained) forecastAfter(ctx context.Context, earlier []float64, q model.Query) (model.Forecast, error) {
	const timesForEach = 8
	stops := evenly(earlier, len(q.Times)/timesForEach)
	q.Times = append(stops, q.Times...)
	forecasts, err := m.forecast(ctx, []model.Query{q})
	if err != nil {
		return model.Forecast{}, err
	}
	f, skipped := forecasts[0], len(stops)*m.summary.Shape.Width()
	f.Mean, f.SD, f.StateSD, f.Status = f.Mean[skipped:], f.SD[skipped:], f.StateSD[skipped:], f.Status[len(stops):]
	return f, nil
}
