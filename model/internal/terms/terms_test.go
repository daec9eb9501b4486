package terms

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/selection"
	"condp/model/train"
	"condp/numerics/random"
)

func fit(t *testing.T, s model.Settings, envs [][]model.Trajectory, shards int) (model.Predictor, []float32) {
	t.Helper()
	var data model.Summary
	for _, env := range envs {
		data.Merge(model.Summarise(model.Shape{Channels: len(env[0].At(0))}, env))
	}
	candidates, err := Candidates(s, data)
	if err != nil {
		t.Fatal(err)
	}
	m := selection.New(s, data, selection.Rivals{Candidates: candidates})
	state, err := train.Run(m, train.DealAll(m, envs, data, shards, 0), 0)
	if err != nil {
		t.Fatal(err)
	}
	return m.Predictor(state.Weights()), state.Weights()
}

func forecast(p model.Predictor, context model.Trajectory, times ...float64) model.Forecast {
	code := p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{context}, Covariates: context.Covariates}})[0].Code
	return p.Forecast([]model.Query{{Context: context, Times: times, Code: &code, Tuned: true}})[0]
}

// A pond takes in pulses through a hidden store. Its level goes by their size over its volume, the covariate.
type pond struct{ volume, uptake, loss float64 }

func (p pond) level(t model.Trajectory, time float64) (sum float64) {
	for j, dose := range t.Doses {
		since := max(time-t.DoseTimes[j], 0)
		sum += dose / p.volume * p.uptake / (p.uptake - p.loss) * (math.Exp(-p.loss*since) - math.Exp(-p.uptake*since))
	}
	return sum
}

// drawPond measures a pond with noise of a twentieth of the level, and a little more.
func drawPond(i int, times ...float64) (pond, model.Trajectory) {
	r := random.NewKey(0, "pond").At(i).Rand()
	p := pond{30 * math.Exp(0.3*r.NormFloat64()), 1.2 * math.Exp(0.2*r.NormFloat64()), 0.12 * math.Exp(0.25*r.NormFloat64())}
	t := model.Trajectory{Times: times, DoseTimes: []float64{0, 12}, Doses: []float64{100, 50 + 50*r.Float64()}, Covariates: []float64{p.volume}}
	for _, time := range times {
		level := p.level(t, time)
		t.Values = append(t.Values, math.Abs(level+math.Hypot(0.03, 0.05*level)*r.NormFloat64()))
	}
	return p, t
}

var pondTimes = []float64{0.5, 1.5, 3, 7, 12, 13, 16, 24}

func ponds(n int) (envs [][]model.Trajectory) {
	for i := range n {
		_, t := drawPond(i, pondTimes...)
		envs = append(envs, []model.Trajectory{t})
	}
	return envs
}

func TestDosedPopulation(t *testing.T) {
	p, _ := fit(t, model.Settings{}, ponds(12), 2)
	t.Run("it finds that a state is hidden", func(t *testing.T) {
		share := 0.0
		for _, c := range p.(model.Sizer).Candidates() {
			share += c.Share * float64(min(c.Hidden, 1))
		}
		if share < 0.9 {
			t.Errorf("hidden states have a share of %.2f", share)
		}
	})
	t.Run("bands hold, and narrow with the data", func(t *testing.T) {
		const count = 100
		var lastMiss, lastWidth float64
		for _, shown := range []int{0, 4} {
			var miss, width, held, points float64
			for i := range count {
				truth, traj := drawPond(100+i, pondTimes...)
				f := forecast(p, traj.Slice(0, shown), pondTimes[4:]...)
				for j, mean := range f.Mean {
					miss, width, points = miss+math.Pow(mean/truth.level(traj, pondTimes[4+j])-1, 2), width+f.StateSD[j], points+1
					if math.Abs(traj.Values[4+j]-mean) < 1.96*f.SD[j] {
						held++
					}
				}
			}
			miss = math.Sqrt(miss / points)
			if held < 0.88*points || held > 0.995*points || miss > 0.4 || shown > 0 && (miss > 0.6*lastMiss || width > 0.8*lastWidth) {
				t.Errorf("from %d points: relative error %.3f after %.3f, width %.1f after %.1f, coverage %.3f", shown, miss, lastMiss, width, lastWidth, held/points)
			}
			lastMiss, lastWidth = miss, width
		}
	})
	t.Run("the covariate and the doses set the population's forecast", func(t *testing.T) {
		for _, volume := range []float64{20, 45} {
			for _, second := range []float64{0, 150} {
				plan := model.Trajectory{DoseTimes: []float64{0, 8}, Doses: []float64{100, second}, Covariates: []float64{volume}}
				if got, want := forecast(p, plan, 10).Mean[0], (pond{volume, 1.2, 0.12}).level(plan, 10); !(math.Abs(got/want-1) < 0.2) {
					t.Errorf("with a volume of %v and a second dose of %v, the level is %.2f, and should be %.2f", volume, second, got, want)
				}
			}
		}
	})
	t.Run("other times change no forecast", func(t *testing.T) {
		_, traj := drawPond(50, pondTimes...)
		alone, among := forecast(p, traj.Slice(0, 4), 2, 20), forecast(p, traj.Slice(0, 4), 2, 20, 30, 0.1, 9, 12)
		for i, mean := range alone.Mean {
			if !(math.Abs(among.Mean[i]-mean) < 0.02*alone.StateSD[i] && math.Abs(among.SD[i]/alone.SD[i]-1) < 0.02) {
				t.Errorf("%v ± %v became %v ± %v", mean, alone.SD[i], among.Mean[i], among.SD[i])
			}
		}
	})
	t.Run("a mean alone has no draws", func(t *testing.T) {
		_, traj := drawPond(52, pondTimes...)
		if f := p.Forecast([]model.Query{{Context: traj, Times: []float64{30}, MeanOnly: true, Draws: 4}})[0]; f.Draws != nil || f.Status[0] != model.OK {
			t.Errorf("the forecast is %+v", f)
		}
	})
	t.Run("only another environment contradicts a code", func(t *testing.T) {
		_, traj := drawPond(51, pondTimes...)
		evidence := model.Evidence{Trajectories: []model.Trajectory{traj}, Covariates: traj.Covariates}
		evidence.Prior = &p.Adapt([]model.Evidence{evidence})[0].Code
		same := p.Adapt([]model.Evidence{evidence})[0].Contradicts
		for i := range traj.Values {
			traj.Values[i] *= 0.4
		}
		if other := p.Adapt([]model.Evidence{evidence})[0].Contradicts; same || !other {
			t.Errorf("the same data contradict it: %v; other data do: %v", same, other)
		}
	})
}

