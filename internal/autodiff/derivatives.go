package autodiff

import (
	"slices"

	"condp/internal/kernels"
)

// Grad returns v's gradient. Write to it before Backward to seed an output;
// read it after Backward for an Input.
func (t *Tape[T]) Grad(v Var) []T {
	n := t.at(v)
	if n.grad == nil {
		n.grad = t.spare.zeros(len(n.value))
	}
	return n.grad
}

// Backward carries the seeded gradients back to the leaves, where they add up.
// It can run again with new seeds. As lanes are independent, seeding one row of
// an output gives that row of every lane's Jacobian in one pass.
func (t *Tape[T]) Backward() { t.backward(0) }

func (t *Tape[T]) backward(from int) {
	for i := len(t.nodes) - 1; i >= from; i-- {
		n := &t.nodes[i]
		if n.grad == nil || n.op == nil {
			continue
		}
		if n.tracked {
			n.op.backward(t, n)
			n = &t.nodes[i]
		}
		t.spare.put(n.grad)
		n.grad = nil
	}
	t.flippedOf = None
}

// Tangent returns v's tangent. Write to it before Forward to seed any leaf;
// read it after Forward for an output.
func (t *Tape[T]) Tangent(v Var) []T {
	n := t.at(v)
	if n.tangent == nil {
		n.tangent = t.spare.zeros(len(n.value))
	}
	return n.tangent
}

// Forward carries the seeded tangents to every value recorded after from, and
// gives one column of a Jacobian. Values before from count as leaves.
func (t *Tape[T]) Forward(from Mark) {
	for i := from.nodes; i < len(t.nodes); i++ {
		if n := &t.nodes[i]; n.op != nil {
			tangent := n.op.forward(t, n)
			t.spare.put(t.nodes[i].tangent)
			t.nodes[i].tangent = tangent
		}
	}
}

// ClearDerivatives zeroes all tangents, and all gradients that the tape owns.
func (t *Tape[T]) ClearDerivatives() { t.clearDerivatives(0) }

func (t *Tape[T]) clearDerivatives(from int) {
	for i := from; i < len(t.nodes) && t.spare.lent > 0; i++ {
		n := &t.nodes[i]
		if n.tangent != nil {
			t.spare.put(n.tangent)
			n.tangent = nil
		}
		if n.grad != nil && !n.external {
			t.spare.put(n.grad)
			n.grad = nil
		}
	}
}

// tangentOf returns v's tangent, or nil for zero.
func (t *Tape[T]) tangentOf(v Var) []T {
	if v == None {
		return nil
	}
	return t.at(v).tangent
}

// isZero lets an operation that picks elements drop a tangent that misses them
// all. The tangent of one weight then skips whatever the others feed.
func isZero[T Float](tangent []T) bool {
	return !slices.ContainsFunc(tangent, func(v T) bool { return v != 0 })
}

// The helpers below add to a derivative in which nil means zero, and save the
// pass that would clear it.

func (t *Tape[T]) addScaled(sum []T, alpha T, x []T) []T {
	switch {
	case x == nil:
	case sum == nil:
		sum = t.spare.get(len(x))
		kernels.Scale(sum, alpha, x)
	default:
		kernels.AddScaled(sum, alpha, x)
	}
	return sum
}

func (t *Tape[T]) addMul(sum, x, factor []T) []T {
	switch {
	case x == nil:
	case sum == nil:
		sum = t.spare.get(len(x))
		kernels.Mul(sum, x, factor)
	default:
		kernels.AddMul(sum, x, factor)
	}
	return sum
}

// addMatMul adds a·b, of the given depth, to sum, which has the shape of n.
func (t *Tape[T]) addMatMul(sum []T, n *node[T], a, b []T, depth int, mode kernels.Mode, ahead *kernels.Stream) []T {
	if sum == nil {
		sum = t.spare.get(len(n.value))
	} else {
		mode |= kernels.Accumulate
	}
	kernels.AffineFetching(sum, a, b, nil, n.rows, depth, n.cols, mode, ahead)
	return sum
}

// sendScaled adds alpha·grad to v's gradient, if v is tracked.
func (t *Tape[T]) sendScaled(v Var, alpha T, grad []T) {
	if t.tracks(v) {
		t.at(v).grad = t.addScaled(t.at(v).grad, alpha, grad)
	}
}

// handOn adds n's gradient to v's, if v is tracked. It must be the last use of
// that gradient, as v may take over its memory.
func (t *Tape[T]) handOn(v Var, n *node[T]) {
	if !t.tracks(v) {
		return
	}
	if to := t.at(v); to.grad == nil {
		to.grad, n.grad = n.grad, nil
	} else {
		kernels.AddScaled(to.grad[:len(n.grad)], 1, n.grad)
	}
}

// sendMul adds grad·factor to v's gradient, if v is tracked.
func (t *Tape[T]) sendMul(v Var, grad, factor []T) {
	if t.tracks(v) {
		t.at(v).grad = t.addMul(t.at(v).grad, grad, factor)
	}
}
