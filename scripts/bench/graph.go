package main

import (
	"condp/internal/autodiff"
	"condp/internal/ode"
)

// batchLanes is the number of lanes that training puts on the tape at a time.
const batchLanes = 32

// A graph differentiates a network workload in the way that training does.
type graph struct {
	network
	grad []float32

	tape   autodiff.Tape[float32]
	solver ode.Batch[float32]
	layers []layer
	spans  []ode.Span
}

type layer struct{ weight, bias autodiff.Var }

func newGraph(w network) *graph {
	return &graph{network: w, grad: make([]float32, len(w.Weights)), solver: ode.Batch[float32]{Method: ode.RK4, Autonomous: true}}
}

// gradient adds to g.grad and returns the loss.
func (g *graph) gradient() (loss float64) {
	t, share := &g.tape, 1/float64(len(g.Starts))
	for from := 0; from < len(g.Starts); from += batchLanes * states {
		to := min(from+batchLanes*states, len(g.Starts))
		g.begin((to - from) / states)
		end := g.solver.Solve(t, g, g.record(g.Starts[from:to]), g.spans)
		miss := t.Sub(end, g.record(g.Targets[from:to]))
		sum := t.Sum(t.Mul(miss, miss))
		t.Grad(sum)[0] = float32(share)
		t.Backward()
		loss += share * float64(t.Value(sum)[0])
	}
	return loss
}

// begin empties the tape, and records the weights.
func (g *graph) begin(lanes int) {
	g.tape.Reset()
	g.solver.Reset()
	g.layers, g.spans = g.layers[:0], g.spans[:0]
	for range lanes {
		g.spans = append(g.spans, ode.Span{To: g.Step * float64(g.Steps), Steps: g.Steps})
	}
	at := 0
	next := func(rows, cols int) autodiff.Var {
		from := at
		at += rows * cols
		return g.tape.Param(g.Weights[from:at], g.grad[from:at], rows, cols)
	}
	for i, out := range g.Sizes[1:] {
		g.layers = append(g.layers, layer{next(out, g.Sizes[i]), next(out, 1)})
	}
}

// record puts consecutive states on the tape, one in each lane.
func (g *graph) record(values []float32) autodiff.Var {
	lanes := len(values) / states
	v, dst := g.tape.Const(states, lanes)
	for i, value := range values {
		dst[i%states*lanes+i/states] = value
	}
	return v
}

// Rate is the network.
func (g *graph) Rate(t *autodiff.Tape[float32], _ []float64, z autodiff.Var) autodiff.Var {
	for i, l := range g.layers {
		activation := autodiff.SiLU
		if i == len(g.layers)-1 {
			activation = autodiff.Linear
		}
		z = t.Dense(l.weight, l.bias, z, activation)
	}
	return z
}
