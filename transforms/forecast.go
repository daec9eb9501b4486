package transforms

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/model"
	"condp/schemas/export"
	"condp/schemas/manifest"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&forecastFn{}) }

// An Answer is the forecast of one trajectory, and the story of its environment's code.
type Answer struct {
	export.Forecast
	Code        Policy // what was done
	Contradicts bool   // the data do not fit the stored code
	Leaks       bool   // the stored code was tuned on values that the question withholds
	// Curve is the same forecast at enough times to draw it, if the question asks for that.
	Curve export.Forecast
}

// A Forecasting puts a question to a finished run.
type Forecasting struct {
	Cell     Cell
	Index    []manifest.Bucket // of the run's codes
	Learnt   *Learnt           // nil unless the policy is Auto, and the run has kept its data
	Data     Source
	Question Question
	Out      table.Table // of Answer
}

// Forecast takes a PCollection<Batch> of the data's parts, finds or tunes each
// environment's code, and writes an Answer for each trajectory.
func Forecast(s beam.Scope, f Forecasting, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Forecast"), &forecastFn{f}, parts)
}

type forecastFn struct{ Forecasting Forecasting }

func (f *forecastFn) ProcessElement(ctx context.Context, parts Batch) error {
	job := f.Forecasting
	return parts.eachWithModel(ctx, job.Cell.Trained, job.Out.Part, job.forecast)
}

func (f Forecasting) forecast(ctx context.Context, m *trained, part int) error {
	envs, err := f.Data.read(ctx, part)
	if err != nil {
		return err
	}
	if len(envs) == 0 { // as a fold's share of a part may be
		return table.Write[Answer](ctx, f.Out.Part(part), nil)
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
		queries = append(queries, refined(queries[0]))
	}
	forecasts, err := m.forecast(ctx, queries)
	if err != nil {
		return err
	}
	for i, q := range queries {
		if presented := m.present(f.Data.Layout, q, forecasts[i], f.Question.Level); i < len(answers) {
			answers[i].Forecast = presented
		} else {
			answers[0].Curve = presented
		}
	}
	return table.Write(ctx, f.Out.Part(part), answers)
}
