package ude_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
)

// curve measures a closed form.
func curve(times []float64, value func(time float64) float64) []model.Trajectory {
	traj := model.Trajectory{Times: times, Start: times[0]}
	for _, time := range times {
		traj.Values = append(traj.Values, value(time))
	}
	return []model.Trajectory{traj}
}

func verdict(f *ude.Fitted) model.Fit { return f.Inspector.(model.Critic).Fit() }

func findings(fit model.Fit) (all []string) {
	for _, f := range fit.Findings {
		all = append(all, f.Check+" "+f.Name)
	}
	return all
}

func TestTheFitIsAtLeastAsLikelyAsThePlantedValues(t *testing.T) {
	laws := []struct {
		text  string
		start []float64
		rates func(rate, p, y []float64)
	}{
		{"x' = r*x*(1 - x/K)", []float64{0.1}, func(d, p, y []float64) { d[0] = p[0] * y[0] * (1 - y[0]/p[1]) }},
		{"x' = -most*x/(half + x)", []float64{4}, func(d, p, y []float64) { d[0] = -p[0] * y[0] / (0.5*p[1] + y[0]) }},
		{"x' = v\nv' = -k*x - c*v", []float64{1, 0}, func(d, p, y []float64) { d[0], d[1] = y[1], -6*p[0]*y[0]-0.3*p[1]*y[1] }},
		{"x' = a*g - b*x\ng' = -a*g", []float64{0, 3}, func(d, p, y []float64) { d[0], d[1] = 3*p[0]*y[1]-0.3*p[1]*y[0], -3*p[0]*y[1] }},
		{"x' = s - k*x^2*(1 + 1e-9*x)", []float64{5}, func(d, p, y []float64) { d[0] = p[0] - 0.3*p[1]*y[0]*y[0] }},
	}
	for seed := range 2 * len(laws) {
		law, r := laws[seed%len(laws)], seeded(seed)
		p, size, unit := []float64{0.5 + r.Float64(), 0.5 + r.Float64()}, math.Pow(10, 8*r.Float64()-6), math.Pow(10, 7*r.Float64()-2)
		traj := record(t, func(rate []float64, _ float64, y []float64) { law.rates(rate, p, y) }, law.start, grid(30, 8), []float64{0}, r)
		planted, sd := 0.0, 0.03*stat.StdDev(traj.Values, nil)*size
		for i := range traj.Times {
			z := r.NormFloat64()
			traj.Times[i], traj.Values[i] = 1e9*float64(seed%2)+unit*traj.Times[i], size*traj.Values[i]+sd*z
			planted -= z*z/2 + math.Log(sd*math.Sqrt(2*math.Pi))
		}
		traj.Start = traj.Times[0]
		got := verdict(fit(t, law.text, channels("x"), ude.Options{Seed: uint64(seed), Effort: 0.5}, []model.Trajectory{traj}))
		if !(got.Likelihood.Log >= planted) || !got.Likelihood.Converged || got.ProcessNoise {
			t.Errorf("%q in units of %.2g and %.2g: %+v, and the planted values have %.2f", law.text, size, unit, *got.Likelihood, planted)
		}
	}
}

// A line in time is a regression, however late the clock.
func TestALineHasTheLikelihoodAndTheIntervalOfLeastSquares(t *testing.T) {
	const n, student = 12, 2.228139
	r, times := seeded(1), grid(n, 11)
	env := curve(times, func(time float64) float64 { return 3 + 0.5*time + 0.2*r.NormFloat64() })
	intercept, slope := stat.LinearRegression(times, env[0].Values, nil, false)
	squares := 0.0
	for i, v := range env[0].Values {
		squares += square(v - intercept - slope*times[i])
	}
	sd := math.Sqrt(squares / (n - 2) / (stat.Variance(times, nil) * (n - 1)))
	for _, text := range []string{"x' = b", "x' = b\nshared b"} {
		f := fit(t, text, channels("x"), ude.Options{}, env)
		if l := verdict(f).Likelihood; math.Abs(l.Log+n*(math.Log(2*math.Pi*squares/n)+1)/2) > 0.01 || l.Parameters != 3 || l.Values != n {
			t.Errorf("the likelihood is %+v", l)
		}
		if e := f.Estimates[0][0]; math.Abs(e.Value-slope) > 0.05*sd || math.Abs(e.SD/sd-1) > 0.03 || math.Abs((e.Upper-e.Lower)/(2*student*sd)-1) > 0.03 {
			t.Errorf("got %+v, want %g ± %g", e, slope, sd)
		}
	}
}

