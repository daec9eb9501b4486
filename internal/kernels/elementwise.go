package kernels

// Scale sets dst = alpha·x. In all elementwise kernels, dst sets the length and
// may be one of the inputs.
func Scale[T Float](dst []T, alpha T, x []T) {
	require(len(x) >= len(dst), outOfRange)
	if vector32[T]() {
		scale32(as32(dst), as32(x), len(dst), float32(alpha))
		return
	}
	for i := range dst {
		dst[i] = alpha * x[i]
	}
}

// AddScaled sets dst += alpha·x.
func AddScaled[T Float](dst []T, alpha T, x []T) {
	require(len(x) >= len(dst), outOfRange)
	if vector32[T]() {
		addScaled32(as32(dst), as32(x), len(dst), float32(alpha))
		return
	}
	for i := range dst {
		dst[i] += alpha * x[i]
	}
}

// Mul sets dst = a·b, element by element.
func Mul[T Float](dst, a, b []T) {
	require(len(a) >= len(dst) && len(b) >= len(dst), outOfRange)
	if vector32[T]() {
		mul32(as32(dst), as32(a), as32(b), len(dst))
		return
	}
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// AddMul sets dst += a·b, element by element.
func AddMul[T Float](dst, a, b []T) { MulAdd(dst, a, b, dst) }

// MulAdd sets dst = a·b + base, element by element.
func MulAdd[T Float](dst, a, b, base []T) {
	require(min(len(a), len(b), len(base)) >= len(dst), outOfRange)
	if vector32[T]() {
		mulAdd32(as32(dst), as32(a), as32(b), as32(base), len(dst))
		return
	}
	a, b, base = a[:len(dst)], b[:len(dst)], base[:len(dst)]
	for i := range dst {
		dst[i] = base[i] + a[i]*b[i]
	}
}

// Dot returns the inner product of a and b.
func Dot[T Float](a, b []T) T {
	require(len(b) >= len(a), outOfRange)
	if vector32[T]() {
		return T(dot32(as32(a), as32(b), len(a)))
	}
	// Four partial sums let the additions overlap.
	var s0, s1, s2, s3 T
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, v := range a {
		s0 += v * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}
