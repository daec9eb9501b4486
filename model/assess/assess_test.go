package assess

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/model"
	"condp/numerics/random"
)

// A forecaster is a model of one channel that is no Auditor.
type forecaster struct {
	mean  func(context model.Trajectory, time float64) float64
	noise model.Noise
}

func (f forecaster) sd(mean float64) float64 {
	return math.Hypot(f.noise.Additive, f.noise.Proportional*mean)
}

func (forecaster) Adapt(envs []model.Evidence) []model.Adapted {
	return make([]model.Adapted, len(envs))
}

func (f forecaster) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	for k, q := range queries {
		for _, time := range q.Times {
			mean := f.mean(q.Context, time)
			forecasts[k].Mean, forecasts[k].SD = append(forecasts[k].Mean, mean), append(forecasts[k].SD, f.sd(mean))
		}
	}
	return forecasts
}

// An auditor sets aside what is over 10 deviations off.
type auditor struct{ forecaster }

func (a auditor) Residuals(env []model.Trajectory, _ model.Code) (residuals []model.Residual) {
	for i, t := range env {
		for row, time := range t.Times {
			mean := a.mean(t.Slice(0, row), time)
			z := (t.Values[row] - mean) / a.sd(mean)
			residuals = append(residuals, model.Residual{Trajectory: i, Time: time, Value: t.Values[row], Predicted: mean, Z: z, Outlier: math.Abs(z) > 10})
		}
	}
	return residuals
}

func following(f func(time float64) float64, noise model.Noise) forecaster {
	return forecaster{func(_ model.Trajectory, time float64) float64 { return f(time) }, noise}
}

// A trial is a model, and a way to draw its data: each value from its time, the one before, and a standard normal.
type trial struct {
	forecaster
	envs, times int
	next        func(time, last, normal float64) float64
}

func (tr trial) draw(seed uint64) (envs [][]model.Trajectory) {
	r := random.NewKey(seed, "planted").Rand()
	for e := range tr.envs {
		t, last := model.Trajectory{Env: strconv.Itoa(e)}, 0.3
		for i := range tr.times {
			last = tr.next(float64(i), last, r.NormFloat64())
			t.Times, t.Values = append(t.Times, float64(i)), append(t.Values, last)
		}
		envs = append(envs, []model.Trajectory{t})
	}
	return envs
}

// findings returns the checks that fail, with each outlier's place.
func findings(p model.Predictor, noise []model.Noise, envs [][]model.Trajectory) (found []string) {
	e := Examiner{Channels: []string{"y"}, Noise: noise, Environments: len(envs)}
	for _, env := range envs {
		e.Training.Merge(model.Summarise(model.Shape{Channels: 1}, env))
	}
	e.Rows = int64(e.Training.Values())
	var sum Exam
	for _, env := range envs {
		sum.Merge(e.Examine(p, env, model.Code{}))
	}
	for _, o := range sum.Outliers {
		found = append(found, fmt.Sprint("outlier ", o.Env, " ", o.Time))
	}
	for _, f := range e.Conclude(model.Fit{}, sum).Findings {
		if f.Env == "" {
			found = append(found, f.Check)
		}
	}
	return found
}

// bothWays examines the model as an Auditor that knows its noise, and as a plain Predictor.
func (tr trial) bothWays(envs [][]model.Trajectory, check func(kind string, found []string)) {
	check("an auditor", findings(auditor{tr.forecaster}, []model.Noise{tr.noise}, envs))
	check("a forecaster", findings(tr.forecaster, nil, envs))
}

func decay(time float64) float64 { return 5 * math.Exp(-0.3*time) }

func additive(f func(float64) float64, sd float64) func(time, _, normal float64) float64 {
	return func(time, _, normal float64) float64 { return f(time) + sd*normal }
}

// iterated forecasts by applying a map to the last value.
func iterated(step func(float64) float64, sd float64) forecaster {
	return forecaster{func(context model.Trajectory, time float64) float64 {
		value, now := 0.3, -1.0
		if n, _ := slices.BinarySearch(context.Times, time); n > 0 {
			value, now = context.Values[n-1], context.Times[n-1]
		}
		for ; now < time; now++ {
			value = step(value)
		}
		return value
	}, model.Noise{Additive: sd}}
}

