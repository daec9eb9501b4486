// Package sampling picks a part of some data that a costly method can afford.
package sampling

import (
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/model"
	"condp/numerics/random"
)

// ShardValues is about the most values, missing ones included, that a shard holds in training.
const ShardValues = 8 << 20

// Spaced returns at most n items, evenly spaced among all. It is for the points of a curve: see [Pick] for environments and trajectories.
func Spaced[T any](all []T, n int) []T {
	some := make([]T, min(n, len(all)))
	for i := range some {
		some[i] = all[(2*i+1)*len(all)/(2*len(some))]
	}
	return some
}

// Count returns how many values an environment has, missing ones included.
func Count(env []model.Trajectory) int {
	return lo.SumBy(env, func(t model.Trajectory) int { return len(t.Values) })
}

// Trim returns a sample of an environment's trajectories, with about so many values in all. One that
// alone has more is thinned for as long as its steps stay small, and then keeps only some stretches.
// Those of a single point get only the room that the others leave.
func Trim(env []model.Trajectory, values int) (kept []model.Trajectory) {
	const fewestPoints = 40 // of a trajectory that is cut
	if Count(env) <= values {
		return env
	}
	moving := slices.DeleteFunc(slices.Clone(env), func(t model.Trajectory) bool { return len(t.Times) < 2 })
	total := Count(moving)
	if total <= values {
		single := slices.DeleteFunc(slices.Clone(env), func(t model.Trajectory) bool { return len(t.Times) != 1 })
		return append(moving, Trajectories(single, max((values-total)/len(single[0].Values), 1))...)
	}
	for _, t := range Trajectories(moving, max(len(moving)*values/total, 1)) {
		width := len(t.At(0))
		if points := max(values/width, fewestPoints); len(t.Times) > points {
			t = thin(t, min(smallSteps(t, width), (len(t.Times)+points-1)/points))
			t = stretches(t, points)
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

// thin keeps one row in a stride, and any other at which a channel has gone that long unkept, as one does that is logged on alternate rows.
func thin(t model.Trajectory, stride int) model.Trajectory {
	skipped := make([]int, len(t.At(0)))
	return rowsWhere(t, func(i int) bool {
		keep := i%stride == 0
		for c, v := range t.At(i) {
			keep = keep || !math.IsNaN(v) && skipped[c]+1 >= stride
		}
		for c, v := range t.At(i) {
			if math.IsNaN(v) {
				continue
			}
			skipped[c]++
			if keep {
				skipped[c] = 0
			}
		}
		return keep
	})
}

func rowsWhere(t model.Trajectory, keep func(row int) bool) model.Trajectory {
	kept := t
	kept.Times, kept.Values = nil, nil
	for i, time := range t.Times {
		if keep(i) {
			kept.Times, kept.Values = append(kept.Times, time), append(kept.Values, t.At(i)...)
		}
	}
	return kept
}

// stretches returns t at about so many of its times. They begin with its first, as every solution does. Where
// doses or inputs act on it, there are also stretches where each is least and greatest, and others by lot.
func stretches(t model.Trajectory, points int) model.Trajectory {
	const fewestStretches, shortestStretch = 4, 8
	turns := turningPoints(t)
	if len(t.Times) <= points || len(turns) == 0 {
		return t.Slice(0, min(points, len(t.Times)))
	}
	length := max(points/max(len(turns)+1, fewestStretches), shortestStretch)
	taken, count := make([]bool, len(t.Times)), 0
	take := func(from, rows int) {
		from = max(min(from, len(taken)-rows), 0)
		for i := from; i < min(from+rows, len(taken)); i++ {
			if !taken[i] {
				taken[i] = true
				count++
			}
		}
	}
	take(0, length)
	for _, time := range turns {
		row, _ := slices.BinarySearch(t.Times, time)
		take(row-length/4, length)
	}
	for _, stretch := range random.NewKey(0, "stretches").With(t.Env).With(t.Name).Rand().Perm((len(taken) + length - 1) / length) {
		take(stretch*length, min(length, points-count))
	}
	return rowsWhere(t, func(i int) bool { return taken[i] })
}

// turningPoints returns the first times at which the doses and each input that varies are least and greatest.
func turningPoints(t model.Trajectory) (turns []float64) {
	if len(t.Doses) > 0 {
		turns = append(turns, t.DoseTimes[floats.MinIdx(t.Doses)], t.DoseTimes[floats.MaxIdx(t.Doses)])
	}
	for j := range inputCount(t) {
		values := inputValues(t, j)
		if least, greatest := floats.MinIdx(values), floats.MaxIdx(values); least != greatest {
			turns = append(turns, t.InputTimes[least], t.InputTimes[greatest])
		}
	}
	slices.Sort(turns)
	return slices.Compact(turns)
}

// Environments groups a shard's windows, and returns each group's number too.
func Environments(windows []model.Window) (envs [][]model.Trajectory, numbers []int) {
	for i, w := range windows {
		if i == 0 || w.Index != windows[i-1].Index {
			envs, numbers = append(envs, nil), append(numbers, w.Index)
		}
		envs[len(envs)-1] = append(envs[len(envs)-1], w.Trajectory)
	}
	return envs, numbers
}
