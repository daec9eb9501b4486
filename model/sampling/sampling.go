// Package sampling picks a part of some data that a costly method can afford, as a
// [model.Sampler] or a [model.Dealer] must.
package sampling

import (
	"slices"

	"condp/model"
)

// ShardValues is about the most values, missing ones included, that a shard holds in training.
const ShardValues = 8 << 20

// Spaced returns at most n items, evenly spaced among all.
func Spaced[T any](all []T, n int) []T {
	some := make([]T, min(n, len(all)))
	for i := range some {
		some[i] = all[(2*i+1)*len(all)/(2*len(some))]
	}
	return some
}

// Count returns how many values an environment has, missing ones included.
func Count(env []model.Trajectory) (count int) {
	for _, t := range env {
		count += len(t.Values)
	}
	return count
}

// Trim returns trajectories from all over an environment, with about so many values in all. One that
// alone has more is thinned for as long as its steps stay small, and then cut short. Those
// of a single point get only the room that the others leave.
func Trim(env []model.Trajectory, values int) (kept []model.Trajectory) {
	const fewestPoints = 40 // of a trajectory that is cut
	if Count(env) <= values {
		return env
	}
	moving := slices.DeleteFunc(slices.Clone(env), func(t model.Trajectory) bool { return len(t.Times) < 2 })
	total := Count(moving)
	if total <= values {
		single := slices.DeleteFunc(slices.Clone(env), func(t model.Trajectory) bool { return len(t.Times) != 1 })
		return append(moving, Spaced(single, max((values-total)/len(single[0].Values), 1))...)
	}
	for _, t := range Spaced(moving, max(len(moving)*values/total, 1)) {
		width := len(t.At(0))
		if points := max(values/width, fewestPoints); len(t.Times) > points {
			t = thin(t, min(smallSteps(t, width), (len(t.Times)+points-1)/points))
			t = t.Slice(0, min(points, len(t.Times)))
		}
		kept = append(kept, t)
	}
	return kept
}

// smallSteps returns how many gaps it takes the fastest channel to move by a good part of its spread.
func smallSteps(t model.Trajectory, width int) int {
	const goodPart = 0.5
	summary, gaps := model.Summarise(model.Shape{Channels: width}, []model.Trajectory{t}), float64(len(t.Times))
	for c, moves := range summary.Moves {
		if moves.Mean > 0 {
			gaps = min(gaps, goodPart*summary.Channels[c].SD()/moves.Mean)
		}
	}
	return max(int(gaps), 1)
}

func thin(t model.Trajectory, stride int) model.Trajectory {
	kept := t
	kept.Times, kept.Values = nil, nil
	for i := 0; i < len(t.Times); i += stride {
		kept.Times, kept.Values = append(kept.Times, t.Times[i]), append(kept.Values, t.At(i)...)
	}
	return kept
}
