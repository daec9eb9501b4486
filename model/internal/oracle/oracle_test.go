package oracle_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"condp/model"
	"condp/model/internal/oracle"
	"condp/model/train"
	"condp/numerics/random"
	"condp/numerics/systems"
)

// A plant is one environment of a system, and how it is measured.
type plant struct {
	truth               model.Truth
	params              systems.Params
	want                []float64 // the free parameters, by name
	gap, noise, dropped float64
	points              int
}

func predatorPrey(noise, dropped float64) plant {
	return plant{
		truth:  model.Truth{System: "lv", Fixed: systems.Params{"alpha": 0.6}, Free: map[string][2]float64{"beta": {0.5, 1.2}, "delta": {0.5, 1.2}}},
		params: systems.Params{"alpha": 0.6, "beta": 1.15, "delta": 0.55}, want: []float64{1.15, 0.55},
		gap: 1.7, points: 14, noise: noise, dropped: dropped,
	}
}

// record returns trajectory number j as it is measured, and as it is.
func (p plant) record(t *testing.T, j int) (seen, clean model.Trajectory) {
	t.Helper()
	system, _ := systems.Lookup(p.truth.System)
	params, _ := systems.Resolve(system, p.params)
	r := random.NewKey(1, "record").At(j).Rand()
	for i := range p.points {
		clean.Times = append(clean.Times, p.gap*(float64(i)+0.8*r.Float64()))
	}
	start, err := system.Start(params, r)
	if err == nil {
		clean.Values, err = system.Simulate(params, start, clean.Times)
	}
	if err != nil {
		t.Fatal(err)
	}
	seen.Times = clean.Times
	for _, v := range clean.Values {
		v += p.noise * r.NormFloat64()
		if r.Float64() < p.dropped {
			v = math.NaN()
		}
		seen.Values = append(seen.Values, v)
	}
	return seen, clean
}

// fit trains on a few trajectories, and adapts to them.
func (p plant) fit(t *testing.T, trajectories int) (predictor model.Predictor, code model.Code, noise float64) {
	t.Helper()
	var env []model.Trajectory
	for j := range trajectories {
		seen, _ := p.record(t, j)
		env = append(env, seen)
	}
	system, _ := systems.Lookup(p.truth.System)
	data := model.Summarise(model.Shape{Channels: len(system.Channels()), Grid: [2]int{system.Grid().NX, system.Grid().NY}}, env)
	m, err := oracle.New(model.Settings{Truth: &p.truth}, data)
	if err != nil {
		t.Fatal(err)
	}
	state, err := train.Run(m, train.Deal(m, env, 0, data, 1, 0), 0)
	if err != nil {
		t.Fatal(err)
	}
	predictor = m.Predictor(state.Weights())
	return predictor, predictor.Adapt([]model.Evidence{{Trajectories: env}})[0].Code, float64(state.Weights()[0])
}

func TestPlantedParametersAreRecovered(t *testing.T) {
	heat := plant{
		truth:  model.Truth{System: "heat", Free: map[string][2]float64{"kappa": {0.002, 0.01}}},
		params: systems.Params{"kappa": 0.009}, want: []float64{0.009}, gap: 0.2, points: 4,
	}
	for name, c := range map[string]struct {
		plant
		within float64 // as a share of the truth
	}{
		"clean":        {predatorPrey(0, 0), 1e-6},
		"clean, gappy": {predatorPrey(0, 0.3), 1e-6},
		"noisy":        {predatorPrey(0.02, 0), 0.01},
		"noisy, gappy": {predatorPrey(0.02, 0.3), 0.01},
		"field":        {heat, 1e-6},
	} {
		_, code, noise := c.fit(t, 10)
		for k, want := range c.want {
			if !(math.Abs(code.Mean[k]/want-1) < c.within) {
				t.Errorf("%s: the parameters are %v, want %v", name, code.Mean, c.want)
			}
		}
		if !(noise > 0 && math.Abs(noise-c.noise) < 0.15*c.noise+1e-5) {
			t.Errorf("%s: the noise is %g, want %g", name, noise, c.noise)
		}
	}
}

