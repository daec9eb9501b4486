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
	if isZero(moved) {
		t.spare.put(moved)
		return nil
	}
	return moved
}

// rowsAtOnce is how many rows share each look at the index, and keep their sums in flight together.
const rowsAtOnce = 4

func addGathered[T Float](dst, src []T, index []int, rows int) {
	if rows == 0 {
		return
	}
	n, cols, i := len(index), len(src)/rows, 0
	for ; i+rowsAtOnce <= rows; i += rowsAtOnce {
		to0, to1, to2, to3 := dst[i*n:][:n], dst[(i+1)*n:][:n], dst[(i+2)*n:][:n], dst[(i+3)*n:][:n]
		from0, from1, from2, from3 := src[i*cols:][:cols], src[(i+1)*cols:][:cols], src[(i+2)*cols:][:cols], src[(i+3)*cols:][:cols]
		for j, lane := range index {
			to0[j] += from0[lane]
			to1[j] += from1[lane]
			to2[j] += from2[lane]
			to3[j] += from3[lane]
		}
	}
	for ; i < rows; i++ {
		to, from := dst[i*n:][:n], src[i*cols:][:cols]
		for j, lane := range index {
			to[j] += from[lane]
		}
	}
}

func addScattered[T Float](dst, src []T, index []int, rows int) {
	if rows == 0 {
		return
	}
	n, cols, i := len(index), len(dst)/rows, 0
	for ; i+rowsAtOnce <= rows; i += rowsAtOnce {
		to0, to1, to2, to3 := dst[i*cols:][:cols], dst[(i+1)*cols:][:cols], dst[(i+2)*cols:][:cols], dst[(i+3)*cols:][:cols]
		from0, from1, from2, from3 := src[i*n:][:n], src[(i+1)*n:][:n], src[(i+2)*n:][:n], src[(i+3)*n:][:n]
		for j, lane := range index {
			to0[lane] += from0[j]
			to1[lane] += from1[j]
			to2[lane] += from2[j]
			to3[lane] += from3[j]
		}
	}
	for ; i < rows; i++ {
		to, from := dst[i*cols:][:cols], src[i*n:][:n]
		for j, lane := range index {
			to[lane] += from[j]
		}
	}
}
