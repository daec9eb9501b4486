package ude_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/model"
	"condp/model/internal/stored"
	"condp/model/train"
	"condp/model/ude"
)

func figures(t *testing.T, fit model.Fit, kind, name string) stored.Figures {
	t.Helper()
	i := slices.IndexFunc(fit.Population, func(row stored.Statistic) bool { return row.Kind == kind && row.Name == name })
	if i < 0 {
		t.Fatalf("no %s of %s among %v", kind, name, fit.Population)
	}
	return fit.Population[i].Figures
}

func requireNear(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %g, want %g to within %g of it", what, got, want, share)
	}
}

// Levels that are measured equally often have the estimates and the errors of the analysis of variance.
func TestABalancedDesignHasTheFiguresOfItsClosedForm(t *testing.T) {
	const count, each = 8, 5
	var envs [][]model.Trajectory
	var means []float64
	r, within := seeded(4), 0.0
	for range count {
		level := 50 + r.NormFloat64() // far less than the spread that is assumed
		envs = append(envs, curve(grid(each, 4), func(float64) float64 { return level + 0.8*r.NormFloat64() }))
		mean, variance := stat.MeanVariance(envs[len(envs)-1][0].Values, nil)
		means, within = append(means, mean), within+variance/count
	}
	got := verdict(fit(t, "x' = 0\nx(0) = level\nnoise x = additive", channels("x"), ude.Options{}, envs...))
	mean, between := stat.MeanVariance(means, nil)
	typical, spread, noise := figures(t, got, "typical", "level"), figures(t, got, "spread", "level"), figures(t, got, "additive-noise", "x")
	requireNear(t, "the typical value", typical.Value, mean, 1e-4)
	requireNear(t, "its interval's reach", typical.Upper-mean, distuv.StudentsT{Sigma: 1, Nu: count - 1}.Quantile(0.975)*math.Sqrt(between/count), 0.02)
	requireNear(t, "the spread", spread.Value, math.Sqrt(between-within/each), 0.02)
	requireNear(t, "its upper end", spread.Upper, math.Sqrt(between*(count-1)/distuv.ChiSquared{K: count - 1}.Quantile(0.025)-within/each), 0.02)
	requireNear(t, "its shrinkage", spread.Shrinkage, 1-math.Sqrt(1-within/each/between), 0.05)
	requireNear(t, "the noise", noise.Value, math.Sqrt(within), 0.01)
	requireNear(t, "its error", noise.SD, math.Sqrt(within/(2*count*(each-1))), 0.03)
}

// decays returns curves first·exp(−k·t), with proportional noise, whose parameters' logarithms correlate.
func decays(count int, times []float64, correlation, noise float64) (envs [][]model.Trajectory) {
	r := seeded(count)
	for i := range count {
		a, b := r.NormFloat64(), r.NormFloat64()
		k, first := 0.3*math.Exp(0.4*a), 5*math.Exp(0.3*(correlation*a+math.Sqrt(1-correlation*correlation)*b))
		envs = append(envs, curve(times, func(time float64) float64 { return first * math.Exp(-k*time) * (1 + noise*r.NormFloat64()) }))
		envs[i][0].Env, envs[i][0].Start = fmt.Sprint(i), 0
	}
	return envs
}

const decay = "x' = -k*x\nx(0) = first\nnoise x = proportional\nparameter k = 0.2 in [0, inf], first = 4 in [0, inf]\n"

