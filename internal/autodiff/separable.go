package autodiff

import "condp/internal/kernels"

// A Separable is a linear map of a grid that acts on each axis in turn, such as
// a Fourier transform or a derivative: X becomes AlongX·X·AlongYᵀ.
type Separable[T Float] struct {
	nx, ny                   int
	alongX, alongY, flippedY []T // nil for the identity
}

// NewSeparable returns the map of an nx × ny grid with the given square,
// row-major matrices. One of them may be nil, for the identity.
func NewSeparable[T Float](nx, ny int, alongX, alongY []T) *Separable[T] {
	if ny == 1 && alongX != nil && (alongY == nil || alongY[0] == 1) { // as a row, a line fills the vector units
		nx, ny, alongX, alongY = 1, nx, nil, alongX
	}
	s := &Separable[T]{nx: nx, ny: ny, alongX: alongX, alongY: alongY}
	if alongY != nil {
		s.flippedY = make([]T, ny*ny)
		kernels.Flip(s.flippedY, alongY, ny, ny)
	}
	return s
}

// depth returns the multiply-adds that s spends on a point.
func (s *Separable[T]) depth() int { return len(s.alongX)/s.nx + len(s.alongY)/s.ny }

// Transform applies s to each row of x, which holds a grid.
func (t *Tape[T]) Transform(s *Separable[T], x Var) Var {
	rows := t.at(x).rows
	t.require(x, rows, s.nx*s.ny)
	v, n := t.push(separable[T]{}, rows, s.nx*s.ny, x, None, None)
	n.plan = s
	s.apply(t, n.value, t.Value(x), s.flippedY, kernels.Set, t.ahead(n, true))
	return v
}

// apply multiplies each grid of src by right, and then by alongX as mode says.
func (s *Separable[T]) apply(t *Tape[T], dst, src, right []T, mode kernels.Mode, ahead *kernels.Stream) {
	if s.alongX == nil {
		kernels.AffineFetching(dst, src, right, nil, len(src)/s.ny, s.ny, s.ny, mode&^kernels.TransposeA, ahead)
		return
	}
	half := t.spare.get(s.nx * s.ny)
	for at := 0; at < len(src); at += len(half) {
		grid := src[at:]
		if right != nil {
			kernels.AffineFetching(half, grid, right, nil, s.nx, s.ny, s.ny, kernels.Set, ahead)
			grid = half
		}
		kernels.AffineFetching(dst[at:], s.alongX, grid, nil, s.nx, s.nx, s.ny, mode, ahead)
	}
	t.spare.put(half)
}

type separable[T Float] struct{}

func (separable[T]) backward(t *Tape[T], n *node[T]) {
	s, x, mode := n.plan.(*Separable[T]), t.at(n.a), kernels.TransposeA|kernels.Accumulate
	if x.grad == nil {
		x.grad, mode = t.spare.get(len(x.value)), kernels.TransposeA
	}
	s.apply(t, x.grad, n.grad, s.alongY, mode, t.ahead(n, false))
}

func (separable[T]) forward(t *Tape[T], n *node[T]) []T {
	if t.tangentOf(n.a) == nil {
		return nil
	}
	s, moved := n.plan.(*Separable[T]), t.spare.get(len(n.value))
	s.apply(t, moved, t.tangentOf(n.a), s.flippedY, kernels.Set, nil)
	return moved
}
