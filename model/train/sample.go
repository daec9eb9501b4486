package train

import (
	"fmt"
	"slices"

	"condp/internal/sampling"
	"condp/model"
)

// Sampled returns the summary that a model is sized to, unless it [TakesAll]: that of all the data,
// but with only the environments that train.
func Sampled(data model.Summary) model.Summary {
	if data.Environments > sampling.MaxEnvironments {
		data.Described, data.Environments = data.Environments, sampling.MaxEnvironments
	}
	return data
}

// TakesAll reports whether m is offered every environment, however many there are. It then
// keeps no codes in training, and bounds its own memory.
func TakesAll(m model.Model) bool {
	_, deals := m.(dealer)
	return deals || m.Stages()[preludes(m)].Whole
}

// preludes returns how many of m's first stages, and so of its rounds, are a [model.Stage.Prelude].
func preludes(m model.Model) int {
	return slices.IndexFunc(m.Stages(), func(stage model.Stage) bool { return !stage.Prelude })
}

// Limits says in a sentence each how the trainer leaves some of the data out of m's training.
func Limits(m model.Model, data model.Summary, shards int) (limits []string) {
	if l, ok := m.(limited); ok && l.Limit(shards) != "" {
		limits = append(limits, l.Limit(shards))
	}
	if TakesAll(m) {
		return limits
	}
	if data.Environments > sampling.MaxEnvironments {
		limits = append(limits, fmt.Sprintf("The shared weights train on a random %d of the %d environments. Each gets its own code.", sampling.MaxEnvironments, data.Environments))
	}
	if share := roomFor(data, shards); share < 1 {
		limits = append(limits, fmt.Sprintf("The shards have room for a random %.2g%% of each environment's windows. More --shards hold more.", 100*share))
	}
	return limits
}

// roomFor returns the share of the windows that the shards have room for.
func roomFor(data model.Summary, shards int) float64 {
	values := float64(data.Gaps.Count+data.Spans.Count) * float64(data.Shape.Width()) *
		float64(Sampled(data).Environments) / float64(data.Environments)
	return min(1, float64(shards)*sampling.ShardValues/values)
}
