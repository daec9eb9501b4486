package autodiff

import "condp/numerics/kernels"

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
	kernels.Affine(n.value, t.Value(w), t.Value(x), start, rows, depth, cols, kernels.Set)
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

// LaneParam is like Param for a weight or bias of Dense, but Backward keeps
// each lane's gradient apart: it adds that of element i to row i of lanes. A
// shorter lanes takes the gradients of the leading rows of the weight only.
func (t *Tape[T]) LaneParam(value, lanes []T, rows, cols int) Var {
	v := t.Param(value, nil, rows, cols)
	t.at(v).saved, t.at(v).tracked = lanes, true
	return v
}

type dense[T Float] struct{}

func (dense[T]) backward(t *Tape[T], n *node[T]) {
	w, x, grad := t.at(n.a), t.at(n.c), n.grad
	if n.saved != nil {
		kernels.Mul(grad, grad, n.saved)
	}
	if x.tracked {
		x.grad = t.addMatMul(x.grad, x, w.value, grad, n.rows, kernels.TransposeA)
	}
	switch {
	case w.perLane():
		kernels.AddOuter(w.saved, grad[:len(w.saved)/w.cols], x.value, n.cols)
	case w.tracked:
		flipped := t.spare.get(len(x.value))
		kernels.Flip(flipped, x.value, x.rows, x.cols)
		w.grad = t.addMatMul(w.grad, w, grad, flipped, n.cols, kernels.Set)
		t.spare.put(flipped)
	}
	if t.tracks(n.b) {
		if bias := t.at(n.b); bias.perLane() {
			kernels.AddScaled(bias.saved, 1, grad)
		} else {
			kernels.AddRowSums(t.Grad(n.b), grad, n.cols)
		}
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
		sum = t.addMatMul(sum, n, w.tangent, x.value, x.rows, kernels.Set)
	}
	if x.tangent != nil {
		sum = t.addMatMul(sum, n, w.value, x.tangent, x.rows, kernels.Set)
	}
	if sum != nil && n.saved != nil {
		kernels.Mul(sum, sum, n.saved)
	}
	return sum
}
