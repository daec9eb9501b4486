package kernels

import (
	"fmt"
	"testing"
)

// measure reports work per nanosecond, which is billions per second.
func measure(b *testing.B, name string, work int, unit string, f func()) {
	b.Run(Name()+"/"+name, func(b *testing.B) {
		for b.Loop() {
			f()
		}
		b.ReportMetric(float64(work)*float64(b.N)/float64(b.Elapsed()), unit)
	})
}

// filled is allocated on its own, and so aligned as the usual sizes are.
func filled[T Float](rows, cols int) Matrix[T] {
	data := make([]T, rows*cols)
	copy(data, newFixture[T]().slice(len(data)))
	return Dense(data, rows, cols)
}

// Shapes are rows × depth × lanes.
func benchmarkMatMul[T Float](b *testing.B, shapes [][3]int) {
	for _, s := range shapes {
		m, k, n := s[0], s[1], s[2]
		c, left, right := filled[T](m, n), filled[T](m, k), filled[T](k, n)
		measure(b, fmt.Sprintf("%dx%dx%d", m, k, n), 2*m*k*n, "GFLOP/s", func() { MatMul(c, left, right, Set) })
	}
}

func BenchmarkMatMul32(b *testing.B) {
	benchmarkMatMul[float32](b, [][3]int{
		{1, 1, 16}, {2, 32, 32}, {32, 2, 32}, {32, 32, 16}, {32, 32, 32}, {35, 68, 50}, {64, 64, 64},
		{64, 64, 1024}, {32, 32, 16384}, {2, 30, 1024}, {32, 1024, 2}, {35, 1024, 68}, {128, 128, 128}, {64, 750, 256},
	})
}

func BenchmarkMatMul64(b *testing.B) {
	benchmarkMatMul[float64](b, [][3]int{{32, 32, 32}, {1000, 1000, 32}, {500, 500, 500}})
}

func BenchmarkTranspose(b *testing.B) {
	for _, s := range [][2]int{{2, 32}, {32, 32}, {35, 50}, {128, 128}, {64, 1024}} {
		dst, src := filled[float32](s[1], s[0]), filled[float32](s[0], s[1])
		measure(b, fmt.Sprintf("%dx%d", s[0], s[1]), s[0]*s[1], "Gelem/s", func() { Transpose(dst, src) })
	}
}

func BenchmarkRows(b *testing.B) {
	const rows = 32
	var scattered, runs []Term
	for i := range int32(4 * rows) {
		scattered = append(scattered, Term{i % rows, i * 7 % rows, i * 11 % rows})
		runs = append(runs, Term{i / 4, i * 7 % rows, i * 11 % rows})
	}
	for _, n := range []int{7, 16, 32, 50, 64} {
		x, y, z := filled[float32](rows, n).Data, filled[float32](rows, n).Data, filled[float32](rows, n).Data
		measure(b, fmt.Sprint("AddProducts/scattered/", n), 2*len(runs)*n, "GFLOP/s", func() { AddProducts(x, y, z, scattered, n) })
		measure(b, fmt.Sprint("AddProducts/runs/", n), 2*len(runs)*n, "GFLOP/s", func() { AddProducts(x, y, z, runs, n) })
		measure(b, fmt.Sprint("AddRowSums/", n), rows*n, "GFLOP/s", func() { AddRowSums(x[:rows], y, n) })
	}
}

func BenchmarkElementwise(b *testing.B) {
	for _, n := range []int{32, 1024} {
		x, y, z := filled[float32](1, n).Data, filled[float32](1, n).Data, filled[float32](1, n).Data
		measure(b, fmt.Sprint("AddScaled/", n), 2*n, "GFLOP/s", func() { AddScaled(x, 0.5, z) })
		measure(b, fmt.Sprint("SiLU/", n), n, "Gelem/s", func() { SiLU(x, y, z) })
		measure(b, fmt.Sprint("Tanh/", n), n, "Gelem/s", func() { Tanh(x, y, z) })
		measure(b, fmt.Sprint("Exp/", n), n, "Gelem/s", func() { Exp(x, z) })
	}
}
