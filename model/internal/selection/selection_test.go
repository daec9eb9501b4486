package selection

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/train"
	"condp/numerics/random"
)

// A line is a candidate that has nothing of the engine: it goes on from the last value at a slope.
type line struct {
	Candidate
	slope float64
	noise float64 // that it expects, if over 0.1
}

func (l line) Name() string                        { return "line" }
func (l line) Describe([]float32) model.Candidate  { return model.Candidate{Terms: "line", Weights: 1} }
func (l line) Predictor([]float32) model.Predictor { return l }

func (l line) Parents() []string { return nil }

func (l line) Fit(*Sample) Fit {
	return Fit{Weights: []float32{1}, Part: func([][]model.Trajectory) model.Predictor { return l }}
}

func (l line) Adapt(envs []model.Evidence) []model.Adapted { return make([]model.Adapted, len(envs)) }

func (l line) Forecast(queries []model.Query) (all []model.Forecast) {
	for _, q := range queries {
		f, from, since := model.FailedForecast(q, 1), 0.0, 0.0
		if n := len(q.Context.Times); n > 0 {
			from, since = q.Context.Values[n-1], q.Context.Times[n-1]
		}
		for i, time := range q.Times {
			f.Mean[i], f.SD[i], f.StateSD[i], f.Status[i] = from+l.slope*(time-since), max(l.noise, 0.1), 0.05, model.OK
		}
		all = append(all, f)
	}
	return all
}

// rising has a slope of 2, and a noise of 0.2.
func rising(number, points int) (t model.Trajectory) {
	r := random.NewKey(0, "rising").At(number).Rand()
	for i := range points {
		t.Times, t.Values = append(t.Times, float64(i)), append(t.Values, 2*float64(i)+0.2*r.NormFloat64())
	}
	return t
}

func TestAnyModelCanWinAndGetsHonestBands(t *testing.T) {
	var envs [][]model.Trajectory
	var data model.Summary
	for i := range 40 {
		envs = append(envs, []model.Trajectory{rising(i, 10)})
		data.Merge(model.Summarise(model.Shape{Channels: 1}, envs[i]))
	}
	m := New(model.Settings{}, data, Rivals{Candidates: []Candidate{line{slope: 0}, line{slope: 5}, line{slope: 1}, line{slope: -1}, line{slope: 2}}})
	state, err := train.Run(m, train.DealAll(m, envs, data, 3, 0), 0)
	if err != nil {
		t.Fatal(err)
	}
	p := m.Predictor(state.Weights())
	if all := p.(model.Sizer).Candidates(); all[4].Share != 1 {
		t.Errorf("the candidates are %+v", all)
	}
	// It misses by the noise of two values, or from no context by that of one.
	f := p.Forecast([]model.Query{{Context: model.Trajectory{Times: []float64{1}, Values: []float64{2}}, Times: []float64{4}}})[0]
	if f.Mean[0] != 8 || f.SD[0] < 0.2 || f.SD[0] > 0.2*math.Sqrt2 {
		t.Errorf("the forecast is %v ± %v", f.Mean[0], f.SD[0])
	}
}

func TestABlendsBandCoversItsPartsDisagreement(t *testing.T) {
	data := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{rising(0, 10)})
	f := Blend(data, []Part{{Predictor: line{slope: 1}, Share: 0.75}, {Predictor: line{slope: 5}, Share: 0.25}}, []float64{2}, nil).Forecast([]model.Query{{Times: []float64{1}}})[0]
	if sd := 2 * math.Sqrt(0.1*0.1+0.75*1+0.25*9); math.Abs(f.Mean[0]-2) > 1e-12 || math.Abs(f.SD[0]-sd) > 1e-12 {
		t.Errorf("the forecast is %v ± %v, and should be 2 ± %v", f.Mean[0], f.SD[0], sd)
	}
}

func TestManySinglePointsAreSampled(t *testing.T) {
	var env []model.Trajectory
	for i := range 2 * sampleValues {
		traj := rising(i, 8).Slice(i%8, i%8+1)
		env = append(env, traj, traj.Slice(0, 0))
	}
	m := &selector{data: model.Summarise(model.Shape{Channels: 1}, env)}
	if kept, _ := m.Sample(env, 0); len(kept) != sampleValues || sampling.Count(kept) != sampleValues {
		t.Errorf("the sample has %d values in %d trajectories", sampling.Count(kept), len(kept))
	}
}

func TestTheSampleIsBoundedAndNoLimitIsSilent(t *testing.T) {
	for _, c := range []struct {
		envs, points, refitted int
		limit                  string
	}{
		{1, 2000, 1, ""},
		{5000, 12, 5000, ""},
		{50, 2000, 50, "Libraries of terms learn from about 250 values of each environment. Each code is fitted to all its data."},
		{100_000, 12, 50_000, "Libraries of terms learn from a random 50000 of the 100000 environments. Each code is fitted to all its data."},
	} {
		m, env := &selector{Rivals: Rivals{Candidates: []Candidate{line{}}}}, []model.Trajectory{rising(0, c.points)}
		for _, one := range slices.Repeat([]model.Summary{model.Summarise(model.Shape{Channels: 1}, env)}, c.envs) {
			m.data.Merge(one)
		}
		values, refitted := 0, 0
		for i := range c.envs {
			kept, copies := m.Sample(env, i)
			refitted += min(copies, 1)
			if copies > 1 {
				values += sampling.Count(kept)
			}
		}
		if values < 2000 || values > sampleValues || refitted != c.refitted || m.Limit(4) != c.limit {
			t.Errorf("%+v: the sample has %d values, %d environments are refitted, and the limit is %q", c, values, refitted, m.Limit(4))
		}
	}
}

