package model

import "condp/model/internal/stored"

// Trained is a finished model in the form that is stored. It describes itself, so its meaning does not
// depend on the defaults or the candidates of the build that reads it. Package catalog makes and reads it.
type Trained struct {
	Settings    Settings // with the sizes that the model chose
	Summary     Summary
	Description stored.Description
	Arrays      map[string]Array
}

// An Array is a matrix, by rows, in one of two precisions.
type Array struct {
	Rows, Cols int
	Float32    []float32
	Float64    []float64
}
