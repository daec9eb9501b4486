package kernels

import (
	"math/bits"
	"unsafe"
)

// A level is an implementation of the kernels. A CPU that runs one runs those
// below it. The assembly knows the value of avx512.
type level uint8

const (
	portable level = iota
	avx2
	avx512
)

// active is read by the assembly too. Only tests change it.
var active = detect()

// Name returns the implementation in use: "avx512", "avx2" or "go".
func Name() string { return [...]string{"go", "avx2", "avx512"}[active] }

// sizeOf is a constant in each instantiation, so branching on it is free.
func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// vector32 reports whether the float32 assembly serves T.
func vector32[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 && active != portable }

func as32[T Float](s []T) *float32 { return (*float32)(unsafe.Pointer(unsafe.SliceData(s))) }
func as64[T Float](s []T) *float64 { return (*float64)(unsafe.Pointer(unsafe.SliceData(s))) }

const (
	outOfRange = "kernels: slice is too short"
	badShape   = "kernels: shapes do not match"
)

func require(ok bool, problem string) {
	if !ok {
		panic(problem)
	}
}

// holds reports whether 0 ≤ rows·n ≤ length, without overflow.
func holds(length, rows, n int) bool {
	high, low := bits.Mul(uint(rows), uint(n))
	return length|rows|n >= 0 && high == 0 && low <= uint(length)
}

// spans reports whether length elements hold a strided matrix that is not empty.
func spans(length, rows, cols, stride int) bool {
	return cols > 0 && holds(length-cols, rows-1, stride)
}
