package stages

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/internal/sampling"
	"condp/internal/work"
	"condp/model"
	"condp/model/train"
	"condp/schemas/fault"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&dealFn{}) }

// Deal cuts the trajectories into windows, and writes each shard its own.
func (t Training) Deal() Stage { return pass("Deal", &dealFn{t}, t.Parts, t.Windows(t.Shards-1).Part) }

type dealFn struct{ Training Training }

func (f *dealFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	t := f.Training
	if err := t.Claim.Check(ctx); err != nil {
		return parts, fault.Seal(err)
	}
	c, b, err := t.plan(ctx)
	if err != nil {
		return parts, fault.Seal(err)
	}
	number := sampling.Numbering(c.Ranking, c.Summary.Environments, t.Seed)
	return parts, parts.EachMissing(ctx, t.Windows(t.Shards-1).Part, func(ctx context.Context, part int) error {
		envs, err := t.Data.Modelled(ctx, part)
		if err != nil {
			return err
		}
		hands, position := make([][]model.Window, t.Shards), c.First[part]
		for _, env := range envs {
			env = predict.MeasuredOnly(env)
			if len(env) == 0 {
				continue
			}
			for shard, windows := range train.Deal(b.model, env, number(position), c.Summary, t.Shards, t.Seed) {
				hands[shard] = append(hands[shard], windows...)
			}
			position++
		}
		for shard, windows := range hands {
			if err := table.Write(ctx, t.Windows(shard).Part(part), windows); err != nil {
				return err
			}
		}
		return nil
	})
}

// readWindows returns a shard's windows, in the order that the trainer expects.
func (t Training) readWindows(ctx context.Context, shard int) ([]model.Window, error) {
	var all []model.Window
	for part := t.Parts.From; part < t.Parts.To; part++ {
		windows, err := table.Read[model.Window](ctx, t.Windows(shard).Part(part))
		if err != nil {
			return nil, err
		}
		all = append(all, windows...)
	}
	slices.SortStableFunc(all, func(a, b model.Window) int {
		return cmp.Or(cmp.Compare(a.Index, b.Index), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Times[0], b.Times[0]))
	})
	return all, nil
}
