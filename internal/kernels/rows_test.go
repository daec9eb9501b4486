package kernels

import (
	"slices"
	"testing"
)

func TestRowKernels(t *testing.T) { everywhere(t, testRows[float32], testRows[float64]) }

// testRows takes AddMul, which has its own test, as the reference for products:
// matching it a lane at a time also shows that lanes are independent.
func testRows[T Float](t *testing.T) {
	f := newFixture[T]()
	for _, n := range lengths {
		addProducts := func(dst, a, b []T, terms []Term) {
			for _, term := range terms {
				for lane := range n {
					AddMul(dst[int(term.Dst)*n+lane:][:1], a[int(term.A)*n+lane:], b[int(term.B)*n+lane:])
				}
			}
		}
		for _, rows := range []int{0, 1, 5} {
			a, b, dst := f.slice(rows*n), f.slice(3*n), f.slice(3*rows*n)
			want := slices.Clone(dst)
			compare := func(name string) {
				f.check(t)
				if !sameBits(dst, want) {
					t.Fatalf("%s, %d rows of %d: got %v, want %v", name, rows, n, dst, want)
				}
				dst = f.slice(len(dst))
				copy(want, dst)
			}
			var outer, random []Term
			for i := range int32(3 * rows) {
				outer = append(outer, Term{i, i / 3, i % 3})
				random = append(random, Term{f.rng.Int32N(3), f.rng.Int32N(int32(rows)), f.rng.Int32N(3)})
			}
			AddProducts(dst, a, b, slices.Concat(random, outer), n)
			addProducts(want, a, b, slices.Concat(random, outer))
			compare("AddProducts")

			AddProducts(dst, dst, b, random, n)
			addProducts(want, want, b, random)
			compare("AddProducts in place")

			values := f.slice(3 * rows)
			FillRows(dst, values, n)
			for i := range want {
				want[i] = values[i/n]
			}
			compare("FillRows")

			copy(dst, f.slice(len(dst)))
			before := slices.Clone(values)
			AddRowSums(values, dst, n)
			f.check(t)
			for i, got := range values {
				sum := float64(before[i])
				for _, v := range dst[i*n:][:n] {
					sum += float64(v)
				}
				AddRowSums(before[i:i+1], dst[i*n:], n)
				if !near(got, sum, 2*float64(n)*epsilon[T]()) || got != before[i] {
					t.Fatalf("AddRowSums, %d lanes: got %v, and %v alone; want %v", n, got, before[i], sum)
				}
			}
		}
	}
}

func TestMulAndSumRows(t *testing.T) {
	everywhere(t, testMulAndSumRows[float32], testMulAndSumRows[float64])
}

func testMulAndSumRows[T Float](t *testing.T) {
	f := newFixture[T]()
	for _, n := range lengths {
		for _, rows := range []int{0, 1, 4, 11} {
			sums, a, factor := f.slice(rows), f.slice(rows*n), f.slice(rows*n)
			wantSums, want := slices.Clone(sums), slices.Clone(a)
			Mul(want, want, factor)
			AddRowSums(wantSums, want, n)
			MulAndSumRows(sums, a, factor, n)
			f.check(t)
			if !sameBits(a, want) || !sameBits(sums, wantSums) {
				t.Fatalf("%d rows of %d: got %v with sums %v, want %v with %v", rows, n, a, sums, want, wantSums)
			}
		}
	}
}

func TestAddDots(t *testing.T) { everywhere(t, testAddDots[float32], testAddDots[float64]) }

func testAddDots[T Float](t *testing.T) {
	f := newFixture[T]()
	for _, n := range lengths {
		for _, rows := range [][2]int{{0, 2}, {2, 0}, {1, 1}, {7, 1}, {5, 3}, {2, 9}} {
			dst, a, b := f.slice(rows[0]*rows[1]), f.slice(rows[0]*n), f.slice(rows[1]*n)
			before := slices.Clone(dst)
			AddDots(dst, a, b, rows[0], rows[1], n)
			f.check(t)
			for at, got := range dst {
				want := float64(before[at])
				for lane := range n {
					want += float64(a[at/rows[1]*n+lane]) * float64(b[at%rows[1]*n+lane])
				}
				if !near(got, want, 2*float64(n)*epsilon[T]()) {
					t.Fatalf("%d by %d rows of %d: element %d is %v, want %v", rows[0], rows[1], n, at, got, want)
				}
			}
		}
	}
}

func TestDeflate(t *testing.T) { everywhere(t, testDeflate[float32], testDeflate[float64]) }

func testDeflate[T Float](t *testing.T) {
	f := newFixture[T]()
	for _, n := range lengths[1:] {
		for _, rows := range []int{0, 1, 3} {
			x, unit := f.slice(rows*n), f.slice(n)
			want := slices.Clone(x)
			for row := range slices.Chunk(want, n) {
				AddScaled(row, -Dot(row, unit), unit)
			}
			Deflate(x, unit)
			f.check(t)
			if !sameBits(x, want) {
				t.Fatalf("%d rows of %d: got %v, want %v", rows, n, x, want)
			}
		}
	}
}
