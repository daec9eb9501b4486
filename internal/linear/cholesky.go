package linear

import (
	"math"

	"condp/internal/kernels"
	"condp/internal/pool"
)

// Cholesky replaces the lower triangle of the n × n matrix a with L, where
// a = L·Lᵀ, and leaves the rest alone. If a is not finite and positive definite
// it returns false, with the triangle partly overwritten. It allocates only
// when n is over 32.
func Cholesky(a []float64, n int) bool {
	checkSquare(a, n)
	if n <= smallOrder {
		return choleskySmall(a, n)
	}
	l := kernels.Dense(a, n, n)
	work := make([]float64, 2*n*blockWidth)
	first, second := work[:n*blockWidth], work[n*blockWidth:]
	for col := 0; col < n; col += blockWidth {
		width, height := min(blockWidth, n-col), n-col

		// Take from these columns what the finished ones account for.
		finished := kernels.Dense(first, col, width)
		panel := kernels.Dense(second, height, width)
		kernels.Transpose(finished, l.Block(col, 0, width, col))
		pool.Chunks(height, max(partRows, partWork/(col+1)), func(top, end int) {
			kernels.MatMul(panel.Block(top, 0, end-top, width), l.Block(col+top, 0, end-top, col), finished, kernels.Set)
			for i := top; i < end; i++ {
				from := l.Row(col + i)[col:][:min(i+1, width)]
				row := panel.Row(i)[:len(from)]
				for k, v := range from {
					row[k] = v - row[k]
				}
			}
		})

		// As rows, the columns are long enough to fill the vectors.
		columns := kernels.Dense(first, width, height)
		kernels.Transpose(columns, panel)
		if !factorRows(columns) {
			return false
		}
		kernels.Transpose(panel, columns)
		for i := range height {
			copy(l.Row(col + i)[col:], panel.Row(i)[:min(i+1, width)])
		}
	}
	return true
}

// factorRows turns the leading rows of a symmetric matrix, from the diagonal
// on, into those of Lᵀ.
func factorRows(u kernels.Matrix[float64]) bool {
	var weights [blockWidth]float64
	for i := range u.Rows {
		for k := range i {
			weights[k] = -u.Data[k*u.Stride+i]
		}
		rest := u.Cols - i
		kernels.MatMul(u.Block(i, i, 1, rest), kernels.Dense(weights[:], 1, i), u.Block(0, i, i, rest), kernels.Accumulate)
		row := u.Row(i)[i:]
		if !isPivot(row[0]) {
			return false
		}
		row[0] = math.Sqrt(row[0])
		kernels.Scale(row[1:], 1/row[0], row[1:])
	}
	return true
}

// choleskySmall goes by columns, whose elements do not wait for each other.
func choleskySmall(a []float64, n int) bool {
	for j := range n {
		finished := a[j*n:][:j]
		pivot := a[j*n+j] - kernels.Dot(finished, finished)
		if !isPivot(pivot) {
			return false
		}
		a[j*n+j] = math.Sqrt(pivot)
		inverse := 1 / a[j*n+j]
		for i := j + 1; i < n; i++ {
			a[i*n+j] = (a[i*n+j] - kernels.Dot(a[i*n:][:j], finished)) * inverse
		}
	}
	return true
}

// isPivot is the only check needed: a NaN or an infinity anywhere in a row
// reaches that row's pivot.
func isPivot(v float64) bool { return v > 0 && v <= math.MaxFloat64 }
