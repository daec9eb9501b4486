package condp

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"condp/model"
	"condp/model/internal/filter"
	"condp/numerics/kernels"
	"condp/numerics/random"
)

func TestBandsWidenWithLessContext(t *testing.T) {
	s, env := noisyStudy(), noisyDesign.environment(0.65)
	traj := design{law: predatorPrey, trajectories: 1, points: 12, gap: 1, noise: 0.02}.environment(0.65)[0]
	width := func(context model.Trajectory, code *model.Code) (sum float64) {
		end := traj.Times[len(traj.Times)-1]
		for _, sd := range s.forecast(model.Query{Context: context, Times: []float64{end + 2, end + 4, end + 6}, Code: code}).StateSD {
			sum += sd
		}
		return sum
	}
	tuned, whole, last := width(traj, s.adapt(env)), width(traj, nil), width(traj.Slice(11, 12), nil)
	if !(tuned < whole && 1.5*whole < last) {
		t.Errorf("the bands are %g wide with a code, %g with the context alone, and %g with one point", tuned, whole, last)
	}
}

func TestBandsWidenWithTheErrorBeyondTheData(t *testing.T) {
	spring := func(least, most float64) design {
		return design{trajectories: 4, points: 24, gap: 0.25, law: law{
			shape: model.Shape{Channels: 2},
			start: func(r *rand.Rand) []float64 { return []float64{least + (most-least)*r.Float64(), 0} },
			rate:  func(dx, x []float64, p float64) { dx[0], dx[1] = x[1], -p*x[0]-2*x[0]*x[0]*x[0] },
		}}
	}
	gentle := spring(0.1, 0.5)
	s := trained(gentle.shape, model.Settings{Effort: 0.5}, gentle.environments(2, 2.5, 3, 3.5, 4))
	code := s.adapt(gentle.environment(3))
	for _, amplitude := range []float64{0.3, 0.7, 1.2} {
		truth := spring(amplitude, amplitude).environment(3)[0]
		f := s.forecast(model.Query{Context: truth.Slice(0, 1), Times: truth.Times, Code: code})
		var missed, sd model.Tally
		for i, v := range truth.Values {
			missed.Count++
			if !(math.Abs(v-f.Mean[i]) < bandSDs*f.SD[i]) {
				missed.Sum++
			}
			sd.Add(model.Tally{Sum: f.SD[i], Count: 1})
		}
		atMost(t, fmt.Sprint("the share outside the band from ", amplitude), missed.Mean(), 0.15)
		atMost(t, "the standard deviation over the error", sd.Mean()/distance(f.Mean, truth.Values), 6)
	}
}

func TestTheSlopeAlongADrawMatchesAFiniteDifference(t *testing.T) {
	const nudge = 0.01
	for _, name := range []string{"vector", "known"} {
		s := untrained()[name]
		b, weights := s.backbone.(*vector), s.stirred().Weights
		draw, r := s.draws.Of(weights)[s.draws.Cols:][:b.uncertain()], random.NewKey(1, "draw").Rand()
		for i := range draw {
			draw[i] = float32(0.1 * r.NormFloat64())
		}
		advance := func(shift float32) filter.Leg {
			moved, e := slices.Clone(weights), newEngine(s.process)
			kernels.AddScaled(moved[b.firstUncertain():][:len(draw)], shift, draw)
			e.use(job{weights: moved, byControl: true, byDraws: true})
			leg := filter.Leg{State: []float32{0.3, -0.5, 0.2}, Control: make([]float32, s.codeSize), Span: 0.5, Sensitivity: make([]float32, 3*e.filter.Params)}
			e.Advance([]*filter.Leg{&leg})
			return leg
		}
		at, up, down := advance(0), advance(nudge), advance(-nudge)
		for i := range at.State {
			got, want := at.Sensitivity[i*(s.codeSize+s.draws.Rows)+s.codeSize+1], (up.State[i]-down.State[i])/(2*nudge)
			if want == 0 || !(math.Abs(float64(got-want)) < 1e-4) {
				t.Errorf("%s: state %d has the slope %g, want %g", name, i, got, want)
			}
		}
	}
}

func TestZeroingTheHypernetworkChangesTheControl(t *testing.T) {
	s := cleanStudy()
	code := &model.Code{Mean: []float64{1, -1, 1, -1}, Precision: []float64{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}}
	cut := slices.Clone(s.state.Weights())
	clear(s.encoder.layers[0].query.Of(cut)[encoderWidth*encoderWidth:])
	change := func(code *model.Code) float64 {
		q := model.Query{Context: cleanDesign.environment(0.65)[0], Code: code}
		return distance(s.forecast(q).Control, s.Predictor(cut).Forecast([]model.Query{q})[0].Control)
	}
	if with, without := change(code), change(nil); with < 1e-4 || without != 0 {
		t.Errorf("u changes by %g with a code, and by %g with none", with, without)
	}
}