func TestBandsMatchTheErrors(t *testing.T) {
	p := predatorPrey(0.02, 0)
	predictor, code, _ := p.fit(t, 10)
	var squares model.Tally
	for j := range 60 {
		seen, clean := p.record(t, 100+j)
		f := predictor.Forecast([]model.Query{{Context: seen.Slice(0, 7), Times: clean.Times, Code: &code}})[0]
		for i, v := range clean.Values {
			z := (f.Mean[i] - v) / f.StateSD[i]
			squares.Add(model.Tally{Sum: z * z, Count: 1})
		}
	}
	if ratio := squares.Mean(); !(ratio > 0.6 && ratio < 1.6) {
		t.Errorf("the squared errors are %g times the variances", ratio)
	}
}

func TestAnyTimeIsAnswered(t *testing.T) {
	p := predatorPrey(0, 0)
	predictor, code, _ := p.fit(t, 2)
	_, clean := p.record(t, 100)
	context, slots := clean.Slice(1, 6), []int{13, 0, 3, 8}
	var times []float64
	for _, k := range slots {
		times = append(times, clean.Times[k])
	}
	queries := []model.Query{
		{Context: context, Times: times},
		{Context: context, Times: times, Code: &code},
		{Context: context, Times: times, Code: &code, Tuned: true},
	}
	forecasts := predictor.Forecast(queries)
	for i, f := range forecasts {
		for j, k := range slots {
			if !(math.Abs(f.Mean[2*j]-clean.At(k)[0]) < 1e-4 && f.SD[2*j] > 0) {
				t.Errorf("query %d, point %d: got %g ± %g, want %g", i, k, f.Mean[2*j], f.SD[2*j], clean.At(k)[0])
			}
		}
		if !reflect.DeepEqual(f, predictor.Forecast(queries[i : i+1])[0]) {
			t.Errorf("query %d depends on its batch", i)
		}
	}
	if f := predictor.Forecast([]model.Query{{Times: times}})[0]; f.Status[0] != model.Failed || !math.IsNaN(f.Mean[0]) {
		t.Errorf("with no context, got %v", f)
	}
}

func TestAnotherEnvironmentContradictsACode(t *testing.T) {
	p := predatorPrey(0.02, 0)
	predictor, code, _ := p.fit(t, 4)
	same, _ := p.record(t, 100)
	p.params["beta"] = 0.9
	other, _ := p.record(t, 100)
	got := predictor.Adapt([]model.Evidence{
		{Trajectories: []model.Trajectory{same}, Prior: &code},
		{Trajectories: []model.Trajectory{other}, Prior: &code},
	})
	if got[0].Contradicts || !got[1].Contradicts {
		t.Errorf("contradictions: %t from the same environment, %t from another", got[0].Contradicts, got[1].Contradicts)
	}

	// Data cannot move a code that is this sure, and so only their likelihood can tell.
	for i := range code.Precision {
		code.Precision[i] *= 1e6
	}
	if !predictor.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{other}, Prior: &code}})[0].Contradicts {
		t.Error("another environment does not contradict a very sure code")
	}
}

func TestAnUnusableTruthIsExplained(t *testing.T) {
	data := model.Summarise(model.Shape{Channels: 2}, []model.Trajectory{{Times: []float64{0, 1}, Values: []float64{1, 2, 3, 4}}})
	for want, truth := range map[string]*model.Truth{
		"needs a simulated system": nil,
		`no system "nope"`:         {System: "nope"},
		"has 7 channels":           {System: "go"},
		`no parameter "nope"`:      {System: "lv", Free: map[string][2]float64{"nope": {0, 1}}},
		"must ascend":              {System: "lv", Free: map[string][2]float64{"beta": {1, 0}}},
	} {
		if _, err := oracle.New(model.Settings{Truth: truth}, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
