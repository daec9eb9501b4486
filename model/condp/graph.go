package condp

import (
	"condp/model/internal/filter"
	"condp/model/internal/network"
	"condp/numerics/autodiff"
)

// A graph records the model's losses on a tape. It serves one goroutine, and
// allocates nothing once warm.
type graph[T autodiff.Float] struct {
	*process
	network.View[T]
	tape     autodiff.Tape[T]
	flow     flow[T]
	lists    []int // backs the lists of lanes that the tape refers to
	spans    []float64
	contexts []context
}

func newGraph[T autodiff.Float](m *process) *graph[T] {
	g := &graph[T]{process: m, flow: newFlow[T](m.backbone)}
	g.Tape = &g.tape
	return g
}

// begin empties the tape. grads may be nil.
func (g *graph[T]) begin(weights, grads []T) {
	g.Reset()
	g.flow.reset()
	g.Weights, g.Grads, g.lists = weights, grads, g.lists[:0]
}

// list returns n numbers that last until begin.
func (g *graph[T]) list(n int) []int {
	g.lists = append(g.lists, make([]int, n)...)
	return g.lists[len(g.lists)-n:]
}

// finish adds the gradient of share times a loss, and returns that product.
func (g *graph[T]) finish(loss autodiff.Var, share float64) float64 {
	if g.Grads != nil {
		g.Grad(loss)[0] = T(share)
		g.Backward()
	}
	return share * float64(g.Value(loss)[0])
}

// solve records the flow of z over g.spans.
func (g *graph[T]) solve(z, u autodiff.Var) autodiff.Var {
	return g.flow.solve(&g.View, z, u, g.spans, float64(g.Weights[g.step.Offset]))
}

// codes records the codes of the given environments, one in each lane.
func (g *graph[T]) codes(all []T, envs []int) autodiff.Var {
	v, values := g.Input(g.codeSize, len(envs))
	for lane, env := range envs {
		for k := range g.codeSize {
			values[k*len(envs)+lane] = all[env*g.codeSize+k]
		}
	}
	return v
}

// addCodeGrads adds the gradient of what codes recorded to that of all codes.
func (g *graph[T]) addCodeGrads(all []T, envs []int, v autodiff.Var) {
	for i, grad := range g.Grad(v) {
		all[envs[i%len(envs)]*g.codeSize+i/len(envs)] += grad
	}
}

// blank records a batch of zero states.
func (g *graph[T]) blank(lanes int) (autodiff.Var, []T) {
	return g.Const(g.states, lanes*g.shape.Points())
}

// place returns where value i of a lane's state lies in a batch of states.
func (g *graph[T]) place(i, lane, lanes int) int {
	points := g.shape.Points()
	return (i/points*lanes+lane)*points + i%points
}

// surprise is the filter's loss of a standardised residual.
func surprise(r float64) (loss, slope float64) {
	return filter.Surprise(r * r), filter.Trust(r*r) * r
}
