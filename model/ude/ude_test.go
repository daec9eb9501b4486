package ude_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"condp/internal/ode"
	"condp/model"
	"condp/model/train"
	"condp/model/ude"
	"condp/numerics/equation"
)

func grid(points int, end float64) []float64 {
	times := make([]float64, points)
	for i := range times {
		times[i] = end * float64(i) / float64(points-1)
	}
	return times
}

// record solves a field that is written in Go, and keeps the first so many states with noise.
func record(t testing.TB, field func(rate []float64, t float64, y []float64), start, times, noise []float64, r *rand.Rand) model.Trajectory {
	t.Helper()
	states, solver := make([]float64, len(times)*len(start)), ode.Adaptive[float64]{RelTol: 1e-12, AbsTol: 1e-12}
	if err := solver.Solve(states, ode.Problem[float64]{Field: field, T0: times[0], Start: start}, times); err != nil {
		t.Fatal(err)
	}
	traj := model.Trajectory{Times: times, Start: times[0]}
	for i := range times {
		for c, sd := range noise {
			traj.Values = append(traj.Values, states[i*len(start)+c]+sd*r.NormFloat64())
		}
	}
	return traj
}

func predation(alpha, beta, gamma, delta float64) func([]float64, float64, []float64) {
	return func(rate []float64, _ float64, y []float64) {
		rate[0], rate[1] = y[0]*(alpha-beta*y[1]), y[1]*(delta*y[0]-gamma)
	}
}

func square(v float64) float64 { return v * v }

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func channels(names ...string) equation.Columns { return equation.Columns{Channels: names} }

func fit(t testing.TB, text string, columns equation.Columns, o ude.Options, envs ...[]model.Trajectory) *ude.Fitted {
	t.Helper()
	law, err := model.Equations{Text: text, Columns: columns}.Law()
	if err != nil {
		t.Fatal(err)
	}
	fitted, err := ude.Fit(law, envs, o)
	if err != nil {
		t.Fatal(err)
	}
	return fitted
}

// trainOn goes through the common trainer, as a pipeline does.
func trainOn(t testing.TB, s model.Settings, shards int, envs ...[]model.Trajectory) ude.Inspector {
	t.Helper()
	var data model.Summary
	for _, env := range envs {
		data.Merge(model.Summarise(model.Shape{Channels: len(s.Equations.Columns.Channels)}, env))
	}
	m, err := ude.New(s, data)
	if err != nil {
		t.Fatal(err)
	}
	state, err := train.Run(m, train.DealAll(m, envs, data, shards, 0), 0)
	if err != nil {
		t.Fatal(err)
	}
	return m.Predictor(state.Weights()).(ude.Inspector)
}

// requireEstimates wants each truth within four standard errors, and those within a share of it.
func requireEstimates(t *testing.T, got []model.Estimate, share float64, truth ...float64) {
	t.Helper()
	for i, want := range truth {
		if e := got[i]; !(math.Abs(e.Value-want) <= 4*e.SD && e.SD <= share*math.Abs(want)) {
			t.Errorf("%s is %g ± %g, want %g to within %g of it", e.Name, e.Value, e.SD, want, share)
		}
	}
}

const lotkaVolterra = "x' = a*x - b*x*y\ny' = -c*y + d*x*y"

func TestManyPeriodsAreFittedInAnyUnitsWithNoStartingValues(t *testing.T) {
	for _, u := range []struct{ state, time, noise float64 }{{1, 1, 0.1}, {1e6, 3600, 0.1}, {1e-4, 1e-3, 0}} {
		truth := []float64{1.3 / u.time, 0.9 / u.time / u.state, 1.8 / u.time, 0.8 / u.time / u.state}
		traj := record(t, predation(truth[0], truth[1], truth[2], truth[3]), []float64{u.state, 3 * u.state}, grid(80, 40*u.time), []float64{u.noise * u.state, u.noise * u.state}, seeded(1))
		f := fit(t, lotkaVolterra, channels("x", "y"), ude.Options{}, []model.Trajectory{traj})
		requireEstimates(t, f.Estimates[0], max(u.noise/2, 1e-5), truth...)
		if f.ProcessNoise || math.Abs(f.Noise[0]/u.state-u.noise) > 0.02 {
			t.Errorf("in units %v the noise is %v, and process noise %t", u, f.Noise, f.ProcessNoise)
		}
	}
}

