package autodiff

import "condp/internal/kernels"

// Combine returns the sum of weights[i]·xs[i].
func (t *Tape[T]) Combine(weights []T, xs ...Var) Var {
	v, _ := t.pushSum(combine[T]{}, weights, xs, None)
	return v
}

// pushSum records a node whose value is, for now, the sum of weights[i]·xs[i].
func (t *Tape[T]) pushSum(op operation[T], weights []T, xs []Var, other Var) (Var, *node[T]) {
	rows, cols := t.Shape(xs[0])
	v, n := t.push(op, rows, cols, other, None, None)
	t.keepList(n, xs)
	n.saved = t.values.take(len(xs))
	for i, x := range xs {
		t.require(x, rows, cols)
		n.saved[i] = weights[i]
		if i == 0 {
			kernels.Scale(n.value, weights[i], t.Value(x))
		} else {
			kernels.AddScaled(n.value, weights[i], t.Value(x))
		}
	}
	return v, n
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
	xs := t.list(n)
	for i, x := range xs {
		if i == len(xs)-1 && n.saved[i] == 1 {
			t.handOn(x, n)
		} else {
			t.sendScaled(x, n.saved[i], n.grad)
		}
	}
}

func (combine[T]) forward(t *Tape[T], n *node[T]) []T {
	var sum []T
	for i, x := range t.list(n) {
		sum = t.addScaled(sum, n.saved[i], t.tangentOf(x))
	}
	return sum
}
