package sampling

import (
	"math/bits"
	"slices"

	"condp/model"
	"condp/numerics/random"
)

// MaxEnvironments train the shared weights, as their codes travel with each update.
// A training takes a fixed number of steps, so it could not use all of a huge
// dataset. This and [ShardValues] bound its memory instead.
const MaxEnvironments = 4096

// Population returns how many environments a summary describes, of which only a sample may train.
func Population(data model.Summary) int { return max(data.Environments, data.Described) }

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

// Numbering returns the number that the trainer takes for the environment at each of so many positions. The ranked ones come first, and
// the others follow by lot. So the lowest numbers are always a random sample, which covers the covariates, the doses and the inputs.
func Numbering(ranking []int, count int, seed uint64) func(position int) int {
	ranks := make(map[int]int, len(ranking))
	for rank, position := range ranking {
		ranks[position] = rank
	}
	sorted, key := slices.Sorted(slices.Values(ranking)), random.NewKey(seed, "numbering")
	return func(position int) int {
		before, ranked := slices.BinarySearch(sorted, position)
		switch {
		case ranking == nil:
			return position
		case ranked:
			return ranks[position]
		}
		return len(ranking) + shuffled(key, position-before, count-len(ranking))
	}
}

// shuffled returns where a random permutation of n numbers takes i, with no table. It is a Feistel
// network on the next even number of bits, which is applied again until its result is in range.
func shuffled(key random.Key, i, n int) int {
	const rounds = 4
	half := (bits.Len(uint(n)) + 1) / 2
	for mask := 1<<half - 1; ; {
		for round := range rounds {
			left, right := i>>half, i&mask
			i = right<<half | (left ^ key.At(round).At(right).Rand().IntN(mask+1))
		}
		if i < n {
			return i
		}
	}
}
