package kernels

import (
	"math/bits"
	"runtime"
	"slices"
	"unsafe"
)

// A level is an implementation of the kernels. The assembly knows the value of avx512.
type level uint8

const (
	portable level = iota
	avx2
	avx512
	neon
)

// active is read by the assembly too. Only tests change it.
var active = slices.Max(detect())

// Name returns the implementation in use: "avx512", "avx2", "neon" or "go".
func Name() string { return [...]string{"go", "avx2", "avx512", "neon"}[active] }

// sizeOf is a constant in each instantiation, so branching on it is free.
func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// vector32 reports whether the float32 assembly serves T.
func vector32[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 && active != portable }

// avx reports whether the assembly that only amd64 has is in use.
func avx() bool { return runtime.GOARCH == "amd64" && active != portable }

// avx32 is vector32 for a kernel that only amd64 has.
func avx32[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 && avx() }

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
