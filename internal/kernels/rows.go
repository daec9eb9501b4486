package kernels

import "slices"

// A Term names a row of the result and a row of each factor.
type Term struct{ Dst, A, B int32 }

// maxLanes keeps a row's offset in bytes within 63 bits for any Term.
const maxLanes = 1 << 30

// AddProducts adds, for each term in order, row A of a times row B of b to row
// Dst of dst. Rows are contiguous and have n lanes.
func AddProducts[T Float](dst, a, b []T, terms []Term, n int) {
	if len(terms) == 0 || n == 0 {
		return
	}
	require(n > 0 && min(len(dst), len(a), len(b)) >= n, outOfRange)
	if avx32[T]() && n < maxLanes {
		require(addProducts32(as32(dst), as32(a), as32(b), &terms[0].Dst, len(terms), n,
			4*(len(dst)-n), 4*(len(a)-n), 4*(len(b)-n)), outOfRange)
		return
	}
	dst, a, b = slices.Clip(dst), slices.Clip(a), slices.Clip(b)
	for _, t := range terms {
		AddMul(dst[int(t.Dst)*n:][:n], a[int(t.A)*n:][:n], b[int(t.B)*n:][:n])
	}
}

// FillRows sets all n lanes of row i of dst to values[i].
func FillRows[T Float](dst, values []T, n int) {
	require(holds(len(dst), len(values), n), outOfRange)
	if avx32[T]() && len(values) > 0 {
		fillRows32(as32(dst), as32(values), len(values), n)
		return
	}
	for i, v := range values {
		row := dst[i*n:][:n]
		for j := range row {
			row[j] = v
		}
	}
}

// AddRowSums adds the sum of the n lanes of row i of a to dst[i].
func AddRowSums[T Float](dst, a []T, n int) {
	require(holds(len(a), len(dst), n), outOfRange)
	if avx32[T]() && len(dst) > 0 {
		addRowSums32(as32(dst), as32(a), len(dst), n)
		return
	}
	for i := range dst {
		var sum T
		for _, v := range a[i*n:][:n] {
			sum += v
		}
		dst[i] += sum
	}
}

// MulAndSumRows multiplies a by factor, element by element, and then does as AddRowSums.
func MulAndSumRows[T Float](sums, a, factor []T, n int) {
	require(holds(min(len(a), len(factor)), len(sums), n), outOfRange)
	if avx32[T]() && len(sums) > 0 {
		mulAndSumRows32(as32(sums), as32(a), as32(factor), len(sums), n)
		return
	}
	Mul(a[:len(sums)*n], a, factor)
	AddRowSums(sums, a, n)
}

// AddDots adds a·bᵀ to dst, which has a row for each of a's aRows rows and a column for
// each of b's. Rows of a and b have n lanes. It beats a transposition and a
// matrix product only if a or b has very few rows.
func AddDots[T Float](dst, a, b []T, aRows, bRows, n int) {
	require(holds(len(dst), aRows, bRows) && holds(len(a), aRows, n) && holds(len(b), bRows, n), outOfRange)
	if avx32[T]() && min(aRows, bRows, n) > 0 {
		addDots32(as32(dst), as32(a), as32(b), aRows*bRows, 4*bRows*n, n)
		return
	}
	for i := range aRows {
		for j := range bRows {
			dst[i*bRows+j] += Dot(a[i*n:][:n], b[j*n:])
		}
	}
}

// Deflate takes from each row of x its part along unit, as the modified Gram–Schmidt process does. Rows are contiguous.
func Deflate[T Float](x, unit []T) {
	n := len(unit)
	if len(x) == 0 {
		return
	}
	require(n > 0 && len(x)%n == 0, badShape)
	if avx32[T]() {
		deflate32(as32(x), as32(unit), len(x)/n, n)
		return
	}
	for ; len(x) > 0; x = x[n:] {
		AddScaled(x[:n], -Dot(x[:n], unit), unit)
	}
}
