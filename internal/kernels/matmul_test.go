package kernels

import (
	"math"
	"slices"
	"testing"
)

func TestMatMul(t *testing.T) { everywhere(t, testMatMul[float32], testMatMul[float64]) }

func testMatMul[T Float](t *testing.T) {
	f := newFixture[T]()
	for mode := range Accumulate | TransposeA + 1 {
		for _, n := range lengths {
			for m := range 18 {
				checkMatMul(t, f, m, f.rng.IntN(11), n, mode)
			}
		}
		checkMatMul(t, f, 2*blockRows+1, 5, 35, mode)
		checkMatMul(t, f, blockRows+3, 2*blockDepth+1, 9, mode)
	}
}

func checkMatMul[T Float](t *testing.T, f *fixture[T], m, k, n int, mode Mode) {
	t.Helper()
	c, b := f.matrix(m, n, f.rng.IntN(3)), f.matrix(k, n, f.rng.IntN(3))
	a := f.matrix(m, k, f.rng.IntN(3))
	element := func(i, l int) T { return a.Row(i)[l] }
	if mode&TransposeA != 0 {
		a = f.matrix(k, m, f.rng.IntN(3))
		element = func(i, l int) T { return a.Row(l)[i] }
	}
	before := slices.Clone(c.Data)
	MatMul(c, a, b, mode)
	f.check(t)
	for i := range m {
		for j, got := range c.Row(i) {
			var start T
			if mode&Accumulate != 0 {
				start = before[i*c.Stride+j]
			}
			want, bound := float64(start), 0.0
			for l := range k {
				want += float64(element(i, l)) * float64(b.Row(l)[j])
				bound += epsilon[T]() * (1 + math.Abs(want))
			}
			if !near(got, want, bound) {
				t.Fatalf("%d×%d×%d, mode %d: (%d, %d) is %v, want %v", m, k, n, mode, i, j, got, want)
			}
		}
	}
}

func TestMatMulBitsIgnoreTiling(t *testing.T) {
	everywhere(t, testTiling[float32], testTiling[float64])
}

func testTiling[T Float](t *testing.T) {
	const m, n = 19, 131
	f := newFixture[T]()
	for _, k := range []int{7, blockDepth + 9} {
		whole, a, b := f.matrix(m, n, 0), f.matrix(m, k, 0), f.matrix(k, n, 0)
		MatMul(whole, a, b, Set)
		for _, cols := range lengths {
			rows := 1 + f.rng.IntN(m)
			i, j, split := f.rng.IntN(m-rows+1), f.rng.IntN(n-cols+1), f.rng.IntN(k)
			part := f.matrix(rows, cols, 1)
			MatMul(part, a.Block(i, 0, rows, split), b.Block(0, j, split, cols), Set)
			MatMul(part, a.Block(i, split, rows, k-split), b.Block(split, j, k-split, cols), Accumulate)
			for r := range rows {
				if !sameBits(part.Row(r), whole.Row(i + r)[j:j+cols]) {
					t.Fatalf("depth %d: the %d×%d block at (%d, %d) differs on its own", k, rows, cols, i, j)
				}
			}
		}
	}
}

func TestAffineIsMatMul(t *testing.T) { everywhere(t, testAffine[float32], testAffine[float64]) }

func testAffine[T Float](t *testing.T) {
	f := newFixture[T]()
	for mode := range Accumulate | TransposeA + 1 {
		for _, n := range lengths {
			for _, m := range []int{0, 1, 7, 19, blockRows + 1} {
				k := f.rng.IntN(5)
				c, a, b := f.slice(m*n), f.matrix(m, k, 0), f.matrix(k, n, 0)
				if mode&TransposeA != 0 {
					a = f.matrix(k, m, 0)
				}
				want := Dense(slices.Clone(c), m, n)
				MatMul(want, a, b, mode)
				Affine(c, a.Data, b.Data, nil, m, k, n, mode)
				unbiased, bias := sameBits(c, want.Data), f.slice(m)
				FillRows(want.Data, bias, n)
				MatMul(want, a, b, mode|Accumulate)
				var outside Stream // which runs off the start of its memory
				Follow(&outside, bias, false)
				AffineFetching(c, a.Data, b.Data, bias, m, k, n, mode, &outside)
				f.check(t)
				if !unbiased || !sameBits(c, want.Data) {
					t.Fatalf("%d×%d×%d, mode %d: the products differ", m, k, n, mode)
				}
			}
		}
	}
}

func TestTranspose(t *testing.T) { everywhere(t, testTranspose[float32], testTranspose[float64]) }

func testTranspose[T Float](t *testing.T) {
	f := newFixture[T]()
	for _, rows := range lengths {
		for _, cols := range lengths {
			dst, src := f.matrix(cols, rows, f.rng.IntN(3)), f.matrix(rows, cols, f.rng.IntN(3))
			if dst.Stride == rows && src.Stride == cols {
				Flip(dst.Data, src.Data, rows, cols)
			} else {
				Transpose(dst, src)
			}
			f.check(t)
			for i := range rows {
				for j, want := range src.Row(i) {
					if got := dst.Row(j)[i]; got != want {
						t.Fatalf("%d×%d: (%d, %d) became %v, want %v", rows, cols, i, j, got, want)
					}
				}
			}
		}
	}
}
