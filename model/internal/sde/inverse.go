package sde

import (
	"math"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

// An inverter serves small square matrices of one order, by Gauss–Jordan elimination. That has three times the
// operations of gonum's LU, but they all run in vectors, and each later solve is one product. A singular matrix gives NaNs.
type inverter struct {
	pivots      []int
	column, row []float64
}

func newInverter(n int) inverter {
	return inverter{make([]int, n), make([]float64, n), make([]float64, n)}
}

// invert replaces m, which is no view, by its inverse. It exchanges rows.
func (v inverter) invert(m dense.Matrix) {
	n, data, column := m.Rows, m.Data, v.column
	for k := range n {
		best := k
		for i := range column {
			column[i], data[i*n+k] = -data[i*n+k], 0
			if i > k && math.Abs(column[i]) > math.Abs(column[best]) {
				best = i
			}
		}
		row, inverse := data[best*n:][:n], -1/column[best]
		row[k] = 1
		for j, value := range row {
			v.row[j] = inverse * value
		}
		if best != k {
			copy(row, data[k*n:])
		}
		copy(data[k*n:], v.row)
		column[best], column[k], v.pivots[k] = column[k], 0, best
		dense.AddRankOne(m, column, v.row)
	}
	for k := n - 1; k >= 0; k-- {
		for at, other := 0, v.pivots[k]; other != k && at < n*n; at += n {
			data[at+k], data[at+other] = data[at+other], data[at+k]
		}
	}
}

// invertBlocks does the same by blocks of the inverter's order, and exchanges rows only within those. room holds a row of blocks, and one block more.
func (v inverter) invertBlocks(m dense.Matrix, room []float64) {
	n, size := len(v.row), m.Rows
	block, rows := kernels.Dense(room[:n*n], n, n), room[n*n:][:n*size]
	// lift moves the block at a row and a column out of m, with a sign.
	lift := func(top, left int, sign float64) {
		for i := range n {
			from, to := m.Data[(top+i)*size+left:][:n], block.Data[i*n:][:n]
			for j, value := range from {
				to[j], from[j] = sign*value, 0
			}
		}
	}
	for k := 0; k < size; k += n {
		lift(k, k, 1)
		v.invert(block)
		for i := k; i < k+n; i++ {
			m.Data[i*size+i] = 1
		}
		kernels.Affine(rows, block.Data, m.Data[k*size:], nil, n, n, size, kernels.Set)
		copy(m.Data[k*size:], rows)
		for i := 0; i < size; i += n {
			if i != k {
				lift(i, k, -1)
				kernels.Affine(m.Data[i*size:], block.Data, rows, nil, n, n, size, kernels.Accumulate)
			}
		}
	}
}