func TestAStiffLawIsFitted(t *testing.T) {
	r := seeded(2) // b follows a at once, and their sum decays
	env := curve(grid(20, 10), func(time float64) float64 { return math.Exp(-0.3*time/2) * (1 + 0.01*r.NormFloat64()) })
	f := fit(t, "a' = 1e8*(b - a) - k*a\nb' = 1e8*(a - b)\nb(0) = 1\na(0) = 1", channels("a"), ude.Options{}, env)
	requireEstimates(t, f.Estimates[0], 0.01, 0.3)
}

func TestSwitches(t *testing.T) {
	friction := func(time float64) float64 { // each half swing is about the other rest, until the spring cannot move it
		x := 1.0
		for ; math.Abs(x) > 0.15; time -= math.Pi {
			rest := math.Copysign(0.15, x)
			if time < math.Pi {
				return rest + (x-rest)*math.Cos(time)
			}
			x = 2*rest - x
		}
		return x
	}
	for _, c := range []struct {
		text  string
		truth []float64
		value func(time float64) float64
	}{
		{"x' = if(t > lag, -k*x, 0)", []float64{3.3, 0.4}, func(time float64) float64 { return math.Exp(-0.4 * max(time-3.3, 0)) }},
		{"x' = h*(t > 7.2)*(t < 7.201)", []float64{1000}, func(time float64) float64 { return min(max(time-7.2, 0)*1000, 1) }},
		{"x' = if(x < top, a, -a)", []float64{2, 0.3}, func(time float64) float64 { return min(0.3*time, 2) }},
		{"x' = v\nv' = -k*x - mu*sign(v)\nv(0) = 0", []float64{1, 0.15}, friction},
	} {
		r := seeded(3)
		env := curve(grid(41, 16), func(time float64) float64 { return c.value(time) + 0.005*r.NormFloat64() })
		f := fit(t, c.text, channels("x"), ude.Options{Effort: 0.5}, env)
		requireEstimates(t, f.Estimates[0], 0.02, c.truth...)
		if got := f.Forecast([]model.Query{{Context: env[0], Times: []float64{30}, Code: &f.Codes[0]}})[0].Mean[0]; !(math.Abs(got-c.value(30)) < 0.02) {
			t.Errorf("%q ends at %g, want %g", c.text, got, c.value(30))
		}
	}
}

func TestTheLikelihoodChoosesTheErrorModel(t *testing.T) {
	for kind, measure := range map[string]func(level, z float64) float64{
		"additive":     func(level, z float64) float64 { return level + 0.5*z },
		"proportional": func(level, z float64) float64 { return level * (1 + 0.1*z) },
		"combined":     func(level, z float64) float64 { return level + math.Hypot(0.3, 0.1*level)*z },
		"log":          func(level, z float64) float64 { return level * math.Exp(0.6*z) },
	} {
		r := seeded(4)
		f := fit(t, "x' = -k*x", channels("x"), ude.Options{Effort: 0.5}, curve(grid(150, 15), func(time float64) float64 { return measure(100*math.Exp(-0.4*time), r.NormFloat64()) }))
		if got := verdict(f); got.Noise[0].Kind != kind || got.Findings != nil {
			t.Errorf("%s noise gives %+v", kind, got)
		}
		requireEstimates(t, f.Estimates[0], 0.05, 0.4)
	}
}

func TestASlipIsSetAsideWhereverItIs(t *testing.T) {
	for _, slip := range []struct {
		row    int
		factor float64
	}{{0, 100}, {4, 10}, {11, 1000}, {3, 0.01}, {5, 1.5}} {
		r := seeded(5)
		env := curve(grid(12, 6), func(time float64) float64 { return 5*math.Exp(-0.3*time) + 0.02*r.NormFloat64() })
		env[0].Values[slip.row] *= slip.factor
		f := fit(t, "x' = -k*x", channels("x"), ude.Options{Effort: 0.5}, env)
		requireEstimates(t, f.Estimates[0], 0.01, 0.3)
		fresh := f.Adapt([]model.Evidence{{Trajectories: env}})[0]
		requireEstimates(t, fresh.Estimates, 0.01, 0.3)
		for i, residual := range f.Inspector.(model.Auditor).Residuals(env, fresh.Code) {
			if residual.Outlier != (i == slip.row) {
				t.Errorf("with %+v, residual %d is %+v", slip, i, residual)
			}
		}
	}
}

