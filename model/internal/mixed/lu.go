package mixed

import "math"

// An lu solves a small square system by elimination with row exchanges. At these sizes,
// gonum's spends most of its time on checks and calls. A singular system gives NaNs.
type lu struct {
	rows   [][]float64
	pivots []int
}

func newLU(size int) lu { return lu{newRows(size, size), make([]int, size)} }

// factor leaves the reciprocals of the pivots on the diagonal.
func (m *lu) factor() {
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
			addScaled(row[k+1:], -row[k], rows[k][k+1:])
		}
	}
}

func (m *lu) solve(b []float64) {
	for k, row := range m.rows {
		b[k], b[m.pivots[k]] = b[m.pivots[k]], b[k]
		b[k] -= dot(row[:k], b)
	}
	for k := len(b) - 1; k >= 0; k-- {
		b[k] = (b[k] - dot(m.rows[k][k+1:], b[k+1:])) * m.rows[k][k]
	}
}

func (m *lu) solveTransposed(b []float64) {
	for k, row := range m.rows {
		b[k] *= row[k]
		addScaled(b[k+1:], -b[k], row[k+1:])
	}
	for k := len(b) - 1; k >= 0; k-- {
		addScaled(b[:k], -b[k], m.rows[k])
		b[k], b[m.pivots[k]] = b[m.pivots[k]], b[k]
	}
}
