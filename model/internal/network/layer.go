package network

import (
	"math"

	"condp/internal/autodiff"
)

// A Layer is a dense layer's place in the weights.
type Layer struct {
	Weight, Bias Slot
	Activation   autodiff.Activation
}

// AddLayer appends a layer whose output starts at about gain times its input's
// size. A gain of zero starts it at zero.
func (l *Layout) AddLayer(name string, in, out int, act autodiff.Activation, gain float64) Layer {
	const biasSpread = 0.5 // spreads the units' kinks over standardised inputs
	bias := 0.0
	if act != autodiff.Linear {
		bias = biasSpread
	}
	return Layer{l.Add(name+".weight", out, in, gain/math.Sqrt(float64(in))), l.Add(name+".bias", out, 1, bias), act}
}

// Apply records the layers, one after another.
func (v *View[T]) Apply(x autodiff.Var, layers ...Layer) autodiff.Var {
	for _, l := range layers {
		x = v.Dense(v.Var(l.Weight), v.Var(l.Bias), x, l.Activation)
	}
	return x
}
