package attention

import (
	"math/rand/v2"

	"condp/internal/autodiff"
	"condp/model/internal/network"
)

// A Recorder is a tape with weights on it, and the operations that the neural
// field and the paper's models share.
type Recorder[T autodiff.Float] struct {
	network.View[T]
	tape  autodiff.Tape[T]
	lists []int // backs the lists of lanes that the tape refers to
}

// Begin empties the tape. grads may be nil.
func (g *Recorder[T]) Begin(weights, grads []T) {
	g.Tape = &g.tape
	g.Reset()
	g.Weights, g.Grads, g.lists = weights, grads, g.lists[:0]
}

// List returns n numbers that last until begin.
func (g *Recorder[T]) List(n int) []int {
	g.lists = append(g.lists, make([]int, n)...)
	return g.lists[len(g.lists)-n:]
}

// Finish adds the gradient of share times a loss, and returns that product.
func (g *Recorder[T]) Finish(loss autodiff.Var, share float64) float64 {
	if g.Grads != nil {
		g.Grad(loss)[0] = T(share)
		g.Backward()
	}
	return share * float64(g.Value(loss)[0])
}

// Draw records a reparameterised sample.
func (g *Recorder[T]) Draw(mean, sd autodiff.Var, r *rand.Rand) autodiff.Var {
	noise, values := g.Const(g.Shape(mean))
	for i := range values {
		values[i] = T(r.NormFloat64())
	}
	return g.AddMul(mean, sd, noise)
}

// Pick records the codes of the given environments, one in each lane.
func (g *Recorder[T]) Pick(all []T, codeSize int, envs []int) autodiff.Var {
	v, values := g.Input(codeSize, len(envs))
	for lane, env := range envs {
		for k := range codeSize {
			values[k*len(envs)+lane] = all[env*codeSize+k]
		}
	}
	return v
}

// AddCodeGrads adds the gradient of what pick recorded to that of all codes.
func (g *Recorder[T]) AddCodeGrads(all []T, envs []int, v autodiff.Var) {
	codeSize, _ := g.Shape(v)
	for i, grad := range g.Grad(v) {
		all[envs[i%len(envs)]*codeSize+i/len(envs)] += grad
	}
}
