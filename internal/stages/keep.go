package stages

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/model"
	"condp/schemas/output"
)

func init() { beam.RegisterDoFn(&keepFn{}) }

// KeepForecasts takes a PCollection<Batch>, and writes the forecast of the first test
// in each environment of those parts, unless [Score] has kept some of that part.
func KeepForecasts(s beam.Scope, scoring Scoring, parts beam.PCollection) {
	beam.ParDo0(s.Scope("KeepForecasts"), &keepFn{scoring}, parts)
}

type keepFn struct{ Scoring Scoring }

func (f *keepFn) ProcessElement(ctx context.Context, parts Batch) error {
	s := f.Scoring
	return parts.eachWithModel(ctx, s.scored().Trained, s.Forecasts, s.keep)
}

func (s Scoring) keep(ctx context.Context, m *predict.Model, part int) error {
	queries, _, err := s.queries(ctx, part)
	if err != nil {
		return err
	}
	queries = slices.CompactFunc(queries, func(a, b model.Query) bool { return a.Context.Env == b.Context.Env })
	answers, err := m.Forecast(ctx, queries)
	if err != nil {
		return err
	}
	g, _ := s.Experiment.part(part)
	forecasts := make([]output.Forecast, len(queries))
	for i, q := range queries {
		forecasts[i] = predict.WithBand(q, answers[i], predict.DefaultLevel)
		forecasts[i].Task = g.task
	}
	return s.writeForecasts(ctx, part, forecasts)
}
