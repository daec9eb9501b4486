package autodiff

import "condp/numerics/kernels"

// Combine returns the sum of weights[i]·xs[i].
func (t *Tape[T]) Combine(weights []T, xs ...Var) Var {
	rows, cols := t.Shape(xs[0])
	v, n := t.push(combine[T]{}, rows, cols, None, None, None)
	t.keepList(n, xs)
	n.saved = t.values.take(len(xs))
	copy(n.saved, weights[:len(xs)])
	kernels.Scale(n.value, weights[0], t.Value(xs[0]))
	for i, x := range xs[1:] {
		t.require(x, rows, cols)
		kernels.AddScaled(n.value, weights[i+1], t.Value(x))
	}
	return v
}

// Add returns a + b.
func (t *Tape[T]) Add(a, b Var) Var { return t.Combine([]T{1, 1}, a, b) }

// Sub returns a − b.
func (t *Tape[T]) Sub(a, b Var) Var { return t.Combine([]T{1, -1}, a, b) }

// Scale returns alpha·x.
func (t *Tape[T]) Scale(alpha T, x Var) Var { return t.Combine([]T{alpha}, x) }

// Shift returns x + offset.
func (t *Tape[T]) Shift(x Var, offset T) Var {
	v := t.Scale(1, x)
	value := t.Value(v)
	for i := range value {
		value[i] += offset
	}
	return v
}

// Reshape returns x's elements, in order, as a rows × cols matrix.
func (t *Tape[T]) Reshape(x Var, rows, cols int) Var {
	v := t.Scale(1, x)
	t.at(v).rows, t.at(v).cols = rows, len(t.Value(x))/rows
	t.require(v, rows, cols)
	return v
}

type combine[T Float] struct{}

func (combine[T]) backward(t *Tape[T], n *node[T]) {
	for i, x := range n.list {
		t.sendScaled(x, n.saved[i], n.grad)
	}
}

func (combine[T]) forward(t *Tape[T], n *node[T]) []T {
	var sum []T
	for i, x := range n.list {
		sum = t.addScaled(sum, n.saved[i], t.tangentOf(x))
	}
	return sum
}
