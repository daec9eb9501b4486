package main

import (
	"log"
	"slices"

	"condp/model"
	"condp/model/condp"
	"condp/numerics/random"
	"condp/numerics/systems"
)

// A field workload is the gradient, by the terms' weights and the codes, of the
// misfit of CoNDP's grid backbone over gaps between snapshots of ns. The local and
// transport tiers are open, as they are once ns is learned.
type field struct {
	Side    int         `json:"side"`  // of the grid
	Steps   int         `json:"steps"` // of ETDRK4
	Step    float64     `json:"step"`
	Clip    float64     `json:"clip"`  // the most that the terms see of a state
	Terms   []float32   `json:"terms"` // a row for W₀ and for each W_k
	Codes   []float32   `json:"codes"` // one for each gap
	Starts  [][]float32 `json:"starts"`
	Targets [][]float32 `json:"targets"`
}

func measureField(seconds float64) report {
	const (
		gaps, side, steps, step = 8, 32, 10, 1.0 / 16
		networkTerms            = 8      // end each row, and stay closed
		products                = 2 * 10 // of a stage's transforms, forwards and backwards
		spread                  = 0.02
	)
	ns, r := must(systems.Lookup("ns")), random.NewKey(0, "bench").With("field").Rand()
	shape := model.Shape{Channels: 1, Grid: [2]int{side, side}}
	snapshots := model.Trajectory{Times: make([]float64, gaps+1)}
	for i := range snapshots.Times {
		snapshots.Times[i] = float64(i)
	}
	snapshots.Values = must(ns.Simulate(ns.Defaults(), must(ns.Start(ns.Defaults(), r)), snapshots.Times))
	data := model.Summarise(shape, []model.Trajectory{snapshots})
	data.Environments = gaps
	m, values := must(condp.New(model.Settings{}, data)), data.Channels[0]

	states := make([]float32, len(snapshots.Values))
	for i, v := range snapshots.Values {
		states[i] = float32((v - values.Mean) / values.SD())
	}
	all := slices.Collect(slices.Chunk(states, shape.Width()))
	p := m.Start(0)
	w := field{
		Side: side, Steps: steps, Step: step, Clip: 2 * max(values.Max-values.Mean, values.Mean-values.Min) / values.SD(),
		Terms: block(m, p.Weights, "field.terms"), Codes: p.Codes, Starts: all[:gaps], Targets: all[1:],
	}
	block(m, p.Weights, "solver.step")[0] = step
	for row := range slices.Chunk(w.Terms, len(w.Terms)/(m.CodeSize()+1)) {
		for i, v := range normals(r, len(row)-networkTerms, spread) {
			row[i] += v
		}
	}

	flat := make([]float32, len(p.Weights)+len(p.Codes))
	grad := model.Params{Weights: flat[:len(p.Weights)], Codes: flat[len(p.Weights):]}
	loss := m.(shooter).Shooting(w.Starts, w.Targets, steps*step)
	outcome := timeGradient(seconds, flat, func() float64 { return loss(grad, p) })
	outcome.Answers["gradient"] = slices.Concat(block(m, grad.Weights, "field.terms"), grad.Codes)
	return report{w, outcome, gaps * steps * stages * products * 2 * side * side * side}
}

// A shooter is the neural field, which gives its loss with no encoder or optimiser around it.
type shooter interface {
	Shooting(from, to [][]float32, span float64) func(grad, p model.Params) float64
}

// block returns the named part of m's flat weights.
func block(m model.Model, flat []float32, name string) []float32 {
	for _, b := range m.Blocks() {
		if b.Name == name {
			return flat[:b.Rows*b.Cols]
		}
		flat = flat[b.Rows*b.Cols:]
	}
	log.Fatalf("the model has no %s", name)
	return nil
}
