// Package linear forms and solves normal equations on the vector kernels.
//
// Matrices are square, row-major and symmetric or lower triangular, and only
// their lower triangles are read. Everything runs on the calling goroutine, and
// gives the same bits each time.
package linear

const (
	// blockWidth is the width of the widest float64 register tile.
	blockWidth = 32
	// smallOrder is the largest order at which plain loops beat blocking.
	smallOrder = 32
)

func checkSquare(a []float64, n int) {
	if n < 0 || len(a) < n*n {
		panic("linear: slice is too short for the matrix")
	}
}

// dot keeps four partial sums, so that the additions overlap.
func dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, v := range a {
		s0 += v * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}