// Every trajectory has one measurement, as when measuring destroys the sample.
func TestOnePointEach(t *testing.T) {
	var env []model.Trajectory
	truth := pond{30, 1.2, 0.12}
	for i := range 24 {
		traj := model.Trajectory{Times: []float64{0.25 + float64(i*i)/25}, DoseTimes: []float64{0}, Doses: []float64{100}}
		traj.Values = []float64{truth.level(traj, traj.Times[0]) * (1 + 0.03*random.NewKey(0, "one").At(i).Rand().NormFloat64())}
		env = append(env, traj)
	}
	p, _ := fit(t, model.Settings{}, [][]model.Trajectory{env}, 2)
	plan, times := env[0].Slice(0, 0), []float64{1, 5, 20}
	for i, got := range forecast(p, plan, times...).Mean {
		if want := truth.level(plan, times[i]); !(math.Abs(got-want) < 0.15) {
			t.Errorf("the level at %v is %.2f, and should be %.2f", times[i], got, want)
		}
	}
}

func TestAnUnmeasuredEnvironmentChangesNothing(t *testing.T) {
	quick, envs := model.Settings{Effort: 0.05}, ponds(4)
	blank := envs[0][0].Slice(0, 1)
	blank.Values, blank.Doses, blank.DoseTimes = []float64{math.NaN()}, nil, nil
	for i := range envs {
		envs[i][0].Covariates = nil
	}
	blank.Covariates = nil
	_, want := fit(t, quick, envs, 1)
	if _, got := fit(t, quick, append(envs, []model.Trajectory{blank}), 1); !slices.Equal(got, want) {
		t.Error("the weights differ")
	}
}

// spring records the position of x″ = u − 4x − 0.5x′, from rest, as u steps about.
func spring(seed uint64, points int, noise float64) model.Trajectory {
	var t model.Trajectory
	r, x, v, u := random.NewKey(seed, "spring").Rand(), 0.0, 0.0, 0.0
	for i := range points {
		time := 0.3 * float64(i)
		t.Times, t.Values = append(t.Times, time), append(t.Values, 280+x+noise*r.NormFloat64())
		if i%10 == 0 {
			u = 4 * r.NormFloat64()
			t.InputTimes, t.Inputs = append(t.InputTimes, time), append(t.Inputs, u)
		}
		for range 3000 {
			v += 1e-4 * (u - 4*x - 0.5*v)
			x += 1e-4 * v
		}
	}
	return t
}

func TestOneEnvironmentWithAnInput(t *testing.T) {
	p, _ := fit(t, model.Settings{}, [][]model.Trajectory{{spring(1, 90, 0.03)}}, 2)
	truth := spring(2, 60, 0)
	f := forecast(p, truth.Slice(0, 20), truth.Times[20:]...)
	for i, want := range truth.Values[20:] {
		if !(math.Abs(f.Mean[i]-want) < min(0.15, 3*f.SD[i])) {
			t.Errorf("at %.1f the forecast is %.3f ± %.3f, and the truth %.3f", truth.Times[20+i], f.Mean[i], f.SD[i], want)
		}
	}
}

