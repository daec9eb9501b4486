package autodiff

import "condp/numerics/kernels"

// A Separable is a linear map of a grid that acts on each axis in turn, such as
// a Fourier transform or a derivative: X becomes AlongX·X·AlongYᵀ.
type Separable[T Float] struct {
	nx, ny         int
	alongX, alongY kernels.Matrix[T] // empty for the identity
	flippedY       kernels.Matrix[T]
}

// NewSeparable returns the map of an nx × ny grid with the given square,
// row-major matrices. One of them may be nil, for the identity.
func NewSeparable[T Float](nx, ny int, alongX, alongY []T) *Separable[T] {
	s := &Separable[T]{nx: nx, ny: ny}
	if alongX != nil {
		s.alongX = kernels.Dense(alongX, nx, nx)
	}
	if alongY != nil {
		s.alongY, s.flippedY = kernels.Dense(alongY, ny, ny), kernels.Dense(make([]T, ny*ny), ny, ny)
		kernels.Transpose(s.flippedY, s.alongY)
	}
	return s
}

// Transform applies s to each row of x, which holds a grid.
func (t *Tape[T]) Transform(s *Separable[T], x Var) Var {
	rows := t.at(x).rows
	t.require(x, rows, s.nx*s.ny)
	v, n := t.push(separable[T]{}, rows, s.nx*s.ny, x, None, None)
	n.plan = s
	s.apply(t, n.value, t.Value(x), s.flippedY, kernels.Set)
	return v
}

// apply multiplies each grid of src by right, and then by alongX as mode says.
func (s *Separable[T]) apply(t *Tape[T], dst, src []T, right kernels.Matrix[T], mode kernels.Mode) {
	lines := len(src) / s.ny
	if s.alongX.Rows == 0 {
		kernels.MatMul(kernels.Dense(dst, lines, s.ny), kernels.Dense(src, lines, s.ny), right, mode&^kernels.TransposeA)
		return
	}
	var half []T
	if right.Rows > 0 {
		half = t.spare.get(len(src))
		kernels.MatMul(kernels.Dense(half, lines, s.ny), kernels.Dense(src, lines, s.ny), right, kernels.Set)
		src = half
	}
	for at := 0; at < len(src); at += s.nx * s.ny {
		kernels.MatMul(kernels.Dense(dst[at:], s.nx, s.ny), s.alongX, kernels.Dense(src[at:], s.nx, s.ny), mode)
	}
	t.spare.put(half)
}

type separable[T Float] struct{}

func (separable[T]) backward(t *Tape[T], n *node[T]) {
	s := n.plan.(*Separable[T])
	s.apply(t, t.Grad(n.a), n.grad, s.alongY, kernels.TransposeA|kernels.Accumulate)
}

func (separable[T]) forward(t *Tape[T], n *node[T]) []T {
	if t.tangentOf(n.a) == nil {
		return nil
	}
	s, moved := n.plan.(*Separable[T]), t.spare.get(len(n.value))
	s.apply(t, moved, t.tangentOf(n.a), s.flippedY, kernels.Set)
	return moved
}
