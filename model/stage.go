package model

// A Stage is one step of a model's training.
type Stage struct {
	Name string
}
