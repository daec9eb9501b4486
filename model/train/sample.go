package train

import (
	"math"

	"condp/model"
	"condp/model/sampling"
	"condp/numerics/random"
)

// MaxEnvironments train the shared weights, as their codes travel with each update.
// A training takes a fixed number of steps, so it could not use all of a huge
// dataset. This and [sampling.ShardValues] bound its memory instead.
const MaxEnvironments = 4096

// Sampled returns the summary that a model is sized to: that of all the data,
// but with only the environments that train.
func Sampled(data model.Summary) model.Summary {
	if data.Environments > MaxEnvironments {
		data.Described, data.Environments = data.Environments, MaxEnvironments
	}
	return data
}

// sampledIndex returns an environment's number among those that train, and whether
// it is one. Each stretch of the environments gives a random member, so that the
// sample covers them all and follows no pattern in their names.
func sampledIndex(index, all int, seed uint64) (int, bool) {
	if all <= MaxEnvironments {
		return index, true
	}
	start := func(stretch int) int { return (stretch*all + MaxEnvironments - 1) / MaxEnvironments }
	stretch := index * MaxEnvironments / all
	member := random.NewKey(seed, "sample").At(stretch).Rand().IntN(start(stretch+1) - start(stretch))
	return stretch, index == start(stretch)+member
}

// affordable returns how many of an environment's windows the shards have room for.
func affordable(windows int, data model.Summary, shards int) int {
	values := float64(data.Gaps.Count+data.Spans.Count) * float64(data.Shape.Width()) *
		float64(Sampled(data).Environments) / float64(data.Environments)
	return int(math.Ceil(float64(windows) * min(1, float64(shards)*sampling.ShardValues/values)))
}
