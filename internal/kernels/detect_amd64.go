//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

// detect returns the levels that this CPU runs.
func detect() []level {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA:
		return []level{portable}
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasBMI2:
		return []level{portable, avx2, avx512}
	default:
		return []level{portable, avx2}
	}
}
