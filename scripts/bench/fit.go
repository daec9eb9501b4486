package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"condp/model"
	"condp/model/condp"
	"condp/model/train"
	"condp/numerics/random"
	"condp/numerics/systems"
)

// The design of the lv preset's training environments, with fewer tests.
const (
	fitEnvs, fitTrajectories, fitShards = 16, 10, 4
	halfPoints, half, jitter, kept      = 30, 10.0, 0.8, 0.2
	seed                                = 0
)

// A fit workload is training CoNDP's field and codes until they forecast the
// tests, each from its first state, with a mean squared error of at most Goal.
type fit struct {
	Goal     float64              `json:"goal"`
	Training [][]model.Trajectory `json:"training"` // of each environment
	Tests    [][]model.Trajectory `json:"tests"`
}

func newFit() fit {
	w, lv := fit{Goal: 2e-5}, must(systems.Lookup("lv"))
	for env := range fitEnvs {
		r, params := random.NewKey(seed, "bench").With("fit").At(env).Rand(), lv.Defaults()
		params["beta"], params["delta"] = 0.5+r.Float64()/2, 0.5+r.Float64()/2
		record := func(share float64) model.Trajectory {
			times := drawTimes(r, share)
			return model.Trajectory{Times: times, Values: must(lv.Simulate(params, must(lv.Start(params, r)), times))}
		}
		var training, tests []model.Trajectory
		for range fitTrajectories {
			training, tests = append(training, record(kept)), append(tests, record(1).Slice(halfPoints, 2*halfPoints))
		}
		w.Training, w.Tests = append(w.Training, training), append(w.Tests, tests)
	}
	return w
}

// drawTimes keeps the start of each half, and a share of the other times.
func drawTimes(r *rand.Rand, share float64) (times []float64) {
	for i := range 2 * halfPoints {
		if i%halfPoints == 0 {
			times = append(times, float64(i)*half/halfPoints)
		} else if r.Float64() < share {
			times = append(times, (float64(i)+jitter*(r.Float64()-0.5))*half/halfPoints)
		}
	}
	return times
}

// measureFit runs the product's trainer, and stops the clock to test each round's outcome.
func measureFit(effort float64) report {
	w, start := newFit(), time.Now()
	var data model.Summary
	for _, env := range w.Training {
		data.Merge(model.Summarise(model.Shape{Channels: states}, env))
	}
	m := must(condp.New(model.Settings{Effort: effort, Shards: fitShards}, data))
	var shards []*train.Shard
	for i, windows := range train.DealAll(m, w.Training, data, fitShards, seed) {
		shards = append(shards, train.NewShard(m, i, windows))
	}
	var spent time.Duration
	for state := train.Start(m, seed); state.StageName(m) != "encoder"; start = time.Now() {
		var updates []train.Update
		for _, shard := range shards {
			updates = append(updates, shard.Round(state))
		}
		stage := state.StageName(m)
		state = must(train.Merge(m, state, updates))
		spent += time.Since(start)
		if mse := w.testError(m, state); mse <= w.Goal {
			return report{Workload: w, Result: result{Seconds: spent.Seconds(), Note: fmt.Sprintf("MSE %.1e after round %d, in the %s stage", mse, state.Round, stage)}}
		}
	}
	log.Fatalf("the field's stages ended above an MSE of %g", w.Goal)
	return report{}
}

func (w fit) testError(m model.Model, state train.State) float64 {
	const certain = 1e20 // a precision that leaves the untrained encoder no say
	var queries []model.Query
	var truths [][]float64
	size := m.CodeSize()
	for env, tests := range w.Tests {
		code := &model.Code{Precision: make([]float64, size*size)}
		for k, v := range state.Arrays["codes"][env*size:][:size] {
			code.Mean, code.Precision[k*size+k] = append(code.Mean, float64(v)), certain
		}
		for _, test := range tests {
			queries = append(queries, model.Query{Context: test.Slice(0, 1), Times: test.Times[1:], Code: code, MeanOnly: true})
			truths = append(truths, test.Values[states:])
		}
	}
	var squares model.Tally
	for i, forecast := range m.Predictor(state.Weights()).Forecast(queries) {
		for j, v := range forecast.Mean {
			squares.Add(model.Tally{Sum: (v - truths[i][j]) * (v - truths[i][j]), Count: 1})
		}
	}
	return squares.Mean()
}
