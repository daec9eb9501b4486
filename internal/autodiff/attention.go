package autodiff

import (
	"math"
	"slices"

	"condp/internal/kernels"
)

// Attend lets each lane attend to the other lanes of its sequence. Sequence s
// is the lanes from starts[s] up to starts[s+1]. Lane m of the result is the
// mean of memory's lanes j ≠ m, weighted by the softmax of query[m]·memory[j];
// a lane that is alone gives zero. The caller keeps starts unchanged.
func (t *Tape[T]) Attend(query, memory Var, starts []int) Var {
	rows, cols := t.Shape(query)
	t.require(memory, rows, cols)
	v, n := t.push(attention[T]{}, rows, cols, query, memory, None)
	size := 0
	for s := range starts[1:] {
		size += (starts[s+1] - starts[s]) * (starts[s+1] - starts[s])
	}
	n.index, n.saved = starts, t.values.take(size)
	clear(n.value)
	for s := (sequence[T]{n: n}); s.next(); {
		kernels.MatMul(s.weights, s.of(t.Value(query)), s.of(t.Value(memory)), kernels.TransposeA)
		softmaxOfOthers(s.weights.Data[:s.length*s.length], s.length)
		s.addAverage(t, n.value, t.Value(memory), s.weights)
	}
	return v
}

// softmaxOfOthers takes that of each row of an n × n matrix, without its diagonal.
func softmaxOfOthers[T Float](scores []T, n int) {
	for m := range n {
		row, top := scores[m*n:][:n], T(math.Inf(-1))
		row[m] = top
		for _, v := range row {
			if v > top { // a NaN spoils the sum instead
				top = v
			}
		}
		for j := range row {
			row[j] -= top
		}
	}
	kernels.Exp(scores, scores)
	for row := range slices.Chunk(scores, n) {
		var sum T
		for _, e := range row {
			sum += e
		}
		share := 1 / sum
		for j := range row {
			row[j] *= share
		}
	}
}

// A sequence walks over an attention node's sequences of two or more lanes.
type sequence[T Float] struct {
	n             *node[T]
	number, used  int
	start, length int
	weights       kernels.Matrix[T] // a row per attending lane
}

func (s *sequence[T]) next() bool {
	for s.number+1 < len(s.n.index) {
		s.start, s.length = s.n.index[s.number], s.n.index[s.number+1]-s.n.index[s.number]
		s.weights = kernels.Dense(s.n.saved[s.used:], s.length, s.length)
		s.number, s.used = s.number+1, s.used+s.length*s.length
		if s.length > 1 {
			return true
		}
	}
	return false
}

// of views the sequence's lanes in data, which has the node's shape.
func (s *sequence[T]) of(data []T) kernels.Matrix[T] {
	return s.n.matrix(data).Block(0, s.start, s.n.rows, s.length)
}

func (s *sequence[T]) square(t *Tape[T]) kernels.Matrix[T] {
	return kernels.Dense(t.spare.zeros(s.length*s.length), s.length, s.length)
}

// addAverage adds x·weightsᵀ to dst.
func (s *sequence[T]) addAverage(t *Tape[T], dst, x []T, weights kernels.Matrix[T]) {
	flipped := t.spare.get(s.length * s.length)
	kernels.Flip(flipped, weights.Data, s.length, s.length)
	kernels.MatMul(s.of(dst), s.of(x), kernels.Dense(flipped, s.length, s.length), kernels.Accumulate)
	t.spare.put(flipped)
}

// throughSoftmax multiplies each row of d by the softmax's Jacobian, which is
// symmetric and so serves both modes.
func (s *sequence[T]) throughSoftmax(d kernels.Matrix[T]) {
	for m := range s.length {
		row, weights := d.Row(m), s.weights.Row(m)
		mean := kernels.Dot(row, weights)
		for j := range row {
			row[j] = weights[j] * (row[j] - mean)
		}
	}
}

type attention[T Float] struct{}

func (attention[T]) backward(t *Tape[T], n *node[T]) {
	query, memory := t.Value(n.a), t.Value(n.b)
	for s := (sequence[T]{n: n}); s.next(); {
		scores := s.square(t)
		kernels.MatMul(scores, s.of(n.grad), s.of(memory), kernels.TransposeA)
		s.throughSoftmax(scores)
		if t.tracks(n.a) {
			s.addAverage(t, t.Grad(n.a), memory, scores)
		}
		if t.tracks(n.b) {
			kernels.MatMul(s.of(t.Grad(n.b)), s.of(n.grad), s.weights, kernels.Accumulate)
			kernels.MatMul(s.of(t.Grad(n.b)), s.of(query), scores, kernels.Accumulate)
		}
		t.spare.put(scores.Data)
	}
}

func (attention[T]) forward(t *Tape[T], n *node[T]) []T {
	if t.tangentOf(n.a) == nil && t.tangentOf(n.b) == nil {
		return nil
	}
	const mode = kernels.TransposeA | kernels.Accumulate
	query, memory, sum := t.Value(n.a), t.Value(n.b), t.spare.zeros(len(n.value))
	for s := (sequence[T]{n: n}); s.next(); {
		scores := s.square(t)
		if d := t.tangentOf(n.a); d != nil {
			kernels.MatMul(scores, s.of(d), s.of(memory), mode)
		}
		if d := t.tangentOf(n.b); d != nil {
			kernels.MatMul(scores, s.of(query), s.of(d), mode)
			s.addAverage(t, sum, d, s.weights)
		}
		s.throughSoftmax(scores)
		s.addAverage(t, sum, memory, scores)
		t.spare.put(scores.Data)
	}
	return sum
}
