package main

import (
	"math"
	"reflect"

	"condp/internal/optim"
	"condp/model"
	"condp/model/condp"
	"condp/numerics/random"
	"condp/numerics/systems"
)

// A latent workload is a training step of the latent field at its full size, on one shard: the
// loss of a batch of sparse, irregular recordings, its gradient, and the optimiser's update.
type latent struct {
	Blocks  []model.Block        `json:"blocks"`
	Weights []float32            `json:"weights"`
	Batch   map[string][]float32 `json:"batch"` // as the field's worker lists it
}

// A learner is the latent field, which CoNDP holds among its rivals.
type learner interface {
	Blocks() []model.Block
	Start(widths []float64) []float32
	Stages(brief bool) []model.Stage
}

// A drawer is its worker.
type drawer interface {
	model.Descender
	Drawn() map[string][]float32
}

func measureLatent(seconds float64) report {
	data, windows := latentData()
	m := must(condp.New(model.Settings{Shards: 1}, data))
	field := reflect.ValueOf(m).Elem().FieldByName("Learner").Interface().(learner)
	p, key := model.Params{Weights: field.Start(nil)}, random.NewKey(0, "bench").With("batch")
	like := func() model.Params { return model.Params{Weights: make([]float32, len(p.Weights))} }
	worker, grad, rates, decays := field.Stages(true)[0].Task.Bind(windows).(drawer), like(), like(), like()
	worker.Prepare(p, rates, decays, key)

	var matrices []optim.Matrix
	offset := 0
	for _, b := range field.Blocks() {
		if b.Cols > 1 {
			matrices = append(matrices, optim.Matrix{Offset: offset, Rows: b.Rows, Cols: b.Cols})
		}
		offset += b.Len()
	}
	optimiser := optim.NewSOAP(len(p.Weights), matrices)
	outcome := timeGradient(seconds, grad.Weights, func() float64 {
		loss := worker.Gradient(grad, p, key, 0)
		optimiser.Step(p.Weights, grad.Weights, rates.Weights, decays.Weights, 0) // which so keeps the answer the same
		return loss
	})
	return report{Workload: latent{field.Blocks(), p.Weights, worker.Drawn()}, Result: outcome}
}

// latentData returns noisy recordings of the glycolytic oscillator at irregular times, in which half the values are missing.
func latentData() (data model.Summary, windows []model.Window) {
	const envs, points, gap, channels, noise = 160, 48, 0.04, 7, 0.02
	system := must(systems.Lookup("go"))
	for env := range envs {
		r, params := random.NewKey(0, "bench").With("latent").At(env).Rand(), system.Defaults()
		times := make([]float64, points)
		for i := 1; i < points; i++ {
			times[i] = times[i-1] + gap*(0.1+1.8*r.Float64())
		}
		t := model.Trajectory{Times: times, Values: must(system.Simulate(params, must(system.Start(params, r)), times))}
		for i := range t.Values {
			t.Values[i] += noise * r.NormFloat64()
			if r.IntN(2) == 0 {
				t.Values[i] = math.NaN()
			}
		}
		data.Merge(model.Summarise(model.Shape{Channels: channels}, []model.Trajectory{t}))
		windows = append(windows, model.Window{Trajectory: t, Index: env})
	}
	return data, windows
}
