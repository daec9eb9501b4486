package ude

import "condp/model"

// Trained returns what a checkpoint needs: the model of the same law and these data, with these
// weights, predicts as f does.
func (f *Fitted) Trained() (data model.Summary, weights []float32) {
	p := f.Inspector.(*predictor)
	return p.data, pack(p.parts()...)
}

// Work returns about the nanoseconds that f has spent in the solver, counted so as to be repeatable.
func (f *Fitted) Work() float64 { return f.Inspector.(*predictor).work }