func TestTheOrderAtADoseIsFound(t *testing.T) {
	for order, share := range map[string]float64{"before": 0, "after": 1} {
		r := seeded(6)
		env := curve([]float64{0, 1, 2, 4, 6, 7, 9}, func(time float64) (level float64) {
			for _, since := range []float64{time, time - 6} {
				if since > 0 {
					level += 4 * math.Exp(-0.2*since)
				} else if since == 0 {
					level += 4 * share
				}
			}
			return level + 0.03*r.NormFloat64()
		})
		env[0].DoseTimes, env[0].Doses = []float64{0, 6}, []float64{100, 100}
		f := fit(t, "a' = -k*a\nc = a/V\ndose -> a", equation.Columns{Channels: []string{"c"}, Dosed: true}, ude.Options{Effort: 0.5}, env)
		requireEstimates(t, f.Estimates[0], 0.03, 0.2, 25)
		if verdict(f).DoseOrder != order {
			t.Errorf("the order is %q, want %q", verdict(f).DoseOrder, order)
		}
	}
}

func TestWhatTheDataLeaveOpenIsNamed(t *testing.T) {
	for text, want := range map[string][]string{
		"x' = -k*x": nil,
		"x' = -a*b*x\nparameter a in [0, inf], b in [0, inf]": {"confounded a", "confounded b"},
		"x' = -k*x\nparameter k in [0, 0.2]":                  {"at-bound k"},
		"x' = -k*x + late*(t > 99)":                           {"confounded late"},
	} {
		r := seeded(7)
		env := curve(grid(15, 7), func(time float64) float64 { return 5*math.Exp(-0.3*time) + 0.02*r.NormFloat64() })
		s := model.Settings{Effort: 0.5, Objective: "simulation", Equations: &model.Equations{Text: text, Columns: channels("x")}}
		if got := findings(trainOn(t, s, 1, env).(model.Critic).Fit()); !slices.Equal(got, want) {
			t.Errorf("%q has the findings %v, want %v", text, got, want)
		}
	}
}

func TestTheObjectiveDecidesOnProcessNoise(t *testing.T) {
	r, level := seeded(8), 0.0
	env := curve(grid(200, 199), func(float64) float64 {
		level = 0.9*level + r.NormFloat64()
		return level + 0.1*r.NormFloat64()
	})
	for objective, want := range map[string]bool{"": true, "prediction": true, "simulation": false} {
		s := model.Settings{Effort: 0.2, Objective: objective, Equations: &model.Equations{Text: "x' = -k*x\nparameter k in [0, 1]", Columns: channels("x")}}
		p := trainOn(t, s, 1, env)
		if got := p.(model.Critic).Fit().ProcessNoise; got != want {
			t.Errorf("under %q, process noise is %t", objective, got)
		}
		if !want {
			continue
		}
		requireEstimates(t, p.Adapt([]model.Evidence{{Trajectories: env}})[0].Estimates, 0.5, -math.Log(0.9))
		f := p.Forecast([]model.Query{{Context: env[0], Times: []float64{100.5, 230}, Draws: 1000}})[0]
		for i, sd := range f.StateSD {
			var drawn []float64
			for _, draw := range f.Draws {
				drawn = append(drawn, draw[i])
			}
			// Halfway between two measurements a unit of process noise leaves a half, and far ahead the stationary deviation.
			if want := []float64{0.5, 1 / math.Sqrt(1-0.81)}[i]; math.Abs(sd/want-1) > 0.35 || math.Abs(stat.StdDev(drawn, nil)/sd-1) > 0.1 {
				t.Errorf("under %q, the deviation is %g and that of the draws %g, want %g", objective, sd, stat.StdDev(drawn, nil), want)
			}
		}
	}
}

func TestEveryEnvironmentCountsOnAnyShards(t *testing.T) {
	const count = 700
	var envs [][]model.Trajectory
	r := seeded(9)
	for i := range count {
		k := 0.3 * math.Exp(0.3*r.NormFloat64())
		envs = append(envs, curve(grid(5, 4), func(time float64) float64 { return 5*math.Exp(-k*time) + 0.05*r.NormFloat64() }))
		envs[i][0].Env = fmt.Sprint(i)
	}
	s := model.Settings{Effort: 0.1, Equations: &model.Equations{Text: "x' = -k*x\nx(0) = first\nparameter k in [0, inf]\nshared first", Columns: channels("x")}}
	var logs []float64
	for _, shards := range []int{1, 3} {
		p := trainOn(t, s, shards, envs...)
		l, blank := p.(model.Critic).Fit().Likelihood, p.Adapt([]model.Evidence{{}})[0].Estimates
		if l.Values != 5*count || !l.Converged || math.Abs(blank[0].Value/0.3-1) > 0.04 || math.Abs(blank[0].SD/blank[0].Value/0.3-1) > 0.1 {
			t.Errorf("on %d shards: %+v, %+v", shards, l, blank)
		}
		requireEstimates(t, blank[1:], 5e-4, 5)
		logs = append(logs, l.Log)
	}
	if math.Abs(logs[0]-logs[1]) > 1e-3 {
		t.Errorf("the likelihoods are %v", logs)
	}
}