func TestNeitherShardsNorUnitsMatter(t *testing.T) {
	quick, envs := model.Settings{Effort: 0.4, Hidden: 1}, ponds(4)
	p, one := fit(t, quick, envs, 1)
	if _, six := fit(t, quick, envs, 6); !slices.Equal(one, six) {
		t.Error("one shard and six give different weights")
	}
	want := forecast(p, envs[0][0].Slice(0, 3), 16)
	for _, env := range envs { // by powers of two, which round alike
		traj := &env[0]
		traj.Times, traj.DoseTimes, traj.Doses = dense.Moved(traj.Times, 63, traj.Times), dense.Moved(traj.DoseTimes, 63, traj.DoseTimes), dense.Moved(traj.Doses, 7, traj.Doses)
		traj.Values = dense.Moved(traj.Values, 1023, traj.Values)
	}
	p, _ = fit(t, quick, envs, 1)
	if got := forecast(p, envs[0][0].Slice(0, 3), 16*64); got.Mean[0] != 1024*want.Mean[0] || got.SD[0] != 1024*want.SD[0] {
		t.Errorf("in other units, %v ± %v became %v ± %v", want.Mean[0], want.SD[0], got.Mean[0]/1024, got.SD[0]/1024)
	}
}

// decays returns environments whose levels fall from 10 at rates about 0.3, and are measured with some noise.
func decays(count int, noisy func(level float64, r *rand.Rand) float64) (envs [][]model.Trajectory) {
	for i := range count {
		r, traj := random.NewKey(0, "decay").At(i).Rand(), model.Trajectory{Env: strconv.Itoa(i), Times: []float64{0, 1, 2, 3, 5, 8}}
		rate := 0.3 * math.Exp(0.2*r.NormFloat64())
		for _, time := range traj.Times {
			traj.Values = append(traj.Values, noisy(10*math.Exp(-rate*time), r))
		}
		envs = append(envs, []model.Trajectory{traj})
	}
	return envs
}

func TestTheLikelihoodChoosesTheErrors(t *testing.T) {
	for kind, noisy := range map[string]func(float64, *rand.Rand) float64{
		"log":      func(level float64, r *rand.Rand) float64 { return level * math.Exp(0.4*r.NormFloat64()) },
		"combined": func(level float64, r *rand.Rand) float64 { return level * (1 + 0.2*r.NormFloat64()) },
	} {
		p, _ := fit(t, model.Settings{Effort: 0.2}, decays(80, noisy), 2)
		noise := p.(model.Critic).Fit().Noise[0]
		if want := map[string]float64{"log": 0.4, "combined": 0.2}[kind]; noise.Kind != kind || math.Abs(noise.Proportional/want-1) > 0.15 {
			t.Errorf("%s errors of %v were taken for %+v", kind, want, noise)
		}
	}
}

func TestOnlyADisturbedSystemIsSaidToHaveProcessNoise(t *testing.T) {
	for _, disturbance := range []float64{0, 0.15} {
		var envs [][]model.Trajectory
		for i := range 20 {
			r, path := random.NewKey(0, "cooling").At(i).Rand(), model.Trajectory{}
			level, retained := 10+r.NormFloat64(), 0.9+0.02*r.NormFloat64()
			for step := range 30 {
				path.Times, path.Values = append(path.Times, float64(step)), append(path.Values, level+0.1*r.NormFloat64())
				level = 3 + retained*(level-3) + disturbance*r.NormFloat64()
			}
			envs = append(envs, []model.Trajectory{path})
		}
		p, _ := fit(t, model.Settings{Effort: 0.2}, envs, 2)
		if got := p.(model.Critic).Fit().ProcessNoise; got != (disturbance > 0) {
			t.Errorf("with disturbances of %v, process noise is %v", disturbance, got)
		}
	}
}

// Only the environments beyond the sample of 200 start higher, so a fit of the sample alone would not know.
func TestEveryEnvironmentCounts(t *testing.T) {
	const count, noise = 600, 0.2
	envs := decays(count, func(level float64, r *rand.Rand) float64 { return level + noise*r.NormFloat64() })
	var data model.Summary
	for i, env := range envs {
		if i >= 200 {
			floats.Scale(1.03, env[0].Values)
		}
		data.Merge(model.Summarise(model.Shape{Channels: 1}, env))
	}
	s := model.Settings{Effort: 0.5}
	candidates, err := Candidates(s, data)
	if err != nil {
		t.Fatal(err)
	}
	m := selection.New(s, data, selection.Rivals{Candidates: candidates[:1]})
	for _, shards := range []int{1, 6} {
		hands := make([][]model.Window, shards)
		for i, env := range envs {
			for shard, windows := range train.Deal(m, env, i, data, shards, 0) {
				hands[shard] = append(hands[shard], windows...)
			}
		}
		state, err := train.Run(m, hands, 0)
		if err != nil {
			t.Fatal(err)
		}
		p := m.Predictor(state.Weights())
		if got := forecast(p, model.Trajectory{}, 0).Mean[0]; math.Abs(got-10.2) > 0.03 {
			t.Errorf("on %d shards, the population starts at %.2f, and should at 10.2", shards, got)
		}
		// Each value costs its noise's entropy, and an environment a few nats for its start and its rate.
		l, floor := p.(model.Critic).Fit().Likelihood, 6*math.Log(noise*math.Sqrt(2*math.Pi*math.E))
		if l == nil || l.Values != 6*count || -l.Log/count < floor+1 || -l.Log/count > floor+4 {
			t.Errorf("on %d shards, the likelihood is %+v, and the noise alone costs an environment %.2f", shards, l, floor)
		}
	}
}
