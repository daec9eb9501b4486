package runs

import (
	"cmp"
	"context"

	"condp/internal/predict"
	"condp/internal/work"
	"condp/model"
	"condp/schemas/table"
)

// maxEmbedding is the longest code that is also written as an embedding. A longer
// one is a whole network, and no map of the environments.
const maxEmbedding = 64

// Tuned is what a run keeps of the environments of one part.
type Tuned struct {
	codes      []table.Code
	Embeddings []table.Embedding
	Estimates  []table.Estimate
	States     []predict.State
}

// Add takes the next environment.
func (r *Tuned) Add(keys table.Cell, env string, evidence model.Evidence, tuned model.Adapted) {
	r.codes, r.Estimates = append(r.codes, predict.CodeOf(keys, env, evidence, tuned.Code)), AppendEstimates(r.Estimates, keys, env, tuned.Estimates)
	if len(tuned.Mean) <= maxEmbedding {
		r.Embeddings = appendEmbedding(r.Embeddings, table.Embedding{Cell: keys, Env: env, Kind: table.KindCode}, tuned.Mean)
	}
}

// Write ends with the codes.
func (r *Tuned) Write(ctx context.Context, c Fitted, part int) error {
	paths := c.Run.Paths()
	err := cmp.Or(table.Write(ctx, c.PartsIn(paths.Embeddings)(part), r.Embeddings), work.WriteAny(ctx, c.PartsIn(paths.Parameters)(part), r.Estimates))
	if err == nil && r.States != nil {
		err = predict.WriteStates(ctx, paths.States.Part(part), r.States)
	}
	if err != nil {
		return err
	}
	return table.Write(ctx, c.Codes()(part), r.codes)
}

// AppendEstimates adds the rows of an environment's parameters.
func AppendEstimates(rows []table.Estimate, cell table.Cell, env string, estimates []model.Estimate) []table.Estimate {
	for _, e := range estimates {
		row := table.Estimate{Cell: cell, Env: env, Name: e.Name, Value: table.Finite(e.Value), SD: table.Finite(e.SD), Shared: e.Shared}
		if e.Lower < e.Upper {
			row.Lower, row.Upper = &e.Lower, &e.Upper
		}
		rows = append(rows, row)
	}
	return rows
}

// AppendControls adds the rows of the controls that some queries were answered with.
func AppendControls(rows []table.Embedding, cell table.Cell, queries []model.Query, forecasts []model.Forecast) []table.Embedding {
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
