// Package linear forms and solves normal equations on the vector kernels.
//
// Matrices are square, row-major and symmetric or lower triangular, and only
// their lower triangles are read. Idle cores share a large factor or inverse, and
// the bits are the same on any number of them.
//
// Gonum has these operations too, but they are most of a Levenberg–Marquardt
// step. On one AVX-512 core of an AMD EPYC, its Cholesky of order 1000 reaches
// 4.5 GFLOP/s against 37 here, and its float64 Gram product 7 against 80 in
// float32. The benchmarks of this package measure both sides.
package linear

const (
	// blockWidth is the width of the widest float64 register tile.
	blockWidth = 32
	// smallOrder is the largest order at which plain loops beat blocking.
	smallOrder = 32
	// A core takes at least partRows of a panel at a time, and enough of them to read partWork elements: about 20 µs.
	partRows, partWork = 48, 16 << 10
)

func checkSquare(a []float64, n int) {
	if n < 0 || len(a) < n*n {
		panic("linear: slice is too short for the matrix")
	}
}
