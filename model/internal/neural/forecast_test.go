package neural

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/modeltest"
	"condp/numerics/random"
)

func TestBandsWidenWithLessContext(t *testing.T) {
	s, env := noisyStudy(), modeltest.NoisyDesign.Environment(0.65)
	traj := modeltest.Design{Law: modeltest.PredatorPrey, Trajectories: 1, Points: 12, Gap: 1, Noise: 0.02}.Environment(0.65)[0]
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
	spring := func(least, most float64) modeltest.Design {
		return modeltest.Design{Trajectories: 4, Points: 24, Gap: 0.25, Law: modeltest.Law{
			Shape: model.Shape{Channels: 2},
			Start: func(r *rand.Rand) []float64 { return []float64{least + (most-least)*r.Float64(), 0} },
			Rate:  func(dx, x []float64, p float64) { dx[0], dx[1] = x[1], -p*x[0]-2*x[0]*x[0]*x[0] },
		}}
	}
	gentle := spring(0.1, 0.5)
	s := trained(gentle.Shape, model.Settings{Effort: 0.5}, gentle.Environments(2, 2.5, 3, 3.5, 4))
	code := s.adapt(gentle.Environment(3))
	for _, amplitude := range []float64{0.3, 0.7, 1.2} {
		truth := spring(amplitude, amplitude).Environment(3)[0]
		f := s.forecast(model.Query{Context: truth.Slice(0, 1), Times: truth.Times, Code: code})
		share, width := missed(f, truth.Values)
		modeltest.AtMost(t, fmt.Sprint("the share outside the band from ", amplitude), share, 0.15)
		modeltest.AtMost(t, "the standard deviation over the error", width, 6)
	}
}

// missed returns the share of values outside a forecast's band, and its mean standard deviation over its error.
func missed(f model.Forecast, values []float64) (share, width float64) {
	count := float64(len(values))
	for i, v := range values {
		if !(math.Abs(v-f.Mean[i]) < bandSDs*f.SD[i]) {
			share += 1 / count
		}
		width += f.SD[i] / count
	}
	return share, width / modeltest.Distance(f.Mean, values)
}

func TestAnExactLawIsFollowedFarBeyondTheData(t *testing.T) {
	growth := modeltest.Design{Trajectories: 4, Points: 10, Gap: 0.2, Law: modeltest.Law{
		Shape: model.Shape{Channels: 1},
		Start: func(r *rand.Rand) []float64 { return []float64{1 + r.Float64()} },
		Rate:  func(dx, x []float64, p float64) { dx[0] = p * x[0] },
	}}
	for _, text := range []string{"", "x' = k*x"} {
		settings := knowing(text, "x")
		settings.Effort = 0.5
		s := trained(growth.Shape, settings, growth.Environments(0.4, 0.5, 0.6))
		start := model.Trajectory{Times: []float64{0}, Values: []float64{1}}
		f := s.forecast(model.Query{Context: start, Times: []float64{8}, Code: s.adapt(growth.Environment(0.5))})
		modeltest.AtMost(t, "the relative error at ten times the data's size", math.Abs(f.Mean[0]/math.Exp(4)-1), 0.02)
	}
}

func TestAContextThatStraysWidensItsBand(t *testing.T) {
	spring := modeltest.Design{Trajectories: 4, Points: 30, Gap: 0.2, Law: modeltest.Law{
		Shape: model.Shape{Channels: 2},
		Start: func(r *rand.Rand) []float64 { return []float64{1 + r.Float64(), 0} },
		Rate:  func(dx, x []float64, p float64) { dx[0], dx[1] = x[1], -p*x[0] },
	}}
	s := trained(spring.Shape, model.Settings{Effort: 0.5}, spring.Environments(2))
	noisy := spring
	noisy.Noise = 0.02
	slipped := spring.Environment(2)[0]
	slipped.Values[6] *= 100
	for name, traj := range map[string]model.Trajectory{"stiffer": spring.Environment(2.2)[0], "noisier": noisy.Environment(2)[0], "slipped": slipped} {
		context, later := traj.Slice(0, 15), traj.Slice(15, 30)
		f := s.forecast(model.Query{Context: context, Times: later.Times, Code: s.adapt([]model.Trajectory{context}), Tuned: true})
		share, width := missed(f, later.Values)
		modeltest.AtMost(t, name+": the share outside the band", share, 0.15)
		if name == "slipped" {
			modeltest.AtMost(t, name+": the widest band", slices.Max(f.SD), 1e-3)
		} else {
			modeltest.AtMost(t, name+": the standard deviation over the error", width, 6)
		}
	}
}

