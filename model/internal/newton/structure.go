package newton

import "math"

// A Structure describes a field's weights, which lie in this order: the shared
// ones, W₀, and each W_k. Each weight is a group of its own, except that the
// same element of all W_k makes one.
type Structure struct{ Shared, Controlled, CodeSize int }

// Weights returns the number of weights.
func (s Structure) Weights() int { return s.Shared + (s.CodeSize+1)*s.Controlled }

// Groups returns the number of groups.
func (s Structure) Groups() int { return s.Shared + 2*s.Controlled }

// Group returns the group of a weight.
func (s Structure) Group(weight int) int {
	if weight < s.Shared+s.Controlled {
		return weight
	}
	return s.Effective(weight) + s.Controlled
}

// Effective returns the effective weight that a weight moves.
func (s Structure) Effective(weight int) int {
	if weight < s.Shared {
		return weight
	}
	return s.Shared + (weight-s.Shared)%s.Controlled
}

// GroupSizes returns the Euclidean length of each group's weights.
func (s Structure) GroupSizes(weights []float32) []float64 {
	sizes := make([]float64, s.Groups())
	for i, w := range weights[:s.Weights()] {
		sizes[s.Group(i)] = math.Hypot(sizes[s.Group(i)], float64(w))
	}
	return sizes
}
