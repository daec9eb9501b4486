package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"condp/internal/pool"
	"condp/internal/sampling"
	"condp/model"
)

// DealAll deals the environments that data summarises, and returns each shard's windows.
func DealAll(m model.Model, envs [][]model.Trajectory, data model.Summary, shards int, seed uint64) [][]model.Window {
	hands := make([][]model.Window, shards)
	sample := sampling.ForTraining(seed)
	for position, env := range envs {
		if len(env) > 0 {
			sample.Add(sampling.Member{Unit: sampling.Environment(env), Position: position})
		}
	}
	number := sampling.Numbering(sampling.Ranking(sample, nil), len(envs), seed)
	for position, env := range envs {
		for shard, windows := range Deal(m, env, number(position), data, shards, seed) {
			hands[shard] = append(hands[shard], windows...)
		}
	}
	for _, windows := range hands {
		slices.SortStableFunc(windows, func(a, b model.Window) int { return cmp.Compare(a.Index, b.Index) })
	}
	return hands
}

// Run trains m to the end in this process, on all its cores.
// It computes what a pipeline does, but stores nothing.
func Run(m model.Model, hands [][]model.Window, seed uint64) (state State, err error) {
	shards := lo.Map(hands, func(windows []model.Window, i int) *Shard { return NewShard(m, i, windows) })
	for state = Start(m, seed); !state.Done && err == nil; {
		updates := make([]Update, len(shards))
		err = pool.Each(context.Background(), len(shards), func(i int) error {
			updates[i] = shards[i].Round(state)
			return nil
		})
		if err != nil {
			return state, err
		}
		state, err = Merge(m, state, updates)
	}
	return state, err
}
