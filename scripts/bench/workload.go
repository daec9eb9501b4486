package main

import (
	"math"

	"condp/numerics/random"
)

const states = 2

// A workload is the gradient, by a network's weights, of the mean squared
// distance between the ends of its flow and the targets.
type workload struct {
	Name    string    `json:"name"`
	Steps   int       `json:"steps"` // of RK4
	Step    float64   `json:"step"`
	Sizes   []int     `json:"sizes"`   // of the network's input and of each layer
	Weights []float32 `json:"weights"` // each layer's matrix, a row per output, and then its bias
	Starts  []float32 `json:"starts"`  // a state for each member of the batch
	Targets []float32 `json:"targets"`
}

func newWorkload(name string, batch, width int) workload {
	r := random.NewKey(0, "bench").With(name).Rand()
	draw := func(dst []float32, n int, spread float64) []float32 {
		for range n {
			dst = append(dst, float32(spread*r.NormFloat64()))
		}
		return dst
	}
	w := workload{Name: name, Steps: 20, Step: 0.05, Sizes: []int{states, width, width, width, states}}
	for i, out := range w.Sizes[1:] {
		in := w.Sizes[i]
		w.Weights = draw(w.Weights, out*(in+1), 1/math.Sqrt(float64(in)))
	}
	w.Starts, w.Targets = draw(nil, batch*states, 1), draw(nil, batch*states, 1)
	return w
}
