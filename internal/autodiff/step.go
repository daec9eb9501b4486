package autodiff

import "condp/internal/kernels"

// Step returns z + sizes·Σ weights[i]·rates[i], which is a stage or a step of a
// Runge–Kutta method. sizes has z's shape, and counts as a constant.
func (t *Tape[T]) Step(z, sizes Var, weights []T, rates ...Var) Var {
	v, n := t.pushSum(step[T]{}, weights, rates, z)
	t.require(z, n.rows, n.cols)
	t.require(sizes, n.rows, n.cols)
	n.b = sizes
	kernels.MulAdd(n.value, n.value, t.Value(sizes), t.Value(z))
	return v
}

type step[T Float] struct{}

func (step[T]) backward(t *Tape[T], n *node[T]) {
	sized := t.addMul(nil, n.grad, t.Value(n.b))
	t.handOn(n.a, n)
	t.spare.put(n.grad)
	n.grad = sized
	combine[T]{}.backward(t, n)
}

func (step[T]) forward(t *Tape[T], n *node[T]) []T {
	sum := combine[T]{}.forward(t, n)
	kernels.Mul(sum, sum, t.Value(n.b))
	return t.addScaled(sum, 1, t.tangentOf(n.a))
}
