package optim

import (
	"math"
	"slices"

	"condp/internal/kernels"
)

const (
	// maxSide is the longest side of a matrix that gets a basis of its own.
	maxSide = 128
	// refreshEvery is the number of steps between two updates of the bases.
	refreshEvery = 10
	// momentMemory is the share of a side's second moment that survives a step.
	momentMemory = 0.98
	// runLength is how many weights are updated, or passed over, together.
	runLength = 512
)

// A Matrix is the place of one matrix in the flat weights.
type Matrix struct{ Offset, Rows, Cols int }

// SOAP is AdamW in the eigenbases of each matrix's row and column gradient
// moments (Vyas et al. 2024). It undoes the correlation between a layer's
// inputs, which slows AdamW most where monomials stand beside a network. Weights
// outside the matrices get plain AdamW.
type SOAP struct {
	// State is all that changes from step to step, for a checkpoint to hold.
	State []float32

	adam                  AdamW
	matrices              []*rotated
	grad, move, one, zero []float32
	moving                [][2]int // the starts and ends of runs
	scratch               [4][]float32
}

type rotated struct {
	Matrix
	sides [2]side // of the rows and of the columns
}

// A side has a second moment, and a basis with an eigenvector in each row. Both
// are empty where the side keeps the identity.
type side struct{ moment, basis kernels.Matrix[float32] }

// NewSOAP returns the starting state for n weights.
func NewSOAP(n int, matrices []Matrix) *SOAP {
	size, largest := 2+2*n, 0
	length := func(side int) int {
		if side == 1 || side > maxSide {
			return 0
		}
		return side
	}
	for _, m := range matrices {
		rows, cols := length(m.Rows), length(m.Cols)
		size, largest = size+2*(rows*rows+cols*cols), max(largest, m.Rows*m.Cols, rows*rows, cols*cols)
	}
	s := &SOAP{State: make([]float32, size), grad: make([]float32, n), move: make([]float32, n), one: slices.Repeat([]float32{1}, runLength), zero: make([]float32, runLength)}
	s.adam = s.State[:2+2*n]
	rest := s.State[len(s.adam):]
	for _, m := range matrices {
		r := &rotated{Matrix: m}
		for i, n := range []int{length(m.Rows), length(m.Cols)} {
			r.sides[i], rest = side{kernels.Dense(rest[:n*n], n, n), kernels.Dense(rest[n*n:2*n*n], n, n)}, rest[2*n*n:]
			for j := range n {
				r.sides[i].basis.Row(j)[j] = 1
			}
		}
		s.matrices = append(s.matrices, r)
	}
	for i := range s.scratch {
		s.scratch[i] = make([]float32, largest)
	}
	return s
}

// Step is AdamW's. A long run of weights whose rates are zero at the first step stays as it is, with its
// moments. It costs next to nothing, and its gradient does not count in the norm that is clipped.
func (s *SOAP) Step(weights, grad, rates, decays []float32, rate float64) bool {
	if s.moving == nil {
		s.findMoving(rates)
	}
	for _, run := range s.moving {
		copy(s.grad[run[0]:run[1]], grad[run[0]:])
	}
	for _, r := range s.matrices {
		s.turn(r, s.grad, r.sides[0].basis, r.sides[1].basis, false)
	}
	step, ok := s.adam.begin(s.grad, rate)
	if !ok {
		return false
	}
	first, second := s.adam.moments()
	for _, run := range s.moving {
		i, j := run[0], run[1]
		clear(s.move[i:j])
		kernels.AdamW(s.move[i:j], first[i:], second[i:], s.grad[i:], s.one, s.zero, step)
	}
	for _, r := range s.matrices {
		s.turn(r, s.move, r.sides[0].basis, r.sides[1].basis, true)
		s.observe(r, grad)
		if int(s.adam[0])%refreshEvery == 1 {
			s.refresh(r)
		}
	}
	for _, run := range s.moving {
		i, j := run[0], run[1]
		kernels.Mul(s.grad[i:j], decays[i:], weights[i:])
		kernels.AddScaled(s.move[i:j], float32(-rate), s.grad[i:])
		kernels.AddMul(weights[i:j], rates[i:], s.move[i:])
	}
	return true
}

