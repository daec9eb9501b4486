package autodiff

// A Segment is a numbered part of a computation that can be recorded again,
// such as a few steps of a solver.
type Segment[T Float] interface {
	// Apply records part number i on t and returns a value of x's shape. It may
	// use any value recorded before x's successor, and must give the same result
	// for as long as the tape holds it.
	Apply(t *Tape[T], i int, x Var) Var
}

// Recompute returns s.Apply(t, i, x) but keeps only the result, and applies s
// again for each derivative: it trades time for memory.
func (t *Tape[T]) Recompute(s Segment[T], i int, x Var) Var {
	rows, cols := t.Shape(x)
	v, n := t.push(recompute[T]{}, rows, cols, x, None, None)
	n.plan, n.offset = s, i
	mark := t.Mark()
	y := s.Apply(t, i, x)
	copy(t.Value(v), t.Value(y))
	t.at(v).tracked = t.tracks(y)
	t.Rewind(mark)
	return v
}

type recompute[T Float] struct{}

func (recompute[T]) backward(t *Tape[T], n *node[T]) {
	mark, grad := t.Mark(), n.grad
	t.sendScaled(n.plan.(Segment[T]).Apply(t, n.offset, n.a), 1, grad)
	t.backward(mark.nodes)
	t.Rewind(mark)
}

func (recompute[T]) forward(t *Tape[T], n *node[T]) []T {
	mark := t.Mark()
	y := n.plan.(Segment[T]).Apply(t, n.offset, n.a)
	t.Forward(mark)
	tangent := t.addScaled(nil, 1, t.tangentOf(y))
	t.Rewind(mark)
	return tangent
}
