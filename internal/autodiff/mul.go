package autodiff

import "condp/internal/kernels"

// Mul returns a·b, element by element.
func (t *Tape[T]) Mul(a, b Var) Var { return t.AddMul(None, a, b) }

// AddMul returns base + a·b, element by element. base may be None.
func (t *Tape[T]) AddMul(base, a, b Var) Var {
	rows, cols := t.Shape(a)
	t.require(b, rows, cols)
	v, n := t.push(mul[T]{}, rows, cols, a, b, base)
	if base == None {
		kernels.Mul(n.value, t.Value(a), t.Value(b))
		return v
	}
	t.require(base, rows, cols)
	kernels.MulAdd(n.value, t.Value(a), t.Value(b), t.Value(base))
	return v
}

type mul[T Float] struct{}

func (mul[T]) backward(t *Tape[T], n *node[T]) {
	t.sendMul(n.a, n.grad, t.Value(n.b))
	t.sendMul(n.b, n.grad, t.Value(n.a))
	t.handOn(n.c, n)
}

func (mul[T]) forward(t *Tape[T], n *node[T]) []T {
	sum := t.addMul(nil, t.tangentOf(n.a), t.Value(n.b))
	sum = t.addMul(sum, t.tangentOf(n.b), t.Value(n.a))
	return t.addScaled(sum, 1, t.tangentOf(n.c))
}
