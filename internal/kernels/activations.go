package kernels

import "math"

// SiLU sets y = x·sigmoid(x), and slope to its derivative. Both are finite
// wherever x is. In float32, y is right to 3e-7 of itself plus 1e-8, and slope to 2e-6.
func SiLU[T Float](y, slope, x []T) {
	require(len(slope) >= len(y) && len(x) >= len(y), outOfRange)
	if vector32[T]() {
		silu32(as32(y), as32(slope), as32(x), len(y))
		return
	}
	for i := range y {
		v := float64(x[i])
		s := 1 / (1 + math.Exp(-v))
		y[i], slope[i] = T(v*s), T(s*(1+v*(1-s)))
	}
}

// Tanh sets y = tanh(x), and slope to its derivative. In float32, the error in
// y is absolute, and under 2e-7.
func Tanh[T Float](y, slope, x []T) {
	require(len(slope) >= len(y) && len(x) >= len(y), outOfRange)
	if vector32[T]() {
		tanh32(as32(y), as32(slope), as32(x), len(y))
		return
	}
	for i := range y {
		v := T(math.Tanh(float64(x[i])))
		y[i], slope[i] = v, 1-v*v
	}
}

// Exp sets y = exp(x). In float32, a result under 2e-38 may be given as zero.
func Exp[T Float](y, x []T) {
	require(len(x) >= len(y), outOfRange)
	if vector32[T]() {
		exp32(as32(y), as32(x), len(y))
		return
	}
	for i := range y {
		y[i] = T(math.Exp(float64(x[i])))
	}
}

// Log sets y = log(x), and slope to its derivative. x must be NaN, or positive
// and neither subnormal nor infinite.
func Log[T Float](y, slope, x []T) {
	require(len(slope) >= len(y) && len(x) >= len(y), outOfRange)
	if vector32[T]() {
		log32(as32(y), as32(slope), as32(x), len(y))
		return
	}
	for i := range y {
		y[i], slope[i] = T(math.Log(float64(x[i]))), 1/x[i]
	}
}

// Clip sets y to x held within [lo, hi], and slope to its derivative. A NaN
// stays NaN.
func Clip[T Float](y, slope, x []T, lo, hi T) {
	require(len(slope) >= len(y) && len(x) >= len(y), outOfRange)
	if vector32[T]() && lo <= hi {
		clip32(as32(y), as32(slope), as32(x), len(y), float32(lo), float32(hi))
		return
	}
	for i := range y {
		v := x[i]
		y[i], slope[i] = min(max(v, lo), hi), 1
		if v < lo || v > hi {
			slope[i] = 0
		}
	}
}
