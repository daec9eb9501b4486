package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"condp/internal/kernels"
)

var orders = []int{1, 2, 7, 15, 32, 33, 64, 65, 97, 150}

// positiveDefinite returns a diagonally dominant matrix twice: for gonum, and
// with NaN above the diagonal.
func positiveDefinite(n int) (*mat.SymDense, []float64) {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	full, lower := mat.NewSymDense(n, nil), slices.Repeat([]float64{math.NaN()}, n*n)
	for i := range n {
		for j := range i + 1 {
			v := 2*rng.Float64() - 1
			if i == j {
				v += float64(n + 1)
			}
			full.SetSym(i, j, v)
			lower[i*n+j] = v
		}
	}
	return full, lower
}

func checkClose(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestFactorAndSolveMatchGonum(t *testing.T) {
	for _, n := range orders {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			full, l := positiveDefinite(n)
			var (
				reference mat.Cholesky
				factor    mat.TriDense
				inverse   mat.SymDense
				half, x   mat.VecDense
			)
			if !reference.Factorize(full) || !Cholesky(l, n) {
				t.Fatal("not factored")
			}
			reference.LTo(&factor)
			b := mat.Row(nil, n/2, full)
			slices.Reverse(b)
			for _, err := range []error{
				reference.InverseTo(&inverse),
				half.SolveVec(&factor, mat.NewVecDense(n, b)),
				reference.SolveVecTo(&x, mat.NewVecDense(n, b)),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
			gotHalf, gotX, diagonal := slices.Clone(b), slices.Clone(b), slices.Clone(b)
			SolveLower(l, n, gotHalf)
			SolveCholesky(l, n, gotX)
			InverseDiagonal(diagonal, l, n)
			for i := range n {
				checkClose(t, "SolveLower", gotHalf[i], half.AtVec(i), 1e-12)
				checkClose(t, "SolveCholesky", gotX[i], x.AtVec(i), 1e-13)
				checkClose(t, "InverseDiagonal", diagonal[i], inverse.At(i, i), 1e-15)
				for j := range n {
					if j <= i {
						checkClose(t, "Cholesky", l[i*n+j], factor.At(i, j), 1e-13)
					} else if !math.IsNaN(l[i*n+j]) {
						t.Fatalf("wrote (%d, %d), above the diagonal", i, j)
					}
				}
			}
		})
	}
}

func TestCholeskyRejects(t *testing.T) {
	for _, n := range orders {
		for _, bad := range []float64{-1e6, math.NaN(), math.Inf(1), math.Inf(-1)} {
			for _, at := range []int{0, (n - 1) * n, n/2*n + n/3, n*n - 1} {
				_, a := positiveDefinite(n)
				a[at] = bad
				if Cholesky(a, n) {
					t.Errorf("order %d: accepted %v at %d", n, bad, at)
				}
			}
		}
		if Cholesky(make([]float64, n*n), n) {
			t.Errorf("order %d: accepted zeros", n)
		}
	}
}

func jacobian(rows, cols int) kernels.Matrix[float32] {
	rng := rand.New(rand.NewPCG(2, uint64(rows)))
	data := make([]float32, rows*(cols+3))
	for i := range data {
		data[i] = 2*rng.Float32() - 1
	}
	return kernels.Dense(data, rows, cols+3).Block(0, 1, rows, cols)
}

func TestAddGramMatchesGonum(t *testing.T) {
	var scratch Scratch
	for _, p := range orders {
		for _, n := range []int{1, 30, 512, 1100} {
			j, wide := jacobian(p, n), mat.NewDense(p, n, nil)
			wide.Apply(func(i, k int, _ float64) float64 { return float64(j.Row(i)[k]) }, wide)
			var want mat.SymDense
			want.SymOuterK(1, wide)
			got := slices.Repeat([]float64{3}, p*p)
			AddGram(got, j, &scratch)
			for i := range p {
				for k := range i + 1 {
					checkClose(t, "AddGram", got[i*p+k], 3+want.At(i, k), 1e-6*float64(n))
				}
			}
		}
	}
}

func TestSmallSystemsDoNotAllocate(t *testing.T) {
	const n = 15
	j, a, b := jacobian(n, 100), make([]float64, n*n), make([]float64, n)
	var scratch Scratch
	allocations := testing.AllocsPerRun(5, func() {
		clear(a)
		AddGram(a, j, &scratch)
		if !Cholesky(a, n) {
			t.Error("not factored")
		}
		InverseDiagonal(b, a, n)
		SolveCholesky(a, n, b)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func measure(b *testing.B, name string, flops int, f func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			f()
		}
		b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
	})
}

func BenchmarkFactor(b *testing.B) {
	for _, n := range []int{8, 32, 33, 100, 500, 1000, 3000} {
		full, a := positiveDefinite(n)
		l, diagonal := slices.Clone(a), make([]float64, n)
		Cholesky(l, n)
		measure(b, fmt.Sprint("InverseDiagonal/", n), n*n*n/3, func() { InverseDiagonal(diagonal, l, n) })
		measure(b, fmt.Sprint("Cholesky/", n), n*n*n/3, func() {
			copy(l, a)
			Cholesky(l, n)
		})
		var reference mat.Cholesky
		measure(b, fmt.Sprint("gonum/", n), n*n*n/3, func() { reference.Factorize(full) })
	}
}

func BenchmarkGram(b *testing.B) {
	const p, n = 750, 1024
	j, dst := jacobian(p, n), make([]float64, p*p)
	var scratch Scratch
	measure(b, "AddGram", p*p*n, func() { AddGram(dst, j, &scratch) })
	wide, gram := mat.NewDense(p, n, slices.Repeat([]float64{0.5}, p*n)), mat.NewSymDense(p, nil)
	measure(b, "gonum", p*p*n, func() { gram.SymRankK(gram, 1, wide) })
}
