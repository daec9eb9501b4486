package attention

import "condp/internal/autodiff"

// WithOne returns u below a row of ones, the weights of W₀ and of each W_k.
func WithOne[T autodiff.Float](t *autodiff.Tape[T], u autodiff.Var) autodiff.Var {
	_, lanes := t.Shape(u)
	return t.Stack(t.Filled(1, lanes, 1), u)
}

// SetLane copies values into one lane of a matrix of so many lanes.
func SetLane[T autodiff.Float](matrix []T, lane, lanes int, values []float32) {
	for i, v := range values {
		matrix[i*lanes+lane] = T(v)
	}
}

// GetLane undoes [SetLane].
func GetLane(values, matrix []float32, lane, lanes int) {
	for i := range values {
		values[i] = matrix[i*lanes+lane]
	}
}
