package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/numerics/linear"
)

func newRows(count, width int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, count*width), width))
}

// dot and addScaled are inlined, which at a few elements beats any kernel.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

func addScaled(dst []float64, factor float64, x []float64) {
	x = x[:len(dst)]
	for i, v := range x {
		dst[i] += factor * v
	}
}

func square(n int) *mat.Dense { return mat.NewDense(n, n, nil) }

func elements(m *mat.Dense) []float64 { return m.RawMatrix().Data }

// block returns the view of a square block of m, counted in blocks.
func block(m *mat.Dense, row, column, size int) *mat.Dense {
	return m.Slice(row*size, (row+1)*size, column*size, (column+1)*size).(*mat.Dense)
}

// accumulate adds factor·x to dst. Either may be a view.
func accumulate(dst *mat.Dense, factor float64, x *mat.Dense) {
	for i := range dst.RawMatrix().Rows {
		addScaled(dst.RawRowView(i), factor, x.RawRowView(i))
	}
}

// addOuter adds factor·x·xᵀ to dst.
func addOuter(dst *mat.Dense, factor float64, x []float64) {
	for i, v := range x {
		if v != 0 {
			addScaled(dst.RawRowView(i), factor*v, x)
		}
	}
}

func product(a, b mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Mul(a, b)
	return &m
}

// times returns m·x.
func times(m *mat.Dense, x []float64) []float64 {
	y := make([]float64, m.RawMatrix().Rows)
	for i := range y {
		y[i] = dot(m.RawRowView(i), x)
	}
	return y
}

// timesTransposed returns mᵀ·x.
func timesTransposed(m *mat.Dense, x []float64) []float64 {
	y := make([]float64, m.RawMatrix().Cols)
	for i, v := range x {
		addScaled(y, v, m.RawRowView(i))
	}
	return y
}

func minus(a, b []float64) []float64 { return moved(a, -1, b) }

// moved returns x + length·step.
func moved(x []float64, length float64, step []float64) []float64 {
	x = slices.Clone(x)
	addScaled(x, length, step)
	return x
}

// root returns the lower triangular L with L·Lᵀ = m. It is all NaN unless m is positive
// definite, and so is whatever is computed from it, which ends as a cost that is refused.
func root(m *mat.Dense) *mat.Dense {
	l, n := mat.DenseCopyOf(m), m.RawMatrix().Rows
	if !linear.Cholesky(elements(l), n) {
		l.Scale(math.NaN(), l)
	}
	for i := range n {
		clear(l.RawRowView(i)[i+1:])
	}
	return l
}

// logRoot returns half the logarithm of a positive definite matrix's determinant.
func logRoot(m *mat.Dense) (sum float64) {
	l := root(m)
	for i := range m.RawMatrix().Rows {
		sum += math.Log(l.At(i, i))
	}
	return sum
}

// solve returns the x with m·x = b, for a positive definite m.
func solve(m *mat.Dense, b []float64) []float64 {
	x := slices.Clone(b)
	linear.SolveCholesky(elements(root(m)), len(x), x)
	return x
}

// inverseRoot returns the inverse of root(m).
func inverseRoot(m *mat.Dense) *mat.Dense {
	l, n := root(m), m.RawMatrix().Rows
	inverse := square(n)
	for i := range n {
		row, pivot := inverse.RawRowView(i), l.At(i, i)
		for k, v := range l.RawRowView(i)[:i] {
			addScaled(row[:k+1], -v/pivot, inverse.RawRowView(k))
		}
		row[i] = 1 / pivot
	}
	return inverse
}

// inverse returns that of a positive definite matrix.
func inverse(m *mat.Dense) *mat.Dense {
	n := m.RawMatrix().Rows
	l, whole := inverseRoot(m), square(n)
	for k := range n {
		addLowerOuter(whole, l.RawRowView(k)[:k+1])
	}
	return mirror(whole)
}

// addLowerOuter adds the lower triangle of x·xᵀ to dst, for mirror to complete.
func addLowerOuter(dst *mat.Dense, x []float64) {
	for i, v := range x {
		addScaled(dst.RawRowView(i)[:i+1], v, x)
	}
}

func mirror(m *mat.Dense) *mat.Dense {
	n, values := m.RawMatrix().Rows, elements(m)
	for i := range n {
		for j := range i {
			values[j*n+i] = values[i*n+j]
		}
	}
	return m
}