func TestStandardErrorsAndBandsAreCalibrated(t *testing.T) {
	const draws = 40
	var estimates, forecasts float64
	logistic := func(rate []float64, _ float64, y []float64) { rate[0] = 0.8 * y[0] * (1 - y[0]/50) }
	for seed := range draws {
		traj := record(t, logistic, []float64{2}, grid(25, 5), []float64{0.5}, seeded(seed))
		f := fit(t, "n' = r*n*(1 - n/K)", channels("n"), ude.Options{Starts: [][]float64{{1, 30}}}, []model.Trajectory{traj})
		estimates += square((f.Estimates[0][1].Value-50)/f.Estimates[0][1].SD) / draws
		later := f.Forecast([]model.Query{{Context: traj, Times: []float64{7}, Code: &f.Codes[0], Tuned: true}})[0]
		forecasts += math.Pow((later.Mean[0]-50/(1+24*math.Exp(-0.8*7)))/later.StateSD[0], 2) / draws
	}
	for _, square := range []float64{estimates, forecasts} {
		if !(square > 0.55 && square < 1.8) {
			t.Errorf("the mean squared errors are %.2f and %.2f standard errors, want about 1", estimates, forecasts)
		}
	}
}

func TestHiddenStatesAreInferred(t *testing.T) {
	pendulum := func(rate []float64, _ float64, y []float64) { rate[0], rate[1] = y[1], -9*math.Sin(y[0])-0.2*y[1] }
	traj := record(t, pendulum, []float64{2, -1}, grid(100, 15), []float64{0.03}, seeded(2))
	f := fit(t, "angle' = v\nv' = -g*sin(angle) - c*v", channels("angle"), ude.Options{}, []model.Trajectory{traj})
	requireEstimates(t, f.Estimates[0], 0.02, 9, 0.2)
	if v := f.Trace(model.Query{Context: traj, Times: []float64{0}, Code: &f.Codes[0]})[0][1]; math.Abs(v+1) > 0.15 {
		t.Errorf("the first velocity is %g, want -1", v)
	}

	epidemic := func(rate []float64, _ float64, y []float64) {
		rate[0], rate[1] = 5e-5*y[0]*y[1]-0.15*y[0], -5e-5*y[0]*y[1]
	}
	traj = record(t, epidemic, []float64{10, 1e4}, grid(40, 60), []float64{20}, seeded(3))
	f = fit(t, "sick' = b*S*sick - g*sick\nS' = -b*S*sick", channels("sick"), ude.Options{}, []model.Trajectory{traj})
	requireEstimates(t, f.Estimates[0], 0.05, 5e-5, 0.15)
}

func TestTheFrequencyOfAForcingIsFound(t *testing.T) {
	forced := func(rate []float64, t float64, y []float64) { rate[0] = -0.4*y[0] + 2*math.Sin(1.7*t) }
	traj := record(t, forced, []float64{3}, grid(100, 30), []float64{0.05}, seeded(1))
	f := fit(t, "x' = -k*x + A*sin(w*t)\nparameter w in [0, inf]", channels("x"), ude.Options{}, []model.Trajectory{traj})
	requireEstimates(t, f.Estimates[0], 0.03, 0.4, 2, 1.7)
}

func TestChaosKeepsProcessNoise(t *testing.T) {
	lorenz := func(rate []float64, _ float64, y []float64) {
		rate[0], rate[1], rate[2] = 10*(y[1]-y[0]), y[0]*(28-y[2])-y[1], y[0]*y[1]-8*y[2]/3
	}
	traj := record(t, lorenz, []float64{1, 5, 20}, grid(300, 30), []float64{0.3, 0.3, 0.3}, seeded(4))
	f := fit(t, "x' = s*(y - x)\ny' = x*(r - z) - y\nz' = x*y - b*z", channels("x", "y", "z"), ude.Options{Starts: [][]float64{{5, 15, 1}}}, []model.Trajectory{traj})
	requireEstimates(t, f.Estimates[0], 0.03, 10, 28, 8.0/3)
	if !f.ProcessNoise {
		t.Error("one solution is said to follow a chaotic trajectory")
	}
}