// The objective is written out here for one random effect, and minimised by a general method.
func TestTheLikelihoodIsTheMaximumOfFOCEWithInteraction(t *testing.T) {
	var envs [][]model.Trajectory
	r := seeded(1)
	for i := range 80 {
		k := 0.3 * math.Exp(0.5*r.NormFloat64())
		envs = append(envs, curve([]float64{1, 3}, func(time float64) float64 { return 5 * math.Exp(-k*time) * (1 + 0.1*r.NormFloat64()) }))
		envs[i][0].Start = 0
	}
	objective := func(p []float64) (sum float64) {
		omega, sigma := math.Exp(p[2]), math.Exp(p[3])
		for _, env := range envs {
			at := func(eta float64) (cost, slope, information float64) {
				cost, slope, information = square(eta/omega)/2, eta/square(omega), 1/square(omega)
				for i, time := range env[0].Times {
					decayed := math.Exp(p[0]+eta) * time
					h := math.Exp(p[1] - decayed)
					z := (env[0].Values[i]/h - 1) / sigma
					cost += z*z/2 + math.Log(math.Sqrt(2*math.Pi)*sigma*h)
					slope += decayed * (z/sigma + z*z - 1)
					information += square(decayed) * (1/square(sigma) + 2)
				}
				return cost, slope, information
			}
			eta := 0.0
			for range 60 {
				_, slope, information := at(eta)
				eta -= min(max(slope/information/2, -0.3), 0.3)
			}
			cost, _, information := at(eta)
			sum += cost + math.Log(square(omega)*information)/2
		}
		return sum
	}
	want, err := optimize.Minimize(optimize.Problem{Func: objective}, []float64{-1.2, 1.6, -1, -1.5}, &optimize.Settings{FuncEvaluations: 250}, &optimize.NelderMead{})
	if err != nil {
		t.Fatal(err)
	}
	got := verdict(fit(t, "x' = -k*x\nx(0) = first\nnoise x = proportional\nparameter k in [0, inf]\nshared first in [0, inf]", channels("x"), ude.Options{Objective: "simulation"}, envs...))
	if math.Abs(got.Likelihood.Log+want.F) > 0.1 {
		t.Errorf("the log-likelihood is %.3f, want %.3f", got.Likelihood.Log, -want.F)
	}
	for i, name := range []string{"k", "first"} {
		if f := figures(t, got, "typical", name); math.Abs(f.Value-math.Exp(want.X[i])) > 0.4*f.SD {
			t.Errorf("%s is %g ± %g, want %g", name, f.Value, f.SD, math.Exp(want.X[i]))
		}
	}
}

func TestACorrelationIsFoundAndCarriedIntoForecasts(t *testing.T) {
	const count, planted = 150, 0.8
	p := trainOn(t, model.Settings{Effort: 0.2, Equations: &model.Equations{Text: decay + "correlated k, first", Columns: channels("x")}}, 1, decays(count, grid(6, 8), planted, 0.03)...)
	got := p.(model.Critic).Fit()
	r, k, first := figures(t, got, "correlation", "k,first"), figures(t, got, "spread", "k").Value, figures(t, got, "spread", "first").Value
	if !(r.Lower < planted && planted < r.Upper) || got.Likelihood.Parameters != 6 {
		t.Errorf("the correlation is %+v, and the likelihood %+v", r, got.Likelihood)
	}
	requireNear(t, "its error", r.SD, (1-square(r.Value))/math.Sqrt(count), 0.1)

	// log x = log first − k·t, so the two effects partly cancel in an environment of which nothing is known.
	const time = 2
	rate := time * figures(t, got, "typical", "k").Value * k
	blank := p.Forecast([]model.Query{{Times: []float64{time}}})[0]
	requireNear(t, "a blank band", blank.StateSD[0]/blank.Mean[0], math.Sqrt(first*first+rate*rate-2*r.Value*first*rate), 0.05)

	// A value at the start says nothing of the rate, but through the correlation.
	high := curve([]float64{0}, func(float64) float64 { return figures(t, got, "typical", "first").Value * math.Exp(first) })
	adapted := p.Adapt([]model.Evidence{{Trajectories: high}})[0].Estimates[0].Value
	requireNear(t, "the rate's effect", math.Log(adapted/figures(t, got, "typical", "k").Value), r.Value*k, 0.05)
}

func TestAGivenErrorModelKeepsItsTailsButNoSlip(t *testing.T) {
	const count, each = 100, 8
	logWith := func(factor float64) float64 {
		envs := decays(count, grid(each, 6), 0, 0.05)
		envs[0][0].Values[4] *= factor
		return verdict(fit(t, decay, channels("x"), ude.Options{Starts: slices.Repeat([][]float64{{0.3, 5}}, count)}, envs...)).Likelihood.Log
	}
	// A value that is set aside costs 12.5 nats and a logarithm, however far it lies. One that counts costs about z²/2.
	clean := logWith(1)
	if tail, slip := clean-logWith(1.4), clean-logWith(10); !(tail > 18 && slip < 18) {
		t.Errorf("a value 8 deviations away costs %.1f nats, and one 180 away %.1f", tail, slip)
	}
}

