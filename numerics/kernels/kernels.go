// Package kernels holds the inner loops: matrix products, activations and
// optimiser updates.
//
// Matrices are row-major. By convention a row is a feature and a column is a
// member of the batch (a lane), so that every loop runs along the batch. A
// lane's result never depends on its position or on the other lanes.
package kernels

import "math"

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
	return Matrix[T]{m.Data[i*m.Stride+j:], rows, cols, m.Stride}
}

// Row returns row i.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols] }

// Mode modifies a matrix product.
type Mode uint8

// The modes combine with |.
const (
	Set        Mode = 0 // c = a·b
	Accumulate Mode = 1 // c += a·b
	TransposeA Mode = 2 // aᵀ stands for a
)

// MatMul computes c = a·b, as modified by mode. c must not overlap a or b.
func MatMul[T Float](c, a, b Matrix[T], mode Mode) {
	rowStep, depthStep := a.Stride, 1
	if mode&TransposeA != 0 {
		rowStep, depthStep = 1, a.Stride
	}
	for i := range c.Rows {
		row := c.Row(i)
		if mode&Accumulate == 0 {
			clear(row)
		}
		for k := range b.Rows {
			AddScaled(row, a.Data[i*rowStep+k*depthStep], b.Row(k))
		}
	}
}

// Transpose sets dst = srcᵀ.
func Transpose[T Float](dst, src Matrix[T]) {
	for i := range src.Rows {
		for j, v := range src.Row(i) {
			dst.Data[j*dst.Stride+i] = v
		}
	}
}

// A Term names a row of the result and a row of each factor.
type Term struct{ Dst, A, B int32 }

// AddProducts adds, for each term in order, row A of a times row B of b to row
// Dst of dst. Rows are contiguous and have n lanes.
func AddProducts[T Float](dst, a, b []T, terms []Term, n int) {
	for _, t := range terms {
		AddMul(dst[int(t.Dst)*n:][:n], a[int(t.A)*n:][:n], b[int(t.B)*n:][:n])
	}
}

// AddOuter adds each lane's outer product: row i*(len(b)/n)+j of dst gains row
// i of a times row j of b. Rows are contiguous and have n lanes.
func AddOuter[T Float](dst, a, b []T, n int) {
	for ; len(a) > 0; a, dst = a[n:], dst[len(b):] {
		for j := 0; j < len(b); j += n {
			AddMul(dst[j:j+n], a[:n], b[j:j+n])
		}
	}
}

// FillRows sets all n lanes of row i of dst to values[i].
func FillRows[T Float](dst, values []T, n int) {
	for i, v := range values {
		for j := range n {
			dst[i*n+j] = v
		}
	}
}

// AddRowSums adds the sum of the n lanes of row i of a to dst[i].
func AddRowSums[T Float](dst, a []T, n int) {
	for i := range dst {
		for _, v := range a[i*n:][:n] {
			dst[i] += v
		}
	}
}

// Scale sets dst = alpha·x. In all elementwise kernels, dst sets the length and
// may be one of the inputs.
func Scale[T Float](dst []T, alpha T, x []T) {
	for i := range dst {
		dst[i] = alpha * x[i]
	}
}

// AddScaled sets dst += alpha·x.
func AddScaled[T Float](dst []T, alpha T, x []T) {
	for i := range dst {
		dst[i] += alpha * x[i]
	}
}

// Mul sets dst = a·b, element by element.
func Mul[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// AddMul sets dst += a·b, element by element.
func AddMul[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] += a[i] * b[i]
	}
}

// Dot returns the inner product of a and b.
func Dot[T Float](a, b []T) T {
	var sum T
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// SiLU sets y = x·sigmoid(x), and slope to its derivative.
func SiLU[T Float](y, slope, x []T) {
	for i := range y {
		v := x[i]
		s := T(1 / (1 + math.Exp(-float64(v))))
		y[i], slope[i] = v*s, s*(1+v*(1-s))
	}
}

// Tanh sets y = tanh(x), and slope to its derivative.
func Tanh[T Float](y, slope, x []T) {
	for i := range y {
		v := T(math.Tanh(float64(x[i])))
		y[i], slope[i] = v, 1-v*v
	}
}

// Exp sets y = exp(x).
func Exp[T Float](y, x []T) {
	for i := range y {
		y[i] = T(math.Exp(float64(x[i])))
	}
}

// Clip sets y to x held within [lo, hi], and slope to its derivative. A NaN
// stays NaN.
func Clip[T Float](y, slope, x []T, lo, hi T) {
	for i := range y {
		v := x[i]
		y[i], slope[i] = min(max(v, lo), hi), 1
		if v < lo || v > hi {
			slope[i] = 0
		}
	}
}

// AdamStep holds the constants of one AdamW update.
type AdamStep[T Float] struct {
	Beta1, Beta2 T
	Rate         T // the learning rate
	Unbias1      T // 1/(1-Beta1^step)
	Unbias2      T // 1/(1-Beta2^step)
	Epsilon      T
	GradScale    T // multiplies the gradient, for clipping
}

// AdamW updates the weights w and the moments m and v from the gradient g.
// Weight i moves at Rate·rates[i] and decays by decays[i] times that.
func AdamW[T Float](w, m, v, g, rates, decays []T, s AdamStep[T]) {
	for i := range w {
		gi := g[i] * s.GradScale
		m[i] = s.Beta1*m[i] + (1-s.Beta1)*gi
		v[i] = s.Beta2*v[i] + (1-s.Beta2)*gi*gi
		move := m[i] * s.Unbias1 / (T(math.Sqrt(float64(v[i]*s.Unbias2))) + s.Epsilon)
		w[i] -= s.Rate * rates[i] * (move + decays[i]*w[i])
	}
}