// patient takes doses by mouth at 0 and 12. The concentration has a closed form.
func patient(ka, ke, volume float64, r *rand.Rand) (traj model.Trajectory, level func(float64) float64) {
	weight := 50 + 40*r.Float64()
	traj = model.Trajectory{Times: []float64{0.5, 1, 2, 4, 8, 12, 13, 16, 24}, DoseTimes: []float64{0, 12}, Doses: []float64{300, 200}, Covariates: []float64{weight}}
	level = func(time float64) (sum float64) {
		for i, given := range traj.DoseTimes {
			if since := time - given; since > 0 {
				sum += traj.Doses[i] / (volume * weight) * ka / (ka - ke) * (math.Exp(-ke*since) - math.Exp(-ka*since))
			}
		}
		return sum
	}
	for _, time := range traj.Times {
		traj.Values = append(traj.Values, level(time)+0.1*r.NormFloat64())
	}
	return traj, level
}

func TestDosesCovariatesAndSharedParametersOverShards(t *testing.T) {
	s := model.Settings{Effort: 0.3, Equations: &model.Equations{
		Text:    "gut' = -ka*gut\nblood' = ka*gut - ke*blood\nconc = blood/(V*Wt)\ndose -> gut\nshared ka in [0.5, inf]\nparameter ke in [0, inf]",
		Columns: equation.Columns{Channels: []string{"conc"}, Covariates: []string{"Wt"}, Dosed: true},
	}}
	for _, patients := range []int{6, 340} { // the second are too many for one shard
		r := seeded(patients)
		var envs [][]model.Trajectory
		for i := range patients {
			traj, _ := patient(1.5, 0.05+0.01*float64(i%10), 0.4+0.03*float64(i%7), r)
			envs = append(envs, []model.Trajectory{traj})
		}
		p := trainOn(t, s, 3, envs...)
		traj, level := patient(1.5, 0.12, 0.45, r)
		requireEstimates(t, p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{traj}}})[0].Estimates, 0.05, 1.5, 0.12, 0.45)

		// With nothing measured the band is the population's, and a few points narrow it.
		times := []float64{20, 12, -1}
		f := p.Forecast([]model.Query{{Context: traj.Slice(0, 0), Times: times}, {Context: traj.Slice(0, 5), Times: times}})
		for i, time := range times[:2] {
			if miss := math.Abs(f[1].Mean[i] - level(time)); !(miss < 3*f[1].StateSD[i] && 4*f[1].StateSD[i] < f[0].StateSD[i]) {
				t.Errorf("at %g the level is %g, but the forecasts are %v", time, level(time), f)
			}
		}
		if f[1].Status[2] != model.Failed {
			t.Error("there is a forecast before the initial values")
		}
	}
}

func TestInputsHoldAndTimeRunsBothWays(t *testing.T) {
	// A room at 290 is heated from 1002 to 1005, and has a closed form.
	room := func(time float64) float64 {
		heat := func(since float64) float64 { return 8 * (1 - math.Exp(-0.5*max(since, 0))) }
		return 290 + 3*math.Exp(-0.5*(time-1000)) + heat(time-1002) - heat(time-1005)
	}
	traj := model.Trajectory{Start: 1000, InputTimes: []float64{1000, 1002, 1005}, Inputs: []float64{0, 2000, 0}}
	for _, since := range grid(12, 7.7) {
		traj.Times, traj.Values = append(traj.Times, 1002.3+since), append(traj.Values, room(1002.3+since))
	}
	f := fit(t, "T' = k*(outside - T) + power/C", equation.Columns{Channels: []string{"T"}, Inputs: []string{"power"}}, ude.Options{}, []model.Trajectory{traj})
	requireEstimates(t, f.Estimates[0], 1e-4, 0.5, 290, 500)
	times := []float64{1015, 1000.5, 1003.21, 1002}
	for i, got := range f.Forecast([]model.Query{{Context: traj, Times: times, Code: &f.Codes[0], MeanOnly: true}})[0].Mean {
		if want := room(times[i]); !(math.Abs(got-want) < 1e-4) {
			t.Errorf("at %g the forecast is %g, want %g", times[i], got, want)
		}
	}
}