func TestTargetTimesDoNotAffectEachOther(t *testing.T) {
	s, env := noisyStudy(), noisyDesign.environment(0.65)
	context := env[0].Slice(0, 6)
	q := model.Query{Context: context, Code: s.adapt(env[1:]), Times: []float64{-0.7, -0.2, 0, 0.1, 0.2, 2.5, context.Times[5], 7, 7, 7.3, 9, 15}}
	all := s.forecast(q)
	for _, picks := range [][]int{{11, 3, 0, 9, 5, 1, 7, 2, 10, 4, 8, 6}, {11}, {0, 4}, {9, 5}} {
		part := q
		part.Times = nil
		for _, i := range picks {
			part.Times = append(part.Times, q.Times[i])
		}
		f := s.forecast(part)
		for at, i := range picks {
			mean, sd := distance(f.Mean[2*at:][:2], all.Mean[2*i:]), distance(f.SD[2*at:][:2], all.SD[2*i:])
			if !(mean < 1e-4 && sd < 1e-4) {
				t.Errorf("among %v, time %g moves by %g, and its sd by %g", part.Times, q.Times[i], mean, sd)
			}
		}
	}
}

func TestResultsDoNotDependOnTheBatch(t *testing.T) {
	s := noisyStudy()
	before := slices.Clone(s.state.Weights())
	var envs []model.Evidence
	var queries []model.Query
	for _, env := range noisyDesign.environments(0.52, 0.61, 0.73, 0.84, 0.95, 0.99, 1.05) {
		envs = append(envs, model.Evidence{Trajectories: env})
		for i, traj := range env {
			queries = append(queries, model.Query{Context: traj.Slice(0, 3+i), Times: traj.Times, MeanOnly: i == 2})
		}
	}
	codes, forecasts := s.predictor().Adapt(envs), s.predictor().Forecast(queries)
	if !reflect.DeepEqual(codes[3].Code, *s.adapt(envs[3].Trajectories)) {
		t.Error("a code depends on its batch")
	}
	for _, i := range []int{0, 20, 41} {
		if !reflect.DeepEqual(forecasts[i], s.forecast(queries[i])) {
			t.Errorf("forecast %d depends on its batch", i)
		}
	}
	if !slices.Equal(before, s.state.Weights()) {
		t.Error("adapting changed the weights")
	}
}

func TestStatuses(t *testing.T) {
	s := cleanStudy()
	code := s.adapt(cleanDesign.environment(0.65))
	for _, c := range []struct {
		state []float64
		time  float64
		want  model.Status
	}{
		{[]float64{1.5, 1.5}, 1, model.OK},
		{[]float64{9, 1}, 0.01, model.Extrapolated},
		{[]float64{1e30, 1}, 1, model.Failed},
		{[]float64{math.NaN(), math.NaN()}, 1, model.Failed},
		{[]float64{1.5, 1.5}, 1e18, model.Failed},
	} {
		f := s.forecast(model.Query{Context: model.Trajectory{Times: []float64{0}, Values: c.state}, Times: []float64{c.time}, Code: code})
		if f.Status[0] != c.want || math.IsNaN(f.Mean[0]) != (c.want == model.Failed) {
			t.Errorf("from %v to time %g: %v with the mean %v, want %v", c.state, c.time, f.Status[0], f.Mean, c.want)
		}
	}
}

func TestAnotherEnvironmentContradictsACode(t *testing.T) {
	s, env := cleanStudy(), cleanDesign.environment(0.65)
	prior := s.adapt(env[:2])
	adapted := s.predictor().Adapt([]model.Evidence{
		{Trajectories: env[2:], Prior: prior}, {Trajectories: cleanDesign.environment(0.9), Prior: prior}, {Prior: prior},
	})
	if adapted[0].Contradicts || !adapted[1].Contradicts || adapted[2].Contradicts {
		t.Errorf("contradictions: %t by the same environment, %t by another, %t by no data", adapted[0].Contradicts, adapted[1].Contradicts, adapted[2].Contradicts)
	}
	if !reflect.DeepEqual(adapted[2].Code, *prior) {
		t.Errorf("no data changed the code to %v", adapted[2].Code)
	}
}