func TestGoodFitsHaveNoFindings(t *testing.T) {
	line := func(time float64) float64 { return 2 + 0.5*time }
	wave := func(time float64) float64 { return math.Sin(time / 5) }
	nearly := func(time float64) float64 { return decay(time) + 1e-4*wave(time) }
	chaos := func(x float64) float64 { return 3.9 * x * (1 - x) }
	revert := func(x float64) float64 { return -0.7 * x }
	relative := func(time, _, normal float64) float64 { return decay(time) * (1 + 0.05*normal) }
	for name, tr := range map[string]trial{
		"decays":                {following(decay, model.Noise{Additive: 0.1}), 6, 10, additive(decay, 0.1)},
		"one decay":             {following(decay, model.Noise{Additive: 0.1}), 1, 10, additive(decay, 0.1)},
		"decays that end early": {following(decay, model.Noise{Additive: 0.02}), 4, 60, additive(decay, 0.02)},
		"proportional noise":    {following(decay, model.Noise{Proportional: 0.05}), 6, 30, relative},
		"sparse subjects":       {following(decay, model.Noise{Additive: 0.2}), 200, 3, additive(decay, 0.2)},
		"a straight line":       {following(line, model.Noise{Additive: 0.1}), 3, 12, additive(line, 0.1)},
		"a long noisy wave":     {following(wave, model.Noise{Additive: 0.3}), 1, 1000, additive(wave, 0.3)},
		"a solver's error":      {following(nearly, model.Noise{Additive: 5e-5}), 3, 12, additive(decay, 0)},
		"chaos":                 {iterated(chaos, 1e-3), 2, 200, func(_, last, normal float64) float64 { return chaos(last) + 1e-3*normal }},
		"disturbances":          {iterated(revert, 1), 4, 100, func(_, last, normal float64) float64 { return revert(last) + normal }},
	} {
		for seed := range uint64(20) {
			tr.bothWays(tr.draw(seed), func(kind string, found []string) {
				if len(found) > 0 {
					t.Errorf("%s, seed %d, by %s: %q", name, seed, kind, found)
				}
			})
		}
	}
}

func TestBadFitsAreNeverGood(t *testing.T) {
	level := func(v float64) func(float64) float64 { return func(float64) float64 { return v } }
	chord := func(time float64) float64 { return 4 - 0.48*time }
	rippled := func(time float64) float64 { return decay(time/10) + 0.2*math.Sin(time/2) }
	slow := func(time float64) float64 { return decay(time / 10) }
	floored := func(time, _, normal float64) float64 { return (decay(time) + 0.003) * (1 + 0.05*normal) }
	broken := func(time float64) float64 { return decay(time) + 0*math.Sqrt(5-time) }
	for name, c := range map[string]struct {
		trial
		check string
	}{
		"a line for decays":       {trial{following(chord, model.Noise{Additive: 0.5}), 6, 10, additive(decay, 0.05)}, model.Patterned},
		"a line for one decay":    {trial{following(chord, model.Noise{Additive: 0.5}), 1, 12, additive(decay, 0.02)}, model.Patterned},
		"a vast noise":            {trial{following(chord, model.Noise{Additive: 500}), 6, 10, additive(decay, 0.05)}, model.Patterned},
		"a missed ripple":         {trial{following(slow, model.Noise{Additive: 0.15}), 1, 100, additive(rippled, 0.05)}, model.Patterned},
		"a missed floor":          {trial{following(decay, model.Noise{Proportional: 0.5}), 4, 30, floored}, model.Patterned},
		"too little noise":        {trial{following(decay, model.Noise{Additive: 0.03}), 6, 10, additive(decay, 0.12)}, model.Patterned},
		"no solution":             {trial{following(broken, model.Noise{Additive: 0.1}), 6, 10, additive(decay, 0.1)}, model.Patterned},
		"white noise":             {trial{following(level(3), model.Noise{Additive: 1}), 6, 30, additive(level(3), 1)}, model.Naive},
		"a random walk":           {trial{iterated(func(x float64) float64 { return x }, 1), 6, 30, func(_, last, normal float64) float64 { return last + normal }}, model.Naive},
		"half of a steady growth": {trial{forecaster{halfSlope, model.Noise{Additive: 0.5}}, 3, 20, additive(func(time float64) float64 { return time }, 0.01)}, model.Naive},
	} {
		for seed := range uint64(10) {
			envs := c.draw(seed)
			if seed%2 == 1 && len(envs) > 1 {
				envs[1][0].Values[3] = 1e6 // which must hide nothing
			}
			c.bothWays(envs, func(kind string, found []string) {
				if !slices.Contains(found, c.check) {
					t.Errorf("%s, seed %d, by %s: %q lacks %s", name, seed, kind, found, c.check)
				}
			})
		}
	}
}