func TestALogScaleFitsTheSameLaw(t *testing.T) {
	traj, r := model.Trajectory{Times: grid(15, 14)}, seeded(5)
	for _, time := range traj.Times {
		traj.Values = append(traj.Values, math.Log(1e6)-0.7*time+0.05*r.NormFloat64())
	}
	f := fit(t, "virus' = -k*virus", channels("virus"), ude.Options{Logged: []bool{true}}, []model.Trajectory{traj})
	requireEstimates(t, f.Estimates[0], 0.01, 0.7)
}

func TestAnotherEnvironmentContradictsACode(t *testing.T) {
	env := func(beta float64, seed int) []model.Trajectory {
		return []model.Trajectory{record(t, predation(1, beta, 1, 0.7), []float64{1, 2}, grid(20, 10), []float64{0.02, 0.02}, seeded(seed))}
	}
	f := fit(t, lotkaVolterra+"\nshared a, c", channels("x", "y"), ude.Options{}, env(0.5, 1), env(0.7, 2), env(0.9, 3))
	got := f.Adapt([]model.Evidence{{Trajectories: env(0.5, 4), Prior: &f.Codes[0]}, {Trajectories: env(0.7, 5), Prior: &f.Codes[0]}, {Trajectories: env(2, 6)}})
	if got[0].Contradicts || !got[1].Contradicts {
		t.Errorf("contradictions: %t from the same environment, %t from another", got[0].Contradicts, got[1].Contradicts)
	}
	requireEstimates(t, got[2].Estimates, 0.05, 1, 2, 1, 0.7)
}

func shortPredation(t testing.TB, seed int) model.Trajectory {
	return record(t, predation(1.3, 0.9, 1.8, 0.8), []float64{0.44, 4.6}, grid(31, 3), []float64{0.005, 0.005}, seeded(seed))
}

// partError returns the root mean square error of the parts along a trajectory, beside their size.
func partError(p ude.Inspector, traj model.Trajectory) float64 {
	var errors, sizes float64
	for _, v := range p.Trace(model.Query{Context: traj, Times: traj.Times}) {
		x, y := v[0], v[1]
		errors, sizes = errors+square(v[2]+0.9*x*y)+square(v[3]-0.8*x*y), sizes+(0.81+0.64)*x*x*y*y
	}
	return math.Sqrt(errors / sizes)
}

func TestANetworkLearnsTheMissingTerms(t *testing.T) {
	known := &model.Equations{Text: "x' = 1.3*x + nn()\ny' = -1.8*y + nn()", Columns: channels("x", "y")}
	traj := shortPredation(t, 1)
	for _, s := range []model.Settings{{Equations: known, Effort: 0.4}, {Equations: known, Effort: 0.4, Width: 5, Depth: 3, Activation: "rbf"}} {
		p := trainOn(t, s, 2, []model.Trajectory{traj})
		if miss := partError(p, traj); !(miss < 0.08) {
			t.Errorf("with %q the parts are off by %.3f of their size", s.Activation, miss)
		}
		v := p.Trace(model.Query{Context: traj, Times: []float64{1}})[0]
		if rates := p.Evaluate(v); rates[0] != 1.3*v[0]+v[2] {
			t.Errorf("the rates at %v are %v", v, rates)
		}
	}
}

