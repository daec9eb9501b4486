package autodiff

// Gather returns a value whose lane j is lane index[j] of x. The caller keeps
// index unchanged while the tape holds the result.
func (t *Tape[T]) Gather(x Var, index []int) Var {
	v, n := t.push(gather[T]{}, t.at(x).rows, len(index), x, None, None)
	n.index = index
	clear(n.value)
	addGathered(n.value, t.Value(x), index, n.rows)
	return v
}

// Scatter is Gather's transpose: it returns cols lanes, and adds lane j of x
// to lane index[j].
func (t *Tape[T]) Scatter(x Var, index []int, cols int) Var {
	t.require(x, t.at(x).rows, len(index))
	v, n := t.push(scatter[T]{}, t.at(x).rows, cols, x, None, None)
	n.index = index
	clear(n.value)
	addScattered(n.value, t.Value(x), index, n.rows)
	return v
}

// Spread repeats the column x in each of cols lanes.
func (t *Tape[T]) Spread(x Var, cols int) Var {
	return t.Dense(x, None, t.Filled(1, cols, 1), Linear)
}

// Sum returns the sum of all of x's elements.
func (t *Tape[T]) Sum(x Var) Var {
	size := len(t.Value(x))
	return t.Dense(t.Reshape(x, 1, size), None, t.Filled(size, 1, 1), Linear)
}

// Filled returns a constant whose elements all equal value.
func (t *Tape[T]) Filled(rows, cols int, value T) Var {
	v, n := t.push(nil, rows, cols, None, None, None)
	for i := range n.value {
		n.value[i] = value
	}
	return v
}

type gather[T Float] struct{}

func (gather[T]) backward(t *Tape[T], n *node[T]) { addScattered(t.Grad(n.a), n.grad, n.index, n.rows) }

func (gather[T]) forward(t *Tape[T], n *node[T]) []T { return moveTangent(t, n, addGathered[T]) }

type scatter[T Float] struct{}

func (scatter[T]) backward(t *Tape[T], n *node[T]) { addGathered(t.Grad(n.a), n.grad, n.index, n.rows) }

func (scatter[T]) forward(t *Tape[T], n *node[T]) []T { return moveTangent(t, n, addScattered[T]) }

func moveTangent[T Float](t *Tape[T], n *node[T], add func(dst, src []T, index []int, rows int)) []T {
	if t.tangentOf(n.a) == nil {
		return nil
	}
	moved := t.spare.zeros(len(n.value))
	add(moved, t.tangentOf(n.a), n.index, n.rows)
	return moved
}

func addGathered[T Float](dst, src []T, index []int, rows int) {
	for i := range rows {
		to, from := dst[i*len(index):][:len(index)], src[i*(len(src)/rows):]
		for j, lane := range index {
			to[j] += from[lane]
		}
	}
}

func addScattered[T Float](dst, src []T, index []int, rows int) {
	for i := range rows {
		to, from := dst[i*(len(dst)/rows):], src[i*len(index):][:len(index)]
		for j, lane := range index {
			to[lane] += from[j]
		}
	}
}
