package main

import (
	"math"

	"condp/numerics/random"
)

const (
	states = 2
	stages = 4 // in a solver's step
)

// A network workload is the gradient, by a network's weights, of the mean squared
// distance between the ends of its flow and the targets.
type network struct {
	Steps   int       `json:"steps"` // of RK4
	Step    float64   `json:"step"`
	Sizes   []int     `json:"sizes"`   // of the network's input and of each layer
	Weights []float32 `json:"weights"` // each layer's matrix, a row per output, and then its bias
	Starts  []float32 `json:"starts"`  // a state for each member of the batch
	Targets []float32 `json:"targets"`
}

func newNetwork(name string, batch, width int) network {
	r := random.NewKey(0, "bench").With(name).Rand()
	w := network{Steps: 20, Step: 0.05, Sizes: []int{states, width, width, width, states}}
	for i, out := range w.Sizes[1:] {
		in := w.Sizes[i]
		w.Weights = append(w.Weights, normals(r, out*(in+1), 1/math.Sqrt(float64(in)))...)
	}
	w.Starts, w.Targets = normals(r, batch*states, 1), normals(r, batch*states, 1)
	return w
}

func (w network) measure(seconds float64) report {
	g, flops := newGraph(w), 0
	for i, out := range w.Sizes[1:] {
		const products = 3 // of a layer: for its value and for two gradients
		flops += w.Steps * stages * products * 2 * out * w.Sizes[i] * len(w.Starts) / states
	}
	return report{w, timeGradient(seconds, g.grad, g.gradient), flops}
}
