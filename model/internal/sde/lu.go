package sde

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

// An lu solves a small square system by elimination with row exchanges. At these sizes,
// gonum's spends most of its time on checks and calls. A singular system gives NaNs.
type lu struct {
	rows   [][]float64
	pivots []int
}

func newLU(size int) lu {
	return lu{slices.Collect(slices.Chunk(make([]float64, size*size), size)), make([]int, size)}
}

// factor leaves the reciprocals of the pivots on the diagonal.
func (m *lu) factor() {
	const long = 14 // from this length on, a kernel pays for its call
	rows := m.rows
	for k := range rows {
		best := k
		for i := k + 1; i < len(rows); i++ {
			if math.Abs(rows[i][k]) > math.Abs(rows[best][k]) {
				best = i
			}
		}
		rows[k], rows[best], m.pivots[k] = rows[best], rows[k], best
		rows[k][k] = 1 / rows[k][k]
		for _, row := range rows[k+1:] {
			row[k] *= rows[k][k]
			switch rest := row[k+1:]; {
			case row[k] == 0:
			case len(rest) < long:
				dense.AddScaled(rest, -row[k], rows[k][k+1:])
			default:
				kernels.AddScaled(rest, -row[k], rows[k][k+1:])
			}
		}
	}
}

func (m *lu) solve(b []float64) {
	for k, row := range m.rows {
		b[k], b[m.pivots[k]] = b[m.pivots[k]], b[k]
		b[k] -= dense.Dot(row[:k], b)
	}
	for k := len(b) - 1; k >= 0; k-- {
		b[k] = (b[k] - dense.Dot(m.rows[k][k+1:], b[k+1:])) * m.rows[k][k]
	}
}

func (m *lu) solveTransposed(b []float64) {
	for k, row := range m.rows {
		b[k] *= row[k]
		dense.AddScaled(b[k+1:], -b[k], row[k+1:])
	}
	for k := len(b) - 1; k >= 0; k-- {
		dense.AddScaled(b[:k], -b[k], m.rows[k])
		b[k], b[m.pivots[k]] = b[m.pivots[k]], b[k]
	}
}