func TestSlipsThatHideAreFoundInAPopulation(t *testing.T) {
	for _, slips := range []map[int]float64{{0: 10}, {0: 0.1}, {5: 10, 6: 10}} {
		var envs [][]model.Trajectory
		r := seeded(10)
		for range 5 {
			top := 100 * math.Exp(0.1*r.NormFloat64())
			envs = append(envs, curve(grid(12, 11), func(time float64) float64 { return top / (1 + 19*math.Exp(-0.7*time)) * (1 + 0.03*r.NormFloat64()) }))
		}
		for row, factor := range slips {
			envs[1][0].Values[row] *= factor
		}
		f := fit(t, "x' = r*x*(1 - x/K)", channels("x"), ude.Options{Effort: 0.3}, envs...)
		fresh := f.Adapt([]model.Evidence{{Trajectories: envs[1]}})[0]
		requireEstimates(t, fresh.Estimates, 0.04, 0.7)
		for i, residual := range f.Inspector.(model.Auditor).Residuals(envs[1], fresh.Code) {
			if residual.Outlier != (slips[i] != 0) || f.ProcessNoise {
				t.Errorf("with %v, residual %d is %+v, and process noise %t", slips, i, residual, f.ProcessNoise)
			}
		}
	}
}

func TestATailOfZerosDoesNotOutweighTheRest(t *testing.T) {
	r := seeded(11)
	env := curve(grid(40, 39), func(time float64) float64 { return math.Round(100*math.Exp(-0.3*time)*(1+0.05*r.NormFloat64())) / 10 })
	f := fit(t, "x' = -k*x", channels("x"), ude.Options{Effort: 0.5}, env)
	requireEstimates(t, f.Estimates[0], 0.03, 0.3)
}

func TestBoundsThatBindAndBoundsThatAreWide(t *testing.T) {
	r := seeded(12)
	env := curve(grid(15, 14), func(time float64) float64 { return 10*math.Exp(-0.3*time) + 0.1*r.NormFloat64() })
	requireEstimates(t, fit(t, "x' = -k*x\nparameter k in [-1e6, 1e6]", channels("x"), ude.Options{}, env).Estimates[0], 0.02, 0.3)
	if e := fit(t, "x' = -k*x\nparameter k in [0, 0.29]", channels("x"), ude.Options{}, env).Estimates[0][0]; e.Upper != 0.29 || e.Lower < 0.28 {
		t.Errorf("got %+v, want an interval that clings to the bound", e)
	}
}

func TestAKnownEnvironmentKeepsItsNarrowBand(t *testing.T) {
	var envs [][]model.Trajectory
	r := seeded(13)
	for _, k := range []float64{0.2, 0.5} {
		envs = append(envs, curve(grid(20, 10), func(time float64) float64 { return 20 + 50*math.Exp(-k*time) + 0.3*r.NormFloat64() }))
	}
	for count := 1; count <= len(envs); count++ {
		f := fit(t, "x' = -k*(x - 20)", channels("x"), ude.Options{Effort: 0.3}, envs[:count]...)
		q := model.Query{Context: envs[0][0].Slice(0, 1), Times: []float64{3}}
		stranger := f.Forecast([]model.Query{q})[0].StateSD[0]
		q.Code = &f.Codes[0]
		if known := f.Forecast([]model.Query{q})[0].StateSD[0]; known > 0.5 || stranger < 3 || stranger > 30 || verdict(f).Findings != nil {
			t.Errorf("of %d environments, a known one has ±%g and a stranger ±%g; %v", count, known, stranger, verdict(f).Findings)
		}
	}
}

func TestALateSwitchInALongRecordingIsFound(t *testing.T) {
	r := seeded(14)
	env := curve(grid(2000, 1999), func(time float64) float64 {
		return 5*math.Exp(-0.02*time) + 10*(1-math.Exp(-0.02*max(time-1900.5, 0))) + 0.1*r.NormFloat64()
	})
	requireEstimates(t, fit(t, "x' = -k*x + b*(t > on)", channels("x"), ude.Options{Effort: 0.5}, env).Estimates[0], 0.02, 0.02, 0.2, 1900.5)
}
