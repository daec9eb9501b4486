// Package flat fills and converts the flat slices in which models keep their weights and states.
package flat

import (
	"math"
	"slices"
)

// Fill sets every element of dst to v.
func Fill[T any](dst []T, v T) {
	for i := range dst {
		dst[i] = v
	}
}

// Resized returns s with n elements, of any values.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Converted returns a copy of values in another precision, and nil for nil.
func Converted[To, From float32 | float64](values []From) []To {
	if values == nil {
		return nil
	}
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

// Missing reports whether v stands for a value that was not measured.
func Missing(v float32) bool { return math.IsNaN(float64(v)) }
