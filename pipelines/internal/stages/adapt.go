package stages

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/internal/store"
	"condp/model"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&adaptFn{}) }

// maxEmbedding is the longest code that is also written as an embedding. A longer
// one is a whole network, and no map of the environments.
const maxEmbedding = 64

// An Adapting says what a cell's codes are tuned on.
type Adapting struct {
	Cell     Cell
	Data     Source
	Contexts *Source // more evidence, with the same parts and environments; nil for none
}

// Adapt tunes each environment's code to its trajectories. It writes the codes, and as embeddings
// the codes' means and the trajectories' controls, and any equations' parameters.
func (a Adapting) Adapt(parts Span) Stage {
	return pass("Adapt", &adaptFn{a}, parts, a.Cell.Codes()).ShownAs("adapting")
}

type adaptFn struct{ Adapting Adapting }

func (f *adaptFn) ProcessElement(ctx context.Context, parts Batch) (Batch, error) {
	c := f.Adapting.Cell
	return parts, parts.eachWithModel(ctx, c.Trained, c.Codes(), f.Adapting.adapt)
}

func (a Adapting) adapt(ctx context.Context, m *predict.Model, part int) error {
	envs, err := a.Data.read(ctx, part)
	if err != nil {
		return err
	}
	contexts := make([][]model.Trajectory, len(envs))
	if a.Contexts != nil {
		if contexts, err = a.Contexts.read(ctx, part); err != nil {
			return err
		} else if len(contexts) != len(envs) {
			return store.Damaged(a.Contexts.Table.Part(part), fmt.Errorf("it has %d of %d environments", len(contexts), len(envs)))
		}
	}
	evidence := make([]model.Evidence, len(envs))
	for i, env := range envs {
		evidence[i] = predict.EvidenceOf(slices.Concat(env, contexts[i]))
	}
	adapted, err := m.Adapt(ctx, evidence)
	if err != nil {
		return err
	}
	keys := a.Cell.Keys
	var codes []table.Code
	var embeddings []table.Embedding
	var estimates []table.Estimate
	var queries []model.Query
	for i, tuned := range adapted {
		code := predict.CodeOf(keys, envs[i][0].Env, evidence[i], tuned.Code)
		for _, t := range predict.MeasuredOnly(envs[i]) {
			queries = append(queries, model.Query{Context: t, Times: t.Times[:1], Code: &tuned.Code, Tuned: true, MeanOnly: true})
		}
		estimates = appendEstimates(estimates, keys, code.Env, tuned.Estimates)
		if codes = append(codes, code); len(tuned.Mean) <= maxEmbedding {
			embeddings = appendEmbedding(embeddings, table.Embedding{Cell: keys, Env: code.Env, Kind: table.KindCode}, tuned.Mean)
		}
	}
	forecasts, err := m.Forecast(ctx, queries)
	if err != nil {
		return err
	}
	if err := table.Write(ctx, a.Cell.Run.Paths().Embeddings.PartOf(keys.ID, part), appendControls(embeddings, keys, queries, forecasts)); err != nil {
		return err
	}
	if err := writeAny(ctx, a.Cell.Run.Paths().Parameters.PartOf(keys.ID, part), estimates); err != nil {
		return err
	}
	return table.Write(ctx, a.Cell.Codes()(part), codes)
}

func appendEstimates(rows []table.Estimate, cell table.Cell, env string, estimates []model.Estimate) []table.Estimate {
	for _, e := range estimates {
		row := table.Estimate{Cell: cell, Env: env, Name: e.Name, Value: table.Finite(e.Value), SD: table.Finite(e.SD), Shared: e.Shared}
		if e.Lower < e.Upper {
			row.Lower, row.Upper = &e.Lower, &e.Upper
		}
		rows = append(rows, row)
	}
	return rows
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
