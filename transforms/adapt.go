package transforms

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/model"
	"condp/schemas/table"
)

func init() { register.DoFn2x1[context.Context, Span, error](&adaptFn{}) }

// Adapt takes a PCollection<Span> of data's parts, and tunes each environment's
// code to its trajectories. It writes the codes, and as embeddings the codes'
// means and the trajectories' controls.
func Adapt(s beam.Scope, run Folder, cell table.Cell, data Source, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Adapt"), &adaptFn{run, cell, data}, parts)
}

type adaptFn struct {
	Run  Folder
	Cell table.Cell
	Data Source
}

func (f *adaptFn) ProcessElement(ctx context.Context, parts Span) error {
	out := f.Run.Codes().PartsOf(f.Cell.Model)
	return parts.eachWithModel(ctx, f.Run.Checkpoint(f.Cell.Model), out, func(m *trained, part int) error {
		envs, err := f.Data.read(ctx, part)
		if err != nil {
			return err
		}
		evidence := make([]model.Evidence, len(envs))
		for i, env := range envs {
			evidence[i].Trajectories = Measured(env)
		}
		adapted, err := m.adapt(ctx, evidence)
		if err != nil {
			return err
		}
		var codes []table.Code
		var embeddings []table.Embedding
		var queries []model.Query
		for i, a := range adapted {
			code := table.Code{Cell: f.Cell, Env: envs[i][0].Env, Mean: a.Mean, Precision: a.Precision}
			for _, t := range evidence[i].Trajectories {
				code.Evidence = append(code.Evidence, fingerprint(t))
				queries = append(queries, model.Query{Context: t, Times: t.Times[:1], Code: &a.Code, Tuned: true, MeanOnly: true})
			}
			codes = append(codes, code)
			embeddings = appendEmbedding(embeddings, table.Embedding{Cell: f.Cell, Env: code.Env, Kind: table.KindCode}, a.Mean)
		}
		forecasts, err := m.forecast(ctx, queries)
		if err != nil {
			return err
		}
		embeddings = appendControls(embeddings, f.Cell, queries, forecasts)
		if err := table.Write(ctx, f.Run.Embeddings().PartOf(f.Cell.Model, part), embeddings); err != nil {
			return err
		}
		return table.Write(ctx, out(part), codes)
	})
}

func appendControls(rows []table.Embedding, cell table.Cell, queries []model.Query, forecasts []model.Forecast) []table.Embedding {
	for i := range queries {
		t := &queries[i].Context
		rows = appendEmbedding(rows, table.Embedding{Cell: cell, Env: t.Env, Traj: &t.Name, Kind: table.KindControl}, forecasts[i].Control)
	}
	return rows
}

func appendEmbedding(rows []table.Embedding, row table.Embedding, vector []float64) []table.Embedding {
	for i, v := range vector {
		row.Index, row.Value = int64(i), v
		rows = append(rows, row)
	}
	return rows
}
