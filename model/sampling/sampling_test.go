package sampling_test

import (
	"math"
	"slices"
	"testing"

	"condp/model"
	"condp/model/sampling"
)

// waves returns so many trajectories of one channel, each with so many points of a slow wave.
func waves(count, points int) []model.Trajectory {
	var t model.Trajectory
	for i := range points {
		t.Times, t.Values = append(t.Times, float64(i)), append(t.Values, math.Sin(float64(i)/100))
	}
	return slices.Repeat([]model.Trajectory{t}, count)
}

func TestTrimFillsItsBudget(t *testing.T) {
	const budget = 200
	for name, env := range map[string][]model.Trajectory{
		"one long":                 waves(1, 5000),
		"many short":               waves(500, 10),
		"single points":            waves(5000, 1),
		"a few among single ones":  slices.Concat(waves(5000, 1), waves(3, 10)),
		"enough among single ones": slices.Concat(waves(5000, 1), waves(30, 10)),
	} {
		kept := sampling.Trim(env, budget)
		if got := sampling.Count(kept); got != budget {
			t.Errorf("%s: %d values are kept, want %d", name, got, budget)
		}
		if moves := func(t model.Trajectory) bool { return len(t.Times) > 1 }; slices.ContainsFunc(env, moves) != slices.ContainsFunc(kept, moves) {
			t.Errorf("%s: only single points are kept", name)
		}
	}
}
