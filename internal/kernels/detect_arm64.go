//go:build !purego

package kernels

// detect need not ask, as every arm64 CPU has NEON.
func detect() []level { return []level{portable, neon} }