func TestEnvironmentsThatAreNotCarriedCountToo(t *testing.T) {
	const count, shards = 800, 2
	envs := decays(count, grid(4, 6), 0, 0.1)
	var data model.Summary
	for _, env := range envs {
		data.Merge(model.Summarise(model.Shape{Channels: 1}, env))
	}
	// A worker may be replaced before any round.
	estimate := func(carried int, replaced bool) ([]float32, model.Fit) {
		m, err := ude.New(model.Settings{Effort: 0.1, Equations: &model.Equations{Text: decay, Columns: channels("x")}}, data)
		if err != nil {
			t.Fatal(err)
		}
		ude.Carry(m, carried)
		dealt, state, workers := train.DealAll(m, envs, data, shards, 0), train.Start(m, 0), make([]*train.Shard, shards)
		for !state.Done && err == nil {
			var updates []train.Update
			for i := range workers {
				if workers[i] == nil || replaced && state.Round%5 == 0 {
					workers[i] = train.NewShard(m, i, dealt[i])
				}
				updates = append(updates, workers[i].Round(state))
			}
			state, err = train.Merge(m, state, updates)
		}
		if err != nil {
			t.Fatal(err)
		}
		return state.Weights(), m.Predictor(state.Weights()).(model.Critic).Fit()
	}
	_, all := estimate(count, false)
	weights, half := estimate(count/2, false)
	if again, _ := estimate(count/2, true); !slices.Equal(again, weights) {
		t.Error("new workers changed the result")
	}
	if l := half.Likelihood; l.Values != 4*count || !l.Converged || math.Abs(l.Log-all.Likelihood.Log) > 1 {
		t.Errorf("the likelihood is %+v, and with all carried %+v", l, all.Likelihood)
	}
	for i, want := range all.Population {
		if got := half.Population[i]; math.Abs(got.Value-want.Value) > 0.2*want.SD || math.Abs(got.SD/want.SD-1) > 0.02 {
			t.Errorf("got %+v, and with all carried %+v", got, want)
		}
	}
}

// The exact likelihood of one random effect is summed here on a grid.
func TestAnIntervalHoldsThatOfTheExactLikelihood(t *testing.T) {
	var envs [][]model.Trajectory
	r := seeded(2)
	for i := range 600 {
		k := 0.3 * math.Exp(0.4*r.NormFloat64())
		envs = append(envs, curve([]float64{1, 3}, func(time float64) float64 { return 5 * math.Exp(-k*time) * (1 + 0.2*r.NormFloat64()) }))
		envs[i][0].Start = 0
	}
	got := verdict(fit(t, "x' = -k*x\nx(0) = 5\nnoise x = proportional\nparameter k = 0.2 in [0, inf]", channels("x"), ude.Options{}, envs...))
	typical, spread, noise := figures(t, got, "typical", "k"), figures(t, got, "spread", "k").Value, figures(t, got, "proportional-noise", "x").Value
	cost := func(x []float64) (sum float64) {
		for _, env := range envs {
			likelihood := 0.0
			for z := -6.0; z < 6; z += 0.1 {
				density := distuv.UnitNormal.Prob(z)
				for i, time := range env[0].Times {
					level := 5 * math.Exp(-math.Exp(x[0]+spread*z)*time)
					density *= distuv.Normal{Mu: level, Sigma: noise * level}.Prob(env[0].Values[i])
				}
				likelihood += density
			}
			sum -= math.Log(likelihood)
		}
		return sum
	}
	best, err := optimize.Minimize(optimize.Problem{Func: cost}, []float64{math.Log(0.3)}, &optimize.Settings{FuncEvaluations: 30}, nil)
	if err != nil {
		t.Fatal(err)
	}
	sd := typical.SD / typical.Value
	bias := (math.Log(typical.Value) - best.X[0]) / sd
	lower, upper := math.Log(typical.Lower/typical.Value)/sd, math.Log(typical.Upper/typical.Value)/sd
	gauged := -lower - 1.96 // to second order only
	if bias < 2 || math.Abs(gauged/bias-1) > 0.3 || math.Abs(upper-1.96) > 0.05 {
		t.Errorf("FOCE's bias is %.2f standard errors, and the interval reaches from %.2f to %.2f", bias, lower, upper)
	}
}
