package linear

import (
	"condp/internal/kernels"
	"condp/internal/pool"
)

// SolveLower replaces b[:n] with the x for which L·x = b.
func SolveLower(l []float64, n int, b []float64) {
	checkSquare(l, n)
	for i := range n {
		b[i] = (b[i] - kernels.Dot(l[i*n:][:i], b[:i])) / l[i*n+i]
	}
}

// SolveCholesky replaces b[:n] with the x for which L·Lᵀ·x = b.
func SolveCholesky(l []float64, n int, b []float64) {
	SolveLower(l, n, b)
	for i := n - 1; i >= 0; i-- {
		b[i] /= l[i*n+i]
		kernels.AddScaled(b[:i], -b[i], l[i*n:][:i])
	}
}

// InverseDiagonal sets dst[:n] to the diagonal of (L·Lᵀ)⁻¹, which holds the
// squared norms of the columns of L⁻¹. It allocates only when n is over 32.
func InverseDiagonal(dst, l []float64, n int) {
	checkSquare(l, n)
	if n <= smallOrder {
		inverseDiagonalSmall(dst, l, n)
		return
	}
	pool.Chunks(n, blockWidth, func(col, end int) {
		width, height := end-col, n-col
		x := kernels.Dense(make([]float64, height*width), height, width)
		leadingInverse(x, kernels.Dense(l, n, n).Block(col, col, height, height))
		norms := dst[col:][:width]
		clear(norms)
		for i := range height {
			kernels.AddMul(norms, x.Row(i), x.Row(i))
		}
	})
}

// leadingInverse sets x to the leading columns of l⁻¹, by forward substitution.
func leadingInverse(x, l kernels.Matrix[float64]) {
	for top := 0; top < x.Rows; top += blockWidth {
		rows := min(blockWidth, x.Rows-top)
		kernels.MatMul(x.Block(top, 0, rows, x.Cols), l.Block(top, 0, rows, top), x.Block(0, 0, top, x.Cols), kernels.Set)
		for i := top; i < top+rows; i++ {
			kernels.MatMul(x.Block(i, 0, 1, x.Cols), l.Block(i, top, 1, i-top), x.Block(top, 0, i-top, x.Cols), kernels.Accumulate)
			row := x.Row(i)
			if i < x.Cols {
				row[i]--
			}
			kernels.Scale(row, -1/l.Row(i)[i], row)
		}
	}
}

func inverseDiagonalSmall(dst, l []float64, n int) {
	var x [smallOrder]float64
	for j := range n {
		x[j] = 1 / l[j*n+j]
		for i := j + 1; i < n; i++ {
			x[i] = -kernels.Dot(l[i*n+j:i*n+i], x[j:i]) / l[i*n+i]
		}
		dst[j] = kernels.Dot(x[j:n], x[j:n])
	}
}
