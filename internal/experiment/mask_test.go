package experiment

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"condp/internal/dataset"
	"condp/schemas/input"
	"condp/schemas/spec"
)

func drawExperiment(t *rapid.T) Experiment {
	return Experiment{
		Seed:   rapid.Uint64().Draw(t, "seed"),
		Layout: dataset.Layout{Channels: []string{"u", "v"}, Grid: rapid.SampledFrom([]input.Grid{{}, {2, 2, 3}}).Draw(t, "grid")},
		Spec: spec.Spec{
			Sampling: spec.Sampling{
				Points: rapid.IntRange(2, 30).Draw(t, "points"),
				Half:   rapid.Float64Range(1e-3, 1e3).Draw(t, "half"),
				Jitter: rapid.Float64Range(0, 1).Draw(t, "jitter"),
			},
			Mask: spec.Mask{
				DropChannels: rapid.Float64Range(0, 0.99).Draw(t, "drop_channels"),
				DropRuns:     rapid.IntRange(0, 3).Draw(t, "drop_runs"),
				RunLength:    rapid.IntRange(1, 70).Draw(t, "run_length"),
				Noise:        rapid.Float64Range(0, 1).Draw(t, "noise"),
			},
		},
	}
}

// zeros returns a recording in which every value is zero.
func zeros(e Experiment, name string) dataset.Trajectory {
	t := dataset.Trajectory{Env: "e", Name: name}
	t.Times = sampleTimes(e.Spec.Sampling, e.key("times", t))
	t.Values = make([]float64, len(t.Times)*e.Layout.Width())
	return t
}

func plain(mask spec.Mask, points int) Experiment {
	return Experiment{
		Layout: dataset.Layout{Channels: []string{"x", "y"}},
		Spec:   spec.Spec{Sampling: spec.Sampling{Points: points, Half: 1, Jitter: 0.8}, Mask: mask},
	}
}

func TestTimesAscendThroughZeroAndT0(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawExperiment(t)
		s, times := e.Spec.Sampling, zeros(e, "a").Times
		if !slices.IsSorted(times) || times[0] != 0 || times[s.Points] != s.Half || times[len(times)-1] >= 2*s.Half {
			t.Fatalf("the times are %v", times)
		}
		if s.Jitter > 0.01 && slices.Equal(times, zeros(e, "b").Times) {
			t.Fatal("two trajectories have the same times")
		}
	})
}

func TestMasksAreNestedAndKeepBothStarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawExperiment(t)
		whole, width := zeros(e, "a"), e.Layout.Width()
		low := rapid.Float64Range(0, 1).Draw(t, "low")
		sparse, dense := e.mask(whole, low), e.mask(whole, rapid.Float64Range(low, 1).Draw(t, "high"))
		same := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
		for i, time := range sparse.Times {
			j := slices.Index(dense.Times, time)
			if j < 0 || !slices.EqualFunc(sparse.Values[i*width:][:width], dense.Values[j*width:][:width], same) {
				t.Fatalf("the denser mask lacks or changes the point at %v", time)
			}
		}
		for _, time := range []float64{0, e.Spec.Sampling.Half} {
			if i := slices.Index(sparse.Times, time); i < 0 || slices.ContainsFunc(sparse.Values[i*width:][:width], math.IsNaN) {
				t.Fatalf("the point at %v is not kept whole", time)
			}
		}
		if slices.Max(whole.Values) != 0 || slices.Min(whole.Values) != 0 {
			t.Fatal("masking changed the recording")
		}
	})
}

func TestMasksHaveTheirRates(t *testing.T) {
	const points = 20000
	e := plain(spec.Mask{DropChannels: 0.25, Noise: 0.1}, points)
	seen := e.mask(zeros(e, "a"), 0.4)
	values := slices.DeleteFunc(seen.Values, math.IsNaN)
	if share := float64(len(values)) / (4 * points); math.Abs(share-0.4*0.75) > 0.01 {
		t.Errorf("%.3f of the values are kept, want 0.3", share)
	}
	if mean, sd := stat.MeanStdDev(values, nil); math.Abs(mean) > 0.003 || math.Abs(sd-0.1) > 0.003 {
		t.Errorf("the noise has mean %.4f and sd %.4f, want 0 and 0.1", mean, sd)
	}
}

func TestADroppedRunIsOneStretch(t *testing.T) {
	e := plain(spec.Mask{DropRuns: 1, RunLength: 5}, 1000)
	whole := zeros(e, "a")
	seen := e.mask(whole, 1)
	from := slices.IndexFunc(whole.Times, func(time float64) bool { return !slices.Contains(seen.Times, time) })
	if from < 0 || !slices.Equal(seen.Times, slices.Delete(whole.Times, from, from+5)) {
		t.Errorf("%d of 2000 points are left, and the first to go is number %d", len(seen.Times), from)
	}
}

func TestDroppedEnvironmentsAreNested(t *testing.T) {
	var before map[string]bool
	for share, want := range []int{0, 2, 4, 6, 7} {
		e := plain(spec.Mask{DropEnvironments: min(float64(share)/4, 0.99)}, 2)
		e.Spec.Training.Environments = 8
		dropped := e.dropped()
		if len(dropped) != want {
			t.Errorf("a share of %d/4 drops %d of 8, want %d", share, len(dropped), want)
		}
		for env := range before {
			if !dropped[env] {
				t.Errorf("a share of %d/4 brings back %s", share, env)
			}
		}
		before = dropped
	}
}

func TestAContextKeepsItsLatestPoints(t *testing.T) {
	e := plain(spec.Mask{Context: 3}, 10)
	whole := zeros(e, "t")
	whole.Times, whole.Values = whole.Times[:11], whole.Values[:22]
	if got := e.shorten(e.mask(whole, 1), whole.Times); !slices.Equal(got.Times, whole.Times[7:]) || len(got.Values) != 8 {
		t.Errorf("kept the times %v of %v, and %d values", got.Times, whole.Times, len(got.Values))
	}
}

func TestLevelsAreTakenInTurn(t *testing.T) {
	e := Experiment{Spec: spec.Spec{New: spec.Group{Environments: 4, Levels: 3, Parameters: map[string][2]float64{"k": {1, 2}}}}}
	for i, want := range []float64{1, 1.5, 2, 1} {
		if g := e.groups()[1]; e.parameters(g, g.name(i))["k"] != want {
			t.Errorf("environment %d has %v, want %v", i, e.parameters(g, g.name(i)), want)
		}
	}
}

func TestRelativeNoiseFollowsEachChannel(t *testing.T) {
	e := plain(spec.Mask{RelativeNoise: 0.1}, 2000)
	whole := zeros(e, "a")
	for i := range whole.Values {
		whole.Values[i] = []float64{-1, 50}[i%2]
	}
	var channels [2][]float64
	for i, v := range e.mask(whole, 1).Values {
		channels[i%2] = append(channels[i%2], v)
	}
	for c, want := range []float64{0.1, 5} {
		if got := stat.StdDev(channels[c], nil); math.Abs(got/want-1) > 0.05 {
			t.Errorf("channel %d has noise %g, want %g", c, got, want)
		}
	}
}

func TestTimesReachTheHorizon(t *testing.T) {
	times := sampleTimes(spec.Sampling{Points: 30, Half: 3, Horizon: 50}, 0)
	if len(times) != 501 || times[30] != 3 || math.Abs(times[500]-50) > 1e-12 {
		t.Errorf("there are %d times, up to %g", len(times), times[len(times)-1])
	}
}
