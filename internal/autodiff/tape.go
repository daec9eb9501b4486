// Package autodiff differentiates programs of coarse matrix operations, in
// reverse and in forward mode.
//
// A value is a row-major matrix with a row per feature and a column per member
// of the batch (a lane). Operations compute at once and record themselves on a
// Tape, whose memory is reused: once warm, a tape allocates nothing. A mismatch
// of shapes is a bug in the caller, and panics.
package autodiff

import (
	"fmt"
	"slices"

	"condp/internal/kernels"
)

// Float is an element type that a tape serves.
type Float = kernels.Float

// A Var is a value on a tape. The zero Var is None.
type Var int32

// None stands for an absent argument, such as a layer's bias.
const None Var = 0

// A Tape records a computation. The zero value is ready to use.
type Tape[T Float] struct {
	nodes  []node[T] // Var v is nodes[v-1]
	lists  []Var     // arguments of operations that take any number
	rows   [][]T     // scratch
	values arena[T]
	spare  pool[T]        // gradients and tangents, recycled while still in cache
	stream kernels.Stream // of the values
	// The layers that read one value mostly follow each other, and share its transpose.
	flipped   []T //nolint:unused // dense uses it, which the linter misses in generic code
	flippedOf Var
}

// A node's slot is used again without being cleared, so only an operation that
// sets a field of the second group may read it.
type node[T Float] struct {
	op            operation[T] // nil for a leaf
	grad, tangent []T          // nil means zero
	value         []T
	saved         []T // what the forward pass keeps for the derivatives
	rows, cols    int
	a, b, c       Var
	tracked       bool
	external      bool // grad belongs to the caller

	first, last int32 // of its arguments in the tape's lists
	offset      int
	plan        any            // a pointer to the operation's constants
	index       []int          // positions, owned by the caller
	wanted      []kernels.Term // of a LaneParam, and likewise
}

// An operation carries derivatives across one node. Each is a stateless type
// in a file of its own, beside the method that computes its value.
type operation[T Float] interface {
	// backward adds to the gradients of n's arguments. It may overwrite n.grad.
	backward(t *Tape[T], n *node[T])
	// forward returns n's tangent from its arguments' tangents, or nil for zero.
	forward(t *Tape[T], n *node[T]) []T
}

// A Mark is a position on a tape.
type Mark struct {
	nodes, lists int
	values       position
}

// Mark returns the tape's current end.
func (t *Tape[T]) Mark() Mark { return Mark{len(t.nodes), len(t.lists), t.values.position} }

// Rewind forgets all that was recorded after m.
func (t *Tape[T]) Rewind(m Mark) {
	t.clearDerivatives(m.nodes)
	t.nodes, t.lists = t.nodes[:m.nodes], t.lists[:m.lists]
	t.values.rewind(m.values)
}

// Reset empties the tape and keeps its memory.
func (t *Tape[T]) Reset() { t.Rewind(Mark{}) }

// Value returns v's elements, which live until the tape rewinds past v.
func (t *Tape[T]) Value(v Var) []T { return t.at(v).value }

// Shape returns v's rows and columns.
func (t *Tape[T]) Shape(v Var) (rows, cols int) { return t.at(v).rows, t.at(v).cols }

// Const returns a zeroed constant, and its elements to fill.
func (t *Tape[T]) Const(rows, cols int) (Var, []T) {
	v, n := t.push(nil, rows, cols, None, None, None)
	clear(n.value)
	return v, n.value
}

// Input is like Const, but Backward finds its gradient.
func (t *Tape[T]) Input(rows, cols int) (Var, []T) {
	v, value := t.Const(rows, cols)
	t.at(v).tracked = true
	return v, value
}

// Param returns a leaf over the caller's memory. Backward adds its gradient to
// grad; with a nil grad, the leaf is a constant.
func (t *Tape[T]) Param(value, grad []T, rows, cols int) Var {
	v, n := t.push(nil, 0, cols, None, None, None)
	n.rows, n.value, n.grad, n.tracked, n.external = rows, value[:rows*cols], grad, grad != nil, grad != nil
	return v
}

// at returns v's node. The pointer is valid until the next push.
func (t *Tape[T]) at(v Var) *node[T] { return &t.nodes[v-1] }

func (t *Tape[T]) tracks(v Var) bool { return v != None && t.at(v).tracked }

// push records a node whose value is yet to be written.
func (t *Tape[T]) push(op operation[T], rows, cols int, a, b, c Var) (Var, *node[T]) {
	count, tracked := len(t.nodes), t.tracks(a) || t.tracks(b) || t.tracks(c)
	if count == cap(t.nodes) {
		t.nodes = slices.Grow(t.nodes, 1)
	}
	t.nodes = t.nodes[:count+1]
	n := &t.nodes[count]
	n.op, n.grad, n.saved, n.value = op, nil, nil, t.values.take(rows*cols) // Rewind has taken any tangent
	n.rows, n.cols, n.a, n.b, n.c, n.tracked, n.external = rows, cols, a, b, c, tracked, false
	return Var(count + 1), n
}

// ahead returns the stream of the values that come after n's, or before them. It is nil if they are all in cache.
func (t *Tape[T]) ahead(n *node[T], forwards bool) *kernels.Stream {
	if !t.values.long() {
		return nil
	}
	kernels.Follow(&t.stream, n.value, forwards)
	return &t.stream
}

// keepList makes args the arguments of n.
func (t *Tape[T]) keepList(n *node[T], args []Var) {
	n.first = int32(len(t.lists))
	for _, v := range args {
		t.lists, n.tracked = append(t.lists, v), n.tracked || t.tracks(v)
	}
	n.last = int32(len(t.lists))
}

// list returns what keepList was given for n.
func (t *Tape[T]) list(n *node[T]) []Var { return t.lists[n.first:n.last] }

// require panics unless v has the given shape.
func (t *Tape[T]) require(v Var, rows, cols int) {
	if n := &t.nodes[v-1]; n.rows != rows || n.cols != cols {
		panic(misshapen{n.rows, n.cols, rows, cols})
	}
}

// misshapen puts off its message, which leaves require small enough to inline.
type misshapen [4]int

func (m misshapen) Error() string {
	return fmt.Sprintf("autodiff: a %d×%d value where %d×%d is needed", m[0], m[1], m[2], m[3])
}

// matrix views data, which is n's value or one of its derivatives.
func (n *node[T]) matrix(data []T) kernels.Matrix[T] { return kernels.Dense(data, n.rows, n.cols) }
