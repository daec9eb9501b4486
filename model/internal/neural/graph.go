package neural

import (
	"condp/internal/autodiff"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/network"
)

// A graph records the model's losses on a tape. It serves one goroutine, and
// allocates nothing once warm.
type graph[T autodiff.Float] struct {
	*process
	attention.Recorder[T]
	flow  flow[T]
	spans []float64
}

func newGraph[T autodiff.Float](m *process) *graph[T] {
	g := &graph[T]{process: m, flow: newFlow[T](m.backbone)}
	return g
}

// parts sum a gradient over graphs.
type parts = network.Parts[*graph[float32]]

// newParts takes the range of the weights that have a gradient.
func (m *process) newParts(from, to int) *parts {
	return network.NewParts(from, to, func() *graph[float32] { return newGraph[float32](m) })
}

// begin empties the tape. grads may be nil.
func (g *graph[T]) begin(weights, grads []T) {
	g.Begin(weights, grads)
	g.flow.reset()
}

// solve records the flow of z over g.spans.
func (g *graph[T]) solve(z, u autodiff.Var) autodiff.Var {
	return g.flow.solve(&g.View, z, u, g.spans, float64(g.Weights[g.step.Offset]))
}

// codes records the codes of the given environments, one in each lane.
func (g *graph[T]) codes(all []T, envs []int) autodiff.Var { return g.Pick(all, g.codeSize, envs) }

// blank records a batch of zero states.
func (g *graph[T]) blank(lanes int) (autodiff.Var, []T) {
	return g.Const(g.States, lanes*g.Space.Points())
}

// place returns where value i of a lane's state lies in a batch of states.
func (g *graph[T]) place(i, lane, lanes int) int {
	points := g.Space.Points()
	if points == 1 || lanes == 1 { // which spares a slow division
		return i*lanes + lane
	}
	return (i/points*lanes+lane)*points + i%points
}

// pseudoHuber is the filter's loss of a standardised residual.
func pseudoHuber(r float64) (loss, slope float64) {
	return filter.PseudoHuber(r * r), filter.Trust(r*r) * r
}