// A runaway is a part whose forecast and band explode.
type runaway struct{ line }

func (r runaway) Forecast(queries []model.Query) []model.Forecast {
	all := r.line.Forecast(queries)
	for i, time := range queries[0].Times {
		if blown := math.Exp(time*time - 25); time > 5 {
			all[0].Mean[i], all[0].SD[i], all[0].StateSD[i] = all[0].Mean[i]+blown, blown, blown
		}
	}
	return all
}

func TestAMemberThatRunsAwayGivesWayToTheReserve(t *testing.T) {
	data := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{rising(0, 10)})
	f := Blend(data, []Part{{Predictor: runaway{line{slope: 2}}, Share: 1}, {Predictor: line{slope: 1}}}, []float64{1}, nil).Forecast([]model.Query{{Times: []float64{4, 8, 40}}})[0]
	if f.Mean[0] != 8 || math.Abs(f.Mean[1]-8) > 0.01 || f.Mean[2] != 40 || f.SD[2] < 4 || !slices.Equal(f.Status, []model.Status{model.OK, model.Extrapolated, model.Extrapolated}) {
		t.Errorf("the forecast is %v ± %v, %v", f.Mean, f.SD, f.Status)
	}
}

// A crammer is a pretrained model that knows the slope in the environments and at the times that it has seen. Its weights mark those.
type crammer struct {
	line
	otherwise float64 // the slope that it guesses elsewhere
	seen      []float32
}

const crammedEnvironments, crammedPoints = 16, 12

func (crammer) Blocks() []model.Block { return []model.Block{{Rows: crammedEnvironments, Cols: 1}} }
func (crammer) CodeSize() int         { return 0 }
func (crammer) Start(uint64) model.Params {
	return model.Params{Weights: make([]float32, crammedEnvironments)}
}
func (c crammer) Stages() []model.Stage            { return []model.Stage{{Rounds: 1, Task: c}} }
func (c crammer) Essential() []model.Stage         { return c.Stages() }
func (crammer) Unrivalled([]float32) bool          { return false }
func (crammer) Begin(*model.Params)                {}
func (crammer) Describe([]float32) model.Candidate { return model.Candidate{Terms: "crammer"} }

func (c crammer) Bind(windows []model.Window) model.Worker {
	c.seen = make([]float32, crammedEnvironments)
	for _, w := range windows {
		index, _ := strconv.Atoi(w.Env)
		c.seen[index] = max(c.seen[index], float32(w.Times[len(w.Times)-1]))
	}
	return c
}

func (c crammer) Survey(model.Params) model.Survey {
	return model.Survey{Sums: flat.Converted[float64](c.seen)}
}

func (crammer) Revise(p *model.Params, sums []float64) (bool, error) {
	p.Weights = flat.Converted[float32](sums)
	return true, nil
}

func (c crammer) Predictor(weights []float32) model.Predictor {
	c.seen = weights
	return c
}

func (c crammer) Forecast(queries []model.Query) (all []model.Forecast) {
	for _, q := range queries {
		index, _ := strconv.Atoi(q.Context.Env)
		c.slope = 2
		if len(q.Times) > 0 && float64(c.seen[index]) < slices.Max(q.Times) {
			c.slope = c.otherwise
		}
		all = append(all, c.line.Forecast([]model.Query{q})...)
	}
	return all
}

func crammerData(count int) (envs [][]model.Trajectory, data model.Summary) {
	for i := range count {
		envs = append(envs, nil)
		for j := range 4 {
			envs[i] = append(envs[i], rising(4*i+j, crammedPoints))
			envs[i][j].Env = strconv.Itoa(i)
		}
		data.Merge(model.Summarise(model.Shape{Channels: 1}, envs[i]))
	}
	return envs, data
}

func TestAModelThatHasSeenTheTargetsWinsOnlyWithoutThem(t *testing.T) {
	for _, count := range []int{1, crammedEnvironments} {
		envs, data := crammerData(count)
		for otherwise, share := range map[float64]float64{2: 1, 0: 0} {
			m := New(model.Settings{}, data, Rivals{Pretrained: crammer{otherwise: otherwise}, Candidates: []Candidate{line{slope: 1}}})
			state, err := train.Run(m, train.DealAll(m, envs, data, 1, 0), 0)
			if err != nil {
				t.Fatal(err)
			}
			all := m.Predictor(state.Weights()).(model.Sizer).Candidates()
			if all[1].Share != share || slices.Contains(state.Weights()[:count], 0) {
				t.Errorf("of %d environments, with a slope of %v where it has not seen: %+v, and the weights %v", count, otherwise, all, state.Weights()[:count])
			}
		}
	}
}

func TestAStartThatSurprisesLeavesALaterBandNarrow(t *testing.T) {
	var envs [][]model.Trajectory
	var data model.Summary
	for i := range 100 {
		traj := rising(i, 10)
		for k := range traj.Values {
			traj.Values[k] += float64(i%7 - 3) // which only a first value shows
		}
		envs = append(envs, []model.Trajectory{traj})
		data.Merge(model.Summarise(model.Shape{Channels: 1}, envs[i]))
	}
	m := New(model.Settings{}, data, Rivals{Candidates: []Candidate{line{slope: 2}}})
	state, err := train.Run(m, train.DealAll(m, envs, data, 1, 0), 0)
	if err != nil {
		t.Fatal(err)
	}
	f := m.Predictor(state.Weights()).Forecast([]model.Query{{Times: []float64{9}}, {Context: rising(0, 8), Times: []float64{9}}})
	if bare, informed := f[0].SD[0], f[1].SD[0]; bare < 1 || informed < 0.2 || informed > 0.35 {
		t.Errorf("the band is %v with no context, and %v with one", bare, informed)
	}
}
