package condp

import (
	"math/rand/v2"

	"condp/internal/autodiff"
	"condp/model/internal/network"
)

// A recorder is a tape with weights on it, and the operations that the default
// model and its variants share. Its Tape must point to its tape.
type recorder[T autodiff.Float] struct {
	network.View[T]
	tape  autodiff.Tape[T]
	lists []int // backs the lists of lanes that the tape refers to
}

// begin empties the tape. grads may be nil.
func (g *recorder[T]) begin(weights, grads []T) {
	g.Reset()
	g.Weights, g.Grads, g.lists = weights, grads, g.lists[:0]
}

// list returns n numbers that last until begin.
func (g *recorder[T]) list(n int) []int {
	g.lists = append(g.lists, make([]int, n)...)
	return g.lists[len(g.lists)-n:]
}

// finish adds the gradient of share times a loss, and returns that product.
func (g *recorder[T]) finish(loss autodiff.Var, share float64) float64 {
	if g.Grads != nil {
		g.Grad(loss)[0] = T(share)
		g.Backward()
	}
	return share * float64(g.Value(loss)[0])
}

// draw records a reparameterised sample.
func (g *recorder[T]) draw(mean, sd autodiff.Var, r *rand.Rand) autodiff.Var {
	noise, values := g.Const(g.Shape(mean))
	for i := range values {
		values[i] = T(r.NormFloat64())
	}
	return g.AddMul(mean, sd, noise)
}

// pick records the codes of the given environments, one in each lane.
func (g *recorder[T]) pick(all []T, codeSize int, envs []int) autodiff.Var {
	v, values := g.Input(codeSize, len(envs))
	for lane, env := range envs {
		for k := range codeSize {
			values[k*len(envs)+lane] = all[env*codeSize+k]
		}
	}
	return v
}

// addCodeGrads adds the gradient of what pick recorded to that of all codes.
func (g *recorder[T]) addCodeGrads(all []T, envs []int, v autodiff.Var) {
	codeSize, _ := g.Shape(v)
	for i, grad := range g.Grad(v) {
		all[envs[i%len(envs)]*codeSize+i/len(envs)] += grad
	}
}