func TestAParameterThatANetworkCanStandInForIsUncertain(t *testing.T) {
	traj := shortPredation(t, 2)
	f := fit(t, "x' = a*x + nn()\ny' = -c*y + d*x*y", channels("x", "y"), ude.Options{Effort: 0.4}, []model.Trajectory{traj})
	if a, c := f.Estimates[0][0], f.Estimates[0][1]; !(a.SD > 5*c.SD && math.Abs(c.Value-1.8) < 4*c.SD) {
		t.Errorf("got %v and %v, want the first far less certain", a, c)
	}
}

func TestABlowUpFailsOnlyTheLaterTimes(t *testing.T) {
	traj := model.Trajectory{Times: grid(10, 0.5)}
	for _, time := range traj.Times {
		traj.Values = append(traj.Values, 1/(1-time))
	}
	f := fit(t, "x' = k*x^2", channels("x"), ude.Options{}, []model.Trajectory{traj})
	got := f.Forecast([]model.Query{{Context: traj, Times: []float64{2, 0.9, 0.4}}})[0]
	if got.Status[0] != model.Failed || got.Status[1] != model.Extrapolated || got.Status[2] != model.OK || math.Abs(got.Mean[1]-10) > 1e-3 {
		t.Errorf("got %v", got)
	}
}

func TestStartsOfTheWrongShapeAreRefused(t *testing.T) {
	law, err := model.Equations{Text: "x' = a - k*x", Columns: channels("x")}.Law()
	if err != nil {
		t.Fatal(err)
	}
	env := []model.Trajectory{{Times: []float64{0, 1, 2}, Values: []float64{8, 4, 2}}}
	for _, starts := range [][][]float64{{}, {{1}}, {{1, 2, 3}}, {{1, 2}, {1, 2}}} {
		_, err := ude.Fit(law, [][]model.Trajectory{env}, ude.Options{Starts: starts})
		if err == nil || !strings.Contains(err.Error(), "2 parameters for each of 1") {
			t.Errorf("from %v, the error is %v", starts, err)
		}
	}
}

func TestACleanRecordingGivesItsParametersToEightDigits(t *testing.T) {
	truth := []float64{1.3, 0.9, 1.8, 0.8}
	traj := record(t, predation(truth[0], truth[1], truth[2], truth[3]), []float64{1, 3}, grid(500, 15), []float64{0, 0}, seeded(1))
	f := fit(t, lotkaVolterra, channels("x", "y"), ude.Options{Starts: [][]float64{{1.33, 0.88, 1.75, 0.81}}, Effort: 0.5}, []model.Trajectory{traj})
	for i, e := range f.Estimates[0] {
		if !(math.Abs(e.Value/truth[i]-1) < 1e-8) {
			t.Errorf("%s is %.12g, want %g", e.Name, e.Value, truth[i])
		}
	}
}

// Good starts follow a randomly driven state closely enough to be fitted directly, and its residuals must then show the process noise.
func TestGoodStartsStillFindProcessNoise(t *testing.T) {
	traj, r, x := model.Trajectory{Times: grid(300, 6)}, seeded(1), 10.0
	for range traj.Times {
		traj.Values = append(traj.Values, x+0.01*r.NormFloat64())
		x = x*math.Exp(-0.5*traj.Times[1]) + 0.05*r.NormFloat64()
	}
	f := fit(t, "x' = -k*x", channels("x"), ude.Options{Starts: [][]float64{{0.5}}, Effort: 0.5}, []model.Trajectory{traj})
	requireEstimates(t, f.Estimates[0], 0.2, 0.5)
	if !f.ProcessNoise {
		t.Error("there is said to be no process noise")
	}
}

func TestTwentyChaoticStatesAreFitted(t *testing.T) {
	law, columns, envs, starts := lorenz96(t, 20, 60, 8)
	f := fit(t, law, columns, ude.Options{Starts: starts, Effort: 0.5}, envs...)
	requireEstimates(t, f.Estimates[0], 0.1, slices.Repeat([]float64{8, 1, 1, 1}, 20)...)
	if noise := floats.Sum(f.Noise) / 20; !(math.Abs(noise/0.04-1) < 0.2) {
		t.Errorf("the noise is %g, want 0.04", noise)
	}
}
