package autodiff

import "condp/internal/kernels"

// Stack returns the rows of all xs, in order.
func (t *Tape[T]) Stack(xs ...Var) Var {
	rows, cols := 0, t.at(xs[0]).cols
	for _, x := range xs {
		t.require(x, t.at(x).rows, cols)
		rows += t.at(x).rows
	}
	v, n := t.push(stack[T]{}, rows, cols, None, None, None)
	t.keepList(n, xs)
	rest := n.value
	for _, x := range xs {
		rest = rest[copy(rest, t.Value(x)):]
	}
	return v
}

type stack[T Float] struct{}

func (stack[T]) backward(t *Tape[T], n *node[T]) {
	rest := n.grad
	for _, x := range t.list(n) {
		size := len(t.Value(x))
		t.sendScaled(x, 1, rest[:size])
		rest = rest[size:]
	}
}

func (stack[T]) forward(t *Tape[T], n *node[T]) []T {
	var all []T
	at := 0
	for _, x := range t.list(n) {
		end := at + len(t.Value(x))
		switch part := t.tangentOf(x); {
		case part != nil:
			if all == nil {
				all = t.spare.get(len(n.value))
				clear(all[:at])
			}
			copy(all[at:], part)
		case all != nil:
			clear(all[at:end])
		}
		at = end
	}
	return all
}

// Rows returns count rows of x, starting at row from.
func (t *Tape[T]) Rows(x Var, from, count int) Var {
	cols := t.at(x).cols
	v, n := t.push(rowRange[T]{}, 0, cols, x, None, None)
	n.rows, n.offset, n.value = count, from*cols, t.Value(x)[from*cols:(from+count)*cols]
	return v
}

type rowRange[T Float] struct{}

func (rowRange[T]) backward(t *Tape[T], n *node[T]) {
	kernels.AddScaled(t.Grad(n.a)[n.offset:][:len(n.grad)], 1, n.grad)
}

func (rowRange[T]) forward(t *Tape[T], n *node[T]) []T {
	whole := t.tangentOf(n.a)
	if whole == nil || isZero(whole[n.offset:][:len(n.value)]) {
		return nil
	}
	return t.addScaled(nil, 1, whole[n.offset:][:len(n.value)])
}
