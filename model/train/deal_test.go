package train_test

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"condp/internal/sampling"
	"condp/model"
	"condp/model/train"
)

var scalar = model.Shape{Channels: 1}

// A dealing is the arguments of Deal.
type dealing struct {
	env           []model.Trajectory
	data          model.Summary
	index, shards int
	seed          uint64
}

func (d dealing) deal() [][]model.Window {
	return train.Deal(newToy(1), d.env, d.index, d.data, d.shards, d.seed)
}

// drawDealing draws an environment with replicates and missing values, in a dataset of any size.
func drawDealing(t *rapid.T) dealing {
	d := dealing{index: rapid.IntRange(0, 40).Draw(t, "index"), shards: rapid.IntRange(1, 9).Draw(t, "shards"), seed: rapid.Uint64().Draw(t, "seed")}
	for name := range rapid.IntRange(1, 4).Draw(t, "trajectories") {
		traj, time := model.Trajectory{Env: "e", Name: strconv.Itoa(name)}, 0.0
		for i := range rapid.IntRange(0, 80).Draw(t, "points") {
			time += float64(rapid.IntRange(0, 3).Draw(t, "gap"))
			value := float64(i)
			if rapid.IntRange(0, 7).Draw(t, "missing") == 7 {
				value = math.NaN()
			}
			traj.Times, traj.Values = append(traj.Times, time), append(traj.Values, value)
		}
		d.env = append(d.env, traj)
	}
	d.data = model.Summarise(scalar, d.env)
	d.data.Gaps.Count += rapid.IntRange(0, 5000).Draw(t, "gaps elsewhere")
	return d
}

// A gap is told by its trajectory, its times, and the values on either side.
type gap struct {
	traj                    string
	from, to, before, after float64
}

func countGaps(counts map[gap]int, traj model.Trajectory) {
	for i := 1; i < len(traj.Times); i++ {
		if traj.Times[i] > traj.Times[i-1] {
			counts[gap{traj.Name, traj.Times[i-1], traj.Times[i], traj.Values[i-1], traj.Values[i]}]++
		}
	}
}

func TestDealPutsEveryGapInOneWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, got, want := drawDealing(t), map[gap]int{}, map[gap]int{}
		for _, traj := range d.env {
			countGaps(want, traj.Measured())
		}
		for _, w := range slices.Concat(d.deal()...) {
			if w.Index != d.index || w.Times[0] == w.Times[len(w.Times)-1] {
				t.Fatalf("environment %d has the window %+v", d.index, w)
			}
			countGaps(got, w.Trajectory)
		}
		if !maps.Equal(got, want) {
			t.Fatalf("the windows hold %v, want %v", got, want)
		}
	})
}

func TestDealKeepsATrainingWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDealing(t)
		trains := slices.ContainsFunc(slices.Concat(d.deal()...), func(w model.Window) bool { return !w.HeldOut })
		if moves := model.Summarise(scalar, d.env).Gaps.Count > 0; trains != moves {
			t.Fatalf("has gaps: %v; has a training window: %v", moves, trains)
		}
	})
}

func TestDealHoldsOutTheSameForAnyShards(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		held := func(d dealing) map[gap]int {
			counts := map[gap]int{}
			for _, w := range slices.Concat(d.deal()...) {
				if w.HeldOut {
					countGaps(counts, w.Trajectory)
				}
			}
			return counts
		}
		d := drawDealing(t)
		many := held(d)
		d.shards = 1
		if one := held(d); !reflect.DeepEqual(many, one) {
			t.Fatalf("held out %v, but %v with one shard", many, one)
		}
	})
}

func TestDealSpreadsALoneTrajectory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env := []model.Trajectory{line(0, rapid.IntRange(10, 3000).Draw(t, "gaps"), 0, 1).Trajectory}
		held, training := 0, make([]int, rapid.IntRange(1, 8).Draw(t, "shards"))
		for shard, windows := range train.Deal(newToy(1), env, 0, model.Summarise(scalar, env), len(training), rapid.Uint64().Draw(t, "seed")) {
			for _, w := range windows {
				if w.HeldOut {
					held++
				} else {
					training[shard]++
				}
			}
		}
		if fewest := slices.Min(training); held == 0 || fewest == 0 || slices.Max(training) > fewest+1 {
			t.Fatalf("%d windows are held out, and the shards train on %v", held, training)
		}
	})
}

func TestHugeDataAreSampledAtRandomAndCoverARareLevel(t *testing.T) {
	m := newToy(1, model.Stage{Task: cubic{}})
	for _, count := range []int{sampling.MaxEnvironments + 1, 2 * sampling.MaxEnvironments, 30_011} {
		var data model.Summary
		envs := make([][]model.Trajectory, count)
		for i := range envs {
			arm, rare := float64(i%2), 0.0
			if i == 77 {
				rare = 1
			}
			envs[i] = []model.Trajectory{{Env: strconv.Itoa(i), Times: []float64{0, 1}, Values: []float64{1, 2}, Covariates: []float64{arm, rare}}}
			data.Merge(model.Summarise(scalar, envs[i]))
		}
		windows, treated, rare := train.DealAll(m, envs, data, 1, 5)[0], 0.0, 0.0
		for i, w := range windows {
			if w.Index != i {
				t.Fatalf("of %d environments, window %d has the number %d", count, i, w.Index)
			}
			treated, rare = treated+w.Covariates[0], rare+w.Covariates[1]
		}
		if len(windows) != sampling.MaxEnvironments || math.Abs(treated/sampling.MaxEnvironments-0.5) > 0.03 || rare != 1 {
			t.Errorf("of %d environments %d train, %v of those are treated, and %v rare", count, len(windows), treated, rare)
		}
		if limits := train.Limits(m, data, 1); len(limits) != 1 {
			t.Errorf("the limits are %q", limits)
		}
	}
}

func TestNumberingGivesEachEnvironmentItsOwnNumber(t *testing.T) {
	const count = 10_000
	number, seen, lateAmongLow := sampling.Numbering([]int{4, 1}, count, 0), map[int]bool{}, 0
	for position := range count {
		n := number(position)
		seen[n] = n >= 0 && n < count && !seen[n]
		if !seen[n] {
			t.Fatalf("position %d has the number %d", position, n)
		}
		if n < count/10 && position >= count/2 {
			lateAmongLow++
		}
	}
	if number(4) != 0 || number(1) != 1 || lateAmongLow < 430 || lateAmongLow > 570 {
		t.Errorf("the ranked have the numbers %d and %d, and %d of the lowest 1,000 are from the later half", number(4), number(1), lateAmongLow)
	}
}

func TestMoreShardsHoldMoreOfHugeData(t *testing.T) {
	env := slices.Repeat([]model.Trajectory{{Times: []float64{0, 1}, Values: []float64{1, 2}}}, 1024)
	data := model.Summarise(scalar, env)
	data.Gaps.Count = 1<<30 - data.Spans.Count
	for shards, want := range map[int]int{1: 8, 16: 128, 256: 1024} {
		if got := len(slices.Concat(train.Deal(newToy(1), env, 0, data, shards, 5)...)); got != want {
			t.Errorf("%d shards hold %d windows, want %d", shards, got, want)
		}
	}
}
