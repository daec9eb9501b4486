package sampling_test

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"condp/internal/sampling"
	"condp/model"
	"condp/numerics/random"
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

func TestTrimKeepsALateInput(t *testing.T) {
	env := waves(1, 5000)
	for i := range env[0].Values {
		env[0].Values[i] = float64(i % 2) // too rough to thin
	}
	env[0].InputTimes, env[0].Inputs = []float64{0, 4200, 4240}, []float64{0, 2, 0}
	kept := sampling.Trim(env, 200)[0]
	heated := slices.DeleteFunc(slices.Clone(kept.Times), func(time float64) bool { return time <= 4200 || time > 4240 })
	if len(kept.Times) > 200 || len(kept.Times) < 180 || kept.Times[0] != 0 || len(heated) < 20 {
		t.Errorf("%d times from %v are kept, and %d of them are heated", len(kept.Times), kept.Times[0], len(heated))
	}
}

// patients have an arm that alternates, a rare dose in the middle of the others' range, and a weight.
func patients(count int) (all []sampling.Unit) {
	for i := range count {
		arm, dose, weight := float64(i%2), float64(100*(i/2%2)), 70+10*math.Sin(float64(i))
		if i == count/3 {
			dose = 50
		}
		all = append(all, sampling.Environment([]model.Trajectory{{Env: strconv.Itoa(i), Covariates: []float64{arm, weight}, Doses: []float64{dose}}}))
	}
	return all
}

func itself(u sampling.Unit) sampling.Unit { return u }

func TestASampleCoversEverySettingAndIsOtherwiseRandom(t *testing.T) {
	all, treated := patients(1000), 0.0
	byWeight := func(a, b sampling.Unit) int { return cmp.Compare(a.Settings[1][0], b.Settings[1][0]) }
	for seed := range uint64(50) {
		some := sampling.Pick(random.NewKey(seed, "test"), all, 40, itself)
		for _, wanted := range []sampling.Unit{all[333], slices.MinFunc(all, byWeight), slices.MaxFunc(all, byWeight)} {
			if len(some) != 40 || !slices.ContainsFunc(some, func(u sampling.Unit) bool { return u.Name == wanted.Name }) {
				t.Fatalf("a sample of %d lacks %v", len(some), wanted)
			}
		}
		for _, u := range some {
			treated += u.Settings[0][0] / (50 * 40)
		}
	}
	if math.Abs(treated-0.5) > 0.06 {
		t.Errorf("%v of the sampled are treated", treated)
	}
}

func TestShortlistsInAnyOrderGiveTheSameSample(t *testing.T) {
	fresh := func() *sampling.Sample[sampling.Unit] {
		return &sampling.Sample[sampling.Unit]{Key: random.NewKey(1, "test"), Size: 12, Describe: itself}
	}
	all, whole, merged := patients(1000), fresh(), fresh()
	whole.Add(all...)
	slices.Reverse(all)
	for part := range slices.Chunk(all, 170) {
		own := fresh()
		own.Add(part...)
		merged.Add(own.Shortlist()...)
	}
	if got, want := merged.Ranked(), whole.Ranked(); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestDealingAStratifiedSampleSharesOutEachArm(t *testing.T) {
	for seed := range uint64(20) {
		s := sampling.Sample[sampling.Unit]{Key: random.NewKey(seed, "test"), Size: 9, Describe: itself}
		for i := range 9 {
			s.Add(sampling.Environment([]model.Trajectory{{Env: strconv.Itoa(i), Covariates: []float64{float64(60 + i), float64(i % 3)}}}))
		}
		hands := map[[2]int]bool{}
		for turn, u := range s.Stratified() {
			hands[[2]int{turn % 3, int(u.Settings[1][0])}] = true
		}
		if len(hands) != 9 {
			t.Errorf("seed %d: three hands have these arms: %v", seed, hands)
		}
	}
}