func TestAWideFieldHasAPosteriorForEachRow(t *testing.T) {
	const channels, misfit = 10, 1e-4
	r := random.NewKey(1, "walk").Rand()
	var env []model.Trajectory
	for range 400 {
		state := make([]float64, channels)
		for c := range state {
			state[c] = r.NormFloat64()
		}
		env = append(env, recording(2, 1, func(int, float64) []float64 { return state }))
	}
	s := newStudy(model.Shape{Channels: channels}, model.Settings{}, [][]model.Trajectory{env})
	p, task := s.Start(1), posteriorTask{s.backbone.(*vector)}
	clear(task.last.Of(p.Weights))
	for c := range channels {
		s.setNoise(p.Weights, c, 0, misfit)
	}
	windows := slices.DeleteFunc(slices.Concat(s.windows...), func(w model.Window) bool { return w.HeldOut })
	sums := task.Bind(windows).Survey(p).Sums
	if runs, _ := task.runs(sums); len(runs) != channels {
		t.Fatalf("there are %d runs", len(runs))
	}
	if _, err := task.Revise(&p, sums); err != nil {
		t.Fatal(err)
	}

	// Over the data, least squares leaves a variance of one residual's for each feature, over their number.
	var queries []model.Query
	code := s.centred(1)
	for _, w := range windows {
		queries = append(queries, model.Query{Context: w.Slice(0, 1), Times: w.Times[1:], Code: &code, Tuned: true})
	}
	var added model.Tally
	for _, f := range s.Predictor(p.Weights).Forecast(queries) {
		for c, sd := range f.StateSD {
			added.Add(model.Tally{Sum: sd*sd/(s.SD[c]*s.SD[c]*misfit) - 1, Count: 1})
		}
	}
	determined := added.Mean() * s.independence(p.Weights) * float64(len(windows))
	if least, most := float64(task.firstUnit()), float64(task.last.Cols); !(determined > 0.9*least && determined < 1.1*most) {
		t.Errorf("the bands count %g weights in a row, which has %g monomials and %g features", determined, least, most)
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
	clear(s.encoder.Layers[0].Query.Of(cut)[attention.Width*attention.Width:])
	change := func(code *model.Code) float64 {
		q := model.Query{Context: modeltest.CleanDesign.Environment(0.65)[0], Code: code}
		return modeltest.Distance(s.forecast(q).Control, s.Predictor(cut).Forecast([]model.Query{q})[0].Control)
	}
	if with, without := change(code), change(nil); with < 1e-4 || without != 0 {
		t.Errorf("u changes by %g with a code, and by %g with none", with, without)
	}
}

func TestTargetTimesDoNotAffectEachOther(t *testing.T) {
	s, env := noisyStudy(), modeltest.NoisyDesign.Environment(0.65)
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
			mean, sd := modeltest.Distance(f.Mean[2*at:][:2], all.Mean[2*i:]), modeltest.Distance(f.SD[2*at:][:2], all.SD[2*i:])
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
	for _, env := range modeltest.NoisyDesign.Environments(0.52, 0.61, 0.73, 0.84, 0.95, 0.99, 1.05) {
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
	code := s.adapt(modeltest.CleanDesign.Environment(0.65))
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
	s, env := cleanStudy(), modeltest.CleanDesign.Environment(0.65)
	prior := s.adapt(env[:2])
	adapted := s.predictor().Adapt([]model.Evidence{
		{Trajectories: env[2:], Prior: prior}, {Trajectories: modeltest.CleanDesign.Environment(0.9), Prior: prior}, {Prior: prior},
	})
	if adapted[0].Contradicts || !adapted[1].Contradicts || adapted[2].Contradicts {
		t.Errorf("contradictions: %t by the same environment, %t by another, %t by no data", adapted[0].Contradicts, adapted[1].Contradicts, adapted[2].Contradicts)
	}
	if !reflect.DeepEqual(adapted[2].Code, *prior) {
		t.Errorf("no data changed the code to %v", adapted[2].Code)
	}
}
