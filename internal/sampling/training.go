package sampling

import (
	"slices"

	"condp/numerics/random"
)

// MaxEnvironments train the shared weights, as their codes travel with each update.
// A training takes a fixed number of steps, so it could not use all of a huge
// dataset. This and [ShardValues] bound its memory instead.
const MaxEnvironments = 4096

// A Member is an environment, as the sample that trains knows it.
type Member struct {
	Unit
	Part     int `json:"part"`     // of the data
	Position int `json:"position"` // in that part
}

// ForTraining returns the empty sample of the environments that train.
func ForTraining(seed uint64) *Sample[Member] {
	return &Sample[Member]{Key: random.NewKey(seed, "sample"), Size: MaxEnvironments, Describe: func(m Member) Unit { return m.Unit }}
}

// Ranking returns the positions of a sample's members, in the order in which they are numbered, given
// that of each part's first environment. It is nil for so few that every model takes them all, which keep their order.
func Ranking(sample *Sample[Member], first map[int]int) (positions []int) {
	const few = 12
	if ranked := sample.Ranked(); len(ranked) > few {
		for _, m := range ranked {
			positions = append(positions, first[m.Part]+m.Position)
		}
	}
	return positions
}

// Numbering returns the number that the trainer takes for the environment at each position. The ranked ones come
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
