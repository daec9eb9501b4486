package autodiff

import (
	"math"

	"condp/internal/kernels"
)

// Map applies f to every element. f returns its value and its derivative, and is
// called only once for a run of equal elements.
func (t *Tape[T]) Map(x Var, f func(float64) (y, slope float64)) Var {
	v, value, slope := t.pushPointwise(x)
	last, y, s := math.NaN(), 0.0, 0.0
	for i, e := range t.Value(x) {
		if e := float64(e); e != last || e == 0 { // zeros can differ in sign
			last = e
			y, s = f(e)
		}
		value[i], slope[i] = T(y), T(s)
	}
	return v
}

// Exp returns eˣ.
func (t *Tape[T]) Exp(x Var) Var {
	v, value, slope := t.pushPointwise(x)
	kernels.Exp(value, t.Value(x))
	copy(slope, value)
	return v
}

// Log returns the natural logarithm of x, which must be positive.
func (t *Tape[T]) Log(x Var) Var {
	v, value, slope := t.pushPointwise(x)
	kernels.Log(value, slope, t.Value(x))
	return v
}

// Inverse returns 1/x.
func (t *Tape[T]) Inverse(x Var) Var {
	return t.Map(x, func(x float64) (y, slope float64) { return 1 / x, -1 / (x * x) })
}

// Tanh returns tanh(x).
func (t *Tape[T]) Tanh(x Var) Var {
	v, value, slope := t.pushPointwise(x)
	kernels.Tanh(value, slope, t.Value(x))
	return v
}

// Clip holds x within [lo, hi].
func (t *Tape[T]) Clip(x Var, lo, hi T) Var {
	v, value, slope := t.pushPointwise(x)
	kernels.Clip(value, slope, t.Value(x), lo, hi)
	return v
}

// Bound is Clip within ±limit, for a limit that is seldom reached: where none of x does, it records nothing
// and returns x. How a lane's derivatives are rounded then depends on the other lanes.
func (t *Tape[T]) Bound(x Var, limit T) Var {
	mark := t.Mark()
	v := t.Clip(x, -limit, limit)
	slope := t.at(v).saved
	if int(kernels.Dot(slope, slope)) < len(slope) {
		return v
	}
	t.Rewind(mark)
	return x
}

func (t *Tape[T]) pushPointwise(x Var) (v Var, value, slope []T) {
	rows, cols := t.Shape(x)
	v, n := t.push(pointwise[T]{}, rows, cols, x, None, None)
	n.saved = t.values.take(rows * cols)
	return v, n.value, n.saved
}

type pointwise[T Float] struct{}

func (pointwise[T]) backward(t *Tape[T], n *node[T]) { t.sendMul(n.a, n.grad, n.saved) }

func (pointwise[T]) forward(t *Tape[T], n *node[T]) []T {
	return t.addMul(nil, t.tangentOf(n.a), n.saved)
}