func TestAModelThatHasLearntSomeOfTheNoiseHasNoLead(t *testing.T) {
	tr := trial{envs: 6, times: 10, next: func(_, _, normal float64) float64 { return 3 + normal }}
	for seed := range uint64(20) {
		envs := tr.draw(seed)
		tr.forecaster = forecaster{func(context model.Trajectory, time float64) float64 {
			e, _ := strconv.Atoi(context.Env)
			return 3 + 0.15*(envs[e][0].Values[int(time)]-3)
		}, model.Noise{Additive: 1}}
		tr.bothWays(envs, func(kind string, found []string) {
			if !slices.Contains(found, model.Naive) {
				t.Errorf("seed %d, by %s: %q", seed, kind, found)
			}
		})
	}
}

func halfSlope(context model.Trajectory, time float64) float64 {
	n := len(context.Times)
	if n == 0 {
		return 0
	}
	return context.Values[n-1] + (time-context.Times[n-1])/2
}

func TestASlipAloneIsNamed(t *testing.T) {
	for _, c := range []struct {
		row           int
		factor, noise float64
	}{{3, 100, 0.05}, {0, 100, 0.05}, {9, 100, 0.05}, {3, 100, 30}, {1, -1, 0.05}} {
		tr := trial{following(decay, model.Noise{Additive: c.noise}), 6, 10, additive(decay, 0.05)}
		envs := tr.draw(1)
		envs[2][0].Values[c.row] *= c.factor
		tr.bothWays(envs, func(kind string, found []string) {
			if want := []string{fmt.Sprint("outlier 2 ", c.row)}; !slices.Equal(found, want) {
				t.Errorf("%+v, by %s: got %q, want %q", c, kind, found, want)
			}
		})
	}
}

func TestTheJacobianGivesTheLogNormalsLikelihood(t *testing.T) {
	values, slip := []float64{2, 30, 0.4, 7}, 5000.0
	var logs []float64
	var normal, logNormal float64
	for _, v := range values {
		logs = append(logs, 1, math.Log(v)) // the first channel is not logged
		normal += distuv.UnitNormal.LogProb(math.Log(v))
		logNormal += distuv.LogNormal{Sigma: 1}.LogProb(v)
	}
	e := Examiner{Training: model.Summary{Shape: model.Shape{Channels: 2}}}
	exam := e.Count([]model.Trajectory{{Times: []float64{0, 1, 2, 3, 4}, Values: append(logs, 1, math.Log(slip))}})
	tallies := []channelTally{{}, {SetAside: model.Tally{Sum: math.Log(slip), Count: 1}}}
	for counted, want := range map[int]float64{9: logNormal, 10: logNormal - math.Log(slip)} {
		if got := normal + exam.Totals.logJacobian([]bool{false, true}, counted, tallies); math.Abs(got-want) > 1e-12 {
			t.Errorf("of %d values: got %v, want %v", counted, got, want)
		}
	}
}

func TestBandsAndDrawsKeepToTheirSupports(t *testing.T) {
	truth, z := distuv.LogNormal{Mu: 1, Sigma: 0.6}, distuv.UnitNormal.Quantile(0.95)
	mean, sd := truth.Mean(), truth.StdDev()
	for support, want := range map[model.Support][2]float64{
		model.Real: {mean - z*sd, mean + z*sd}, model.NonNegative: {0, mean + z*sd}, model.LogNormal: {truth.Quantile(0.05), truth.Quantile(0.95)},
	} {
		if _, lower, upper := interval(support, mean, sd, z); math.Abs(lower-want[0])+math.Abs(upper-want[1]) > 1e-9 {
			t.Errorf("support %d: the band is %v to %v, want %v", support, lower, upper, want)
		}
	}
	f, r := model.Forecast{Mean: []float64{mean}, SD: []float64{sd}, StateSD: []float64{sd / 2}}, random.NewKey(0, "draws").Rand()
	f.Status, f.Support = []model.Status{model.OK}, []model.Support{model.LogNormal}
	for range 50_000 {
		f.Draws = append(f.Draws, []float64{mean + sd/2*r.NormFloat64()})
	}
	states, measured := Measure(model.Query{}, f)
	slices.Sort(measured)
	got := []float64{stat.Mean(states, nil), stat.StdDev(states, nil), measured[2500], measured[47_500]}
	want := []float64{mean, sd / 2, truth.Quantile(0.05), truth.Quantile(0.95)}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a/b-1) < 0.03 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}
