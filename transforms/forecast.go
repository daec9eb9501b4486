package transforms

import (
	"context"
	"maps"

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
	stored, err := f.storedCodes(ctx, envs[0][0].Env, envs[len(envs)-1][0].Env)
	if err != nil {
		return err
	}
	inquiries := make([]inquiry, len(envs))
	var evidence []model.Evidence
	for i, env := range envs {
		if inquiries[i] = f.Question.inquire(env, stored); inquiries[i].adapts() {
			evidence = append(evidence, inquiries[i].evidence)
		}
	}
	adapted, err := m.adapt(ctx, evidence)
	if err != nil {
		return err
	}
	var queries []model.Query
	var answers []Answer
	for _, in := range inquiries {
		code, answer := in.evidence.Prior, Answer{Code: in.policy, Leaks: in.leaks}
		if in.adapts() {
			if answer.Contradicts = adapted[0].Contradicts; in.policy != Keep {
				code = &adapted[0].Code
			}
			adapted = adapted[1:]
		}
		for _, q := range in.queries {
			q.Code = code
			queries, answers = append(queries, q), append(answers, answer)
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

// storedCodes returns the run's codes for at least the names from first to last.
// Both sides are sorted by name, so all the parts together read each code about once.
func (f Forecasting) storedCodes(ctx context.Context, first, last string) (map[string]table.Code, error) {
	stored := map[string]table.Code{}
	for part, bucket := range f.Index {
		if f.Question.Codes == New || bucket.Last < first || last < bucket.First {
			continue
		}
		codes, err := f.Cell.readCodes(ctx, part)
		if err != nil {
			return nil, err
		}
		maps.Copy(stored, codes)
	}
	return stored, nil
}
