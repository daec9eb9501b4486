package staged

import (
	"context"
	"fmt"
	"slices"

	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/model"
)

// Evidence returns what a part's trajectories tell of each environment's code, with those in any Contexts. The input may be nil.
func (in *Input) Evidence(ctx context.Context, part Part) (evidence []model.Evidence, err error) {
	contexts := make([][]model.Trajectory, len(part.Modelled))
	if in != nil && in.Contexts != nil {
		if contexts, err = in.Contexts.Modelled(ctx, part.Number); err != nil {
			return nil, err
		}
		if len(contexts) != len(part.Modelled) {
			return nil, store.Damaged(in.Contexts.Table.Part(part.Number), fmt.Errorf("it has %d of %d environments", len(contexts), len(part.Modelled)))
		}
	}
	for i, env := range part.Modelled {
		evidence = append(evidence, predict.EvidenceOf(slices.Concat(env, contexts[i])))
	}
	return evidence, nil
}

// WriteCodes stores those that the environments of a part were given, and as embeddings the codes' means and the
// trajectories' controls, and any equations' parameters. A user's trajectories get their states too.
func (in *Input) WriteCodes(ctx context.Context, m *predict.Model, part Part, evidence []model.Evidence, adapted []model.Adapted) error {
	keys := in.Known.Fitted.Keys
	var rows runs.Tuned
	var queries []model.Query
	for i, env := range part.Modelled {
		rows.Add(keys, env[0].Env, evidence[i], adapted[i])
		for _, t := range predict.MeasuredOnly(env) {
			queries = append(queries, model.Query{Context: t, Times: t.Times[:1], Code: &adapted[i].Code, Tuned: true, MeanOnly: true})
		}
	}
	forecasts, err := m.Forecast(ctx, queries)
	if err == nil && in.Data.Buckets {
		rows.States, err = m.States(ctx, in.Data.Layout, part.Stored, adapted)
	}
	if err != nil {
		return err
	}
	rows.Embeddings = runs.AppendControls(rows.Embeddings, keys, queries, forecasts)
	return rows.Write(ctx, in.Known.Fitted, part.Number)
}
