package train

import (
	"fmt"
	"slices"

	"condp/internal/sampling"
	"condp/model"
	"condp/numerics/random"
)

// MaxEnvironments train the shared weights, as their codes travel with each update.
// A training takes a fixed number of steps, so it could not use all of a huge
// dataset. This and [sampling.ShardValues] bound its memory instead.
const MaxEnvironments = 4096

// Sampled returns the summary that a model is sized to, unless it [TakesAll]: that of all the data,
// but with only the environments that train.
func Sampled(data model.Summary) model.Summary {
	if data.Environments > MaxEnvironments {
		data.Described, data.Environments = data.Environments, MaxEnvironments
	}
	return data
}

// TakesAll reports whether m is offered every environment, however many there are. It then
// keeps no codes in training, and bounds its own memory.
func TakesAll(m model.Model) bool {
	_, deals := m.(dealer)
	return deals || m.Stages()[0].Whole
}

// A Member is an environment, as the sample that trains knows it.
type Member struct {
	sampling.Unit
	Part     int `json:"part"`     // of the data
	Position int `json:"position"` // in that part
}

// NewSample returns the empty sample of the environments that train.
func NewSample(seed uint64) *sampling.Sample[Member] {
	return &sampling.Sample[Member]{Key: random.NewKey(seed, "sample"), Size: MaxEnvironments, Describe: func(m Member) sampling.Unit { return m.Unit }}
}

// Ranking returns the positions of a sample's members, in the order in which they are numbered, given
// that of each part's first environment. It is nil for so few that every model takes them all, which keep their order.
func Ranking(sample *sampling.Sample[Member], first map[int]int) (positions []int) {
	const few = 12
	if ranked := sample.Ranked(); len(ranked) > few {
		for _, m := range ranked {
			positions = append(positions, first[m.Part]+m.Position)
		}
	}
	return positions
}

// Numbering returns the number that [Deal] takes for the environment at each position. The ranked ones come
// first, so the lowest numbers are always a random sample that covers the covariates, the doses and the inputs.
func Numbering(ranking []int) func(position int) int {
	ranks := make(map[int]int, len(ranking))
	for rank, position := range ranking {
		ranks[position] = rank
	}
	sorted := slices.Sorted(slices.Values(ranking))
	return func(position int) int {
		before, ranked := slices.BinarySearch(sorted, position)
		if ranked {
			return ranks[position]
		}
		return len(ranking) + position - before
	}
}

// Limits says in a sentence each how the trainer leaves some of the data out of m's training.
func Limits(m model.Model, data model.Summary, shards int) (limits []string) {
	if l, ok := m.(limited); ok && l.Limit(shards) != "" {
		limits = append(limits, l.Limit(shards))
	}
	if TakesAll(m) {
		return limits
	}
	if data.Environments > MaxEnvironments {
		limits = append(limits, fmt.Sprintf("The shared weights train on a random %d of the %d environments. Each gets its own code.", MaxEnvironments, data.Environments))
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
