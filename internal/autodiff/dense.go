package autodiff

import (
	"slices"

	"condp/internal/kernels"
)

// An Activation is the function that ends a dense layer.
type Activation uint8

// The activations.
const (
	Linear Activation = iota
	SiLU
	Tanh
)

// Dense returns act(w·x + bias), where bias is a column or None.
func (t *Tape[T]) Dense(w, bias, x Var, act Activation) Var {
	rows, depth := t.Shape(w)
	cols := t.at(x).cols
	t.require(x, depth, cols)
	v, n := t.push(dense[T]{}, rows, cols, w, bias, x)
	var start []T
	if bias != None {
		t.require(bias, rows, 1)
		start = t.Value(bias)
	}
	kernels.AffineFetching(n.value, t.Value(w), t.Value(x), start, rows, depth, cols, kernels.Set, t.ahead(n, true))
	if act != Linear {
		n.saved = t.values.take(len(n.value))
		if act == SiLU {
			kernels.SiLU(n.value, n.saved, n.value)
		} else {
			kernels.Tanh(n.value, n.saved, n.value)
		}
	}
	return v
}

// LaneParam is like Param for a weight or bias of Dense, but Backward keeps each lane's gradient
// apart, and finds it only for some elements. For each of those that are wanted, it adds that of
// the element in row A and column B to row Dst of lanes. The caller keeps wanted unchanged.
func (t *Tape[T]) LaneParam(value, lanes []T, rows, cols int, wanted []kernels.Term) Var {
	v := t.Param(value, nil, rows, cols)
	if len(wanted) > 0 {
		n := t.at(v)
		n.saved, n.wanted, n.tracked = lanes, wanted, true
	}
	return v
}

type dense[T Float] struct{}

// thinSide is the longest side of a weight whose gradient is cheaper by inner
// products than by a matrix product, which would leave most of a vector empty.
const thinSide = 3

func (dense[T]) backward(t *Tape[T], n *node[T]) {
	w, x, grad := t.at(n.a), t.at(n.c), n.grad
	ahead := t.ahead(n, false)
	t.backThroughActivation(n)
	if x.tracked {
		x.grad = t.addMatMul(x.grad, x, w.value, grad, n.rows, kernels.TransposeA, ahead)
	}
	switch {
	case w.perLane():
		kernels.AddProducts(w.saved, grad, x.value, w.wanted, n.cols)
	case !w.tracked:
	case min(w.rows, w.cols) <= thinSide:
		kernels.AddDots(t.Grad(n.a), grad, x.value, w.rows, w.cols, n.cols)
	default:
		if t.flippedOf != n.c {
			t.flipped, t.flippedOf = slices.Grow(t.flipped[:0], len(x.value))[:len(x.value)], n.c
			kernels.Flip(t.flipped, x.value, x.rows, x.cols)
		}
		w.grad = t.addMatMul(w.grad, w, grad, t.flipped, n.cols, kernels.Set, ahead)
	}
}

// backThroughActivation makes n's gradient that of w·x + bias, and sends it to the bias.
func (t *Tape[T]) backThroughActivation(n *node[T]) {
	summed := t.tracks(n.b) && !t.at(n.b).perLane()
	switch {
	case summed && n.saved != nil:
		kernels.MulAndSumRows(t.Grad(n.b), n.grad, n.saved, n.cols)
	case summed:
		kernels.AddRowSums(t.Grad(n.b), n.grad, n.cols)
	case n.saved != nil:
		kernels.Mul(n.grad, n.grad, n.saved)
	}
	if !summed && t.tracks(n.b) {
		ones := t.spare.get(n.cols)
		kernels.FillRows(ones, []T{1}, n.cols)
		kernels.AddProducts(t.at(n.b).saved, n.grad, ones, t.at(n.b).wanted, n.cols)
		t.spare.put(ones)
	}
}

func (n *node[T]) perLane() bool { return n.op == nil && n.saved != nil }

func (dense[T]) forward(t *Tape[T], n *node[T]) []T {
	w, x := t.at(n.a), t.at(n.c)
	var sum []T
	if bias := t.tangentOf(n.b); bias != nil {
		sum = t.spare.get(len(n.value))
		kernels.FillRows(sum, bias, n.cols)
	}
	if w.tangent != nil {
		sum = t.addMatMul(sum, n, w.tangent, x.value, x.rows, kernels.Set, nil)
	}
	if x.tangent != nil {
		sum = t.addMatMul(sum, n, w.value, x.tangent, x.rows, kernels.Set, nil)
	}
	if sum != nil && n.saved != nil {
		kernels.Mul(sum, sum, n.saved)
	}
	return sum
}
