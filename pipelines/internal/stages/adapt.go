package stages

import (
	"cmp"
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
	Fitted   Fitted
	Data     Source
	Contexts *Source // more evidence, with the same parts and environments; nil for none
}

// Adapt tunes each environment's code to its trajectories. It writes the codes, and as embeddings
// the codes' means and the trajectories' controls, and any equations' parameters. A user's trajectories get their states too.
func (a Adapting) Adapt(parts Span) Stage {
	return pass("Adapt", &adaptFn{a}, parts, a.Fitted.Codes()).ShownAs("adapting")
}

type adaptFn struct{ Adapting Adapting }

func (f *adaptFn) ProcessElement(ctx context.Context, parts Batch) (Batch, error) {
	c := f.Adapting.Fitted
	return parts, parts.eachWithModel(ctx, c, c.Codes(), f.Adapting.adapt)
}

func (a Adapting) adapt(ctx context.Context, m *predict.Model, part int) error {
	stored, err := a.Data.Environments(ctx, part)
	if err != nil {
		return err
	}
	envs := predict.AllModelled(a.Data.Layout, stored)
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
	var rows tunedRows
	var queries []model.Query
	for i, tuned := range adapted {
		rows.add(a.Fitted.Keys, envs[i][0].Env, evidence[i], tuned)
		for _, t := range predict.MeasuredOnly(envs[i]) {
			queries = append(queries, model.Query{Context: t, Times: t.Times[:1], Code: &tuned.Code, Tuned: true, MeanOnly: true})
		}
	}
	forecasts, err := m.Forecast(ctx, queries)
	if err == nil && a.Data.Buckets {
		rows.states, err = m.States(ctx, a.Data.Layout, stored, adapted)
	}
	if err != nil {
		return err
	}
	rows.embeddings = appendControls(rows.embeddings, a.Fitted.Keys, queries, forecasts)
	return rows.write(ctx, a.Fitted, part)
}

// tunedRows are what a run keeps of the environments of one part.
type tunedRows struct {
	codes      []table.Code
	embeddings []table.Embedding
	estimates  []table.Estimate
	states     []predict.State
}

func (r *tunedRows) add(keys table.Cell, env string, evidence model.Evidence, tuned model.Adapted) {
	r.codes, r.estimates = append(r.codes, predict.CodeOf(keys, env, evidence, tuned.Code)), appendEstimates(r.estimates, keys, env, tuned.Estimates)
	if len(tuned.Mean) <= maxEmbedding {
		r.embeddings = appendEmbedding(r.embeddings, table.Embedding{Cell: keys, Env: env, Kind: table.KindCode}, tuned.Mean)
	}
}

// write ends with the codes.
func (r *tunedRows) write(ctx context.Context, c Fitted, part int) error {
	paths := c.Run.Paths()
	err := cmp.Or(table.Write(ctx, c.partsIn(paths.Embeddings)(part), r.embeddings), writeAny(ctx, c.partsIn(paths.Parameters)(part), r.estimates))
	if err == nil && r.states != nil {
		err = predict.WriteStates(ctx, paths.States.Part(part), r.states)
	}
	if err != nil {
		return err
	}
	return table.Write(ctx, c.Codes()(part), r.codes)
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
