// Package kernels holds the inner loops: matrix products, activations and
// optimiser updates.
//
// Matrices are row-major. By convention a row is a feature and a column is a
// member of the batch (a lane), so that every loop runs along the batch. A
// lane's result never depends on its position or on the other lanes.
//
// On amd64, every float32 kernel runs as AVX-512 or AVX2 assembly, and so do
// MatMul and Transpose in float64. On arm64, MatMul runs as NEON assembly, and so
// do the activations and the elementwise kernels in float32. Plain Go serves the
// rest, other CPUs and the purego build tag, and rounds differently.
// GODEBUG=cpu.avx512f=off selects AVX2. No kernel allocates, and each panics
// rather than reach outside a slice.
package kernels

//go:generate go run -C ../../scripts/kernelgen . ../../internal/kernels

// Float is an element type that the kernels serve.
type Float interface{ float32 | float64 }

// A Matrix is a strided view: element (i, j) is Data[i*Stride+j].
type Matrix[T Float] struct {
	Data               []T
	Rows, Cols, Stride int
}

// Dense views data as a contiguous rows × cols matrix.
func Dense[T Float](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{data, rows, cols, cols}
}

// Block views the rows × cols part of m that starts at (i, j).
func (m Matrix[T]) Block(i, j, rows, cols int) Matrix[T] {
	if rows == 0 || cols == 0 {
		return Matrix[T]{Rows: rows, Cols: cols}
	}
	return Matrix[T]{m.Data[i*m.Stride+j:], rows, cols, m.Stride}
}

// Row returns row i.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols] }