// findMoving lists the runs that hold a rate other than zero, or part of a matrix.
func (s *SOAP) findMoving(rates []float32) {
	for i := 0; i < len(s.move); i += runLength {
		j := min(i+runLength, len(s.move))
		inMatrix := slices.ContainsFunc(s.matrices, func(r *rotated) bool { return r.Offset < j && i < r.Offset+r.Rows*r.Cols })
		if inMatrix || kernels.Dot(rates[i:j], rates[i:j]) != 0 {
			s.moving = append(s.moving, [2]int{i, j})
		}
	}
}

func (m Matrix) of(flat []float32) kernels.Matrix[float32] {
	return kernels.Dense(flat[m.Offset:][:m.Rows*m.Cols], m.Rows, m.Cols)
}

// turn replaces r's matrix X in flat by left·X·rightᵀ, or by leftᵀ·X·right if
// back is set. An empty factor is the identity.
func (s *SOAP) turn(r *rotated, flat []float32, left, right kernels.Matrix[float32], back bool) {
	x, tmp := r.of(flat), kernels.Dense(s.scratch[0], r.Rows, r.Cols)
	if left.Rows > 0 {
		mode := kernels.Set
		if back {
			mode = kernels.TransposeA
		}
		kernels.MatMul(tmp, left, x, mode)
		copy(x.Data, tmp.Data)
	}
	if right.Rows > 0 {
		if !back {
			flipped := kernels.Dense(s.scratch[1], r.Cols, r.Cols)
			kernels.Transpose(flipped, right)
			right = flipped
		}
		kernels.MatMul(tmp, x, right, kernels.Set)
		copy(x.Data, tmp.Data)
	}
}

// observe adds a gradient's direction to r's moments. Leaving out its size keeps
// one wild batch from taking over the bases.
func (s *SOAP) observe(r *rotated, grad []float32) {
	g, flipped := kernels.Dense(s.scratch[0][:r.Rows*r.Cols], r.Rows, r.Cols), kernels.Dense(s.scratch[1], r.Cols, r.Rows)
	raw := r.of(grad).Data
	norm := math.Sqrt(float64(kernels.Dot(raw, raw)))
	if norm < 1e-18 {
		return
	}
	kernels.Scale(g.Data, float32(1/norm), raw)
	kernels.Transpose(flipped, g)
	for i, factors := range [2][2]kernels.Matrix[float32]{{g, flipped}, {flipped, g}} {
		if moment := r.sides[i].moment; moment.Rows > 0 {
			kernels.Scale(moment.Data, momentMemory, moment.Data)
			kernels.MatMul(moment, factors[0], factors[1], kernels.Accumulate)
		}
	}
}

// refresh improves r's bases by a step of orthogonal iteration, and carries
// AdamW's moments over to them.
func (s *SOAP) refresh(r *rotated) {
	var changes [2]kernels.Matrix[float32]
	for i, side := range r.sides {
		n := side.basis.Rows
		next, flipped := kernels.Dense(s.scratch[0][:n*n], n, n), kernels.Dense(s.scratch[1], n, n)
		kernels.MatMul(next, side.basis, side.moment, kernels.Set)
		const fullRank = 1e-5 // the moment's trace is at most 1/(1 − momentMemory)
		kernels.AddScaled(next.Data, fullRank, side.basis.Data)
		orthonormalise(next.Data, flipped.Data[:n])
		changes[i] = kernels.Dense(s.scratch[2+i][:n*n], n, n)
		kernels.Transpose(flipped, side.basis)
		kernels.MatMul(changes[i], next, flipped, kernels.Set)
		copy(side.basis.Data, next.Data)
	}
	first, second := s.adam.moments()
	s.turn(r, first, changes[0], changes[1], false)
	for _, change := range changes {
		kernels.Mul(change.Data, change.Data, change.Data)
	}
	s.turn(r, second, changes[0], changes[1], false)
}

// orthonormalise does that to the rows of a square matrix, given a spare one. Once is not enough in float32, so each row
// is deflated twice: in step with the rows below it, and then by all those above at once. Both let the sums overlap.
func orthonormalise(rows, shares []float32) {
	n := len(shares)
	for i := range n {
		row := rows[i*n:][:n]
		normalise(row)
		clear(shares)
		kernels.AddDots(shares, rows, row, i, 1, n)
		kernels.Scale(shares, -1, shares)
		kernels.Affine(row, shares, rows, nil, 1, i, n, kernels.Accumulate)
		normalise(row)
		kernels.Deflate(rows[(i+1)*n:], row)
	}
}

func normalise(row []float32) {
	kernels.Scale(row, float32(1/math.Sqrt(float64(kernels.Dot(row, row))+1e-30)), row)
}
