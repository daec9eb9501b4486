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

// AddOuter adds each lane's outer product: row i*(len(b)/n)+j of dst gains row
// i of a times row j of b. Rows are contiguous and have n lanes.
func AddOuter[T Float](dst, a, b []T, n int) {
	if len(a) == 0 || len(b) == 0 {
		return
	}
	require(n > 0 && len(a)%n == 0 && len(b)%n == 0, badShape)
	require(holds(len(dst), len(a)/n, len(b)), outOfRange)
	if avx32[T]() {
		addOuter32(as32(dst), as32(a), as32(b), len(a)/n, len(b)/n, n)
		return
	}
	for ; len(a) > 0; a, dst = a[n:], dst[len(b):] {
		for j := 0; j < len(b); j += n {
			AddMul(dst[j:j+n], a, b[j:])
		}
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

// Deflate takes from each row of x its part along each row of units in turn, as
// the modified Gram–Schmidt process does. Rows are contiguous and have n lanes.
func Deflate[T Float](x, units []T, n int) {
	if len(x) == 0 || len(units) == 0 {
		return
	}
	require(n > 0 && len(x)%n == 0 && len(units)%n == 0, badShape)
	if avx32[T]() && len(x) == n {
		deflate32(as32(x), as32(units), len(units)/n, n, 0, 4*n)
		return
	}
	for ; len(units) > 0; units = units[n:] {
		if avx32[T]() {
			deflate32(as32(x), as32(units), len(x)/n, n, 4*n, 0)
			continue
		}
		for rest := x; len(rest) > 0; rest = rest[n:] {
			AddScaled(rest[:n], -Dot(rest[:n], units), units)
		}
	}
}
