package condp

import (
	"condp/model/internal/network"
	"condp/numerics/autodiff"
)

const (
	// gateRange is how far from zero the gates' inputs mostly lie.
	gateRange = 2
	gateSlope = 2
)

// units is the field's network: a layer of units tanh(a·x + b)·(c·z + d). A
// product of a saturating factor and a linear one is the form of most rate laws,
// which plain units need many to imitate.
type units struct{ gate, gain network.Layer }

func addUnits(l *network.Layout, states, width int) units {
	return units{
		l.AddLayer("field.gate", states, width, autodiff.Tanh, 0),
		l.AddLayer("field.gain", states, width, autodiff.Linear, 0),
	}
}

// start gives each gate one state, and spreads their thresholds over its range.
func (u units) start(weights []float32) {
	clear(weights[u.gate.Weight.Offset:u.gain.Bias.End()])
	fill(u.gain.Bias.Of(weights), 1)
	states, slopes, biases := u.gate.Weight.Cols, u.gate.Weight.Of(weights), u.gate.Bias.Of(weights)
	ranks := (len(biases) + states - 1) / states
	for unit := range biases {
		threshold := gateRange * (2*(float32(unit/states)+0.25)/float32(ranks) - 1)
		slopes[unit*states+unit%states], biases[unit] = gateSlope, -gateSlope*threshold
	}
}

// isInput reports whether weight i lets a unit see a state, other than its
// gate's own.
func (u units) isInput(i int) bool {
	if states := u.gate.Weight.Cols; i < u.gate.Weight.End() {
		return i/states%states != i%states
	}
	return i >= u.gain.Weight.Offset && i < u.gain.Weight.End()
}

func (u units) slots() [4]network.Slot {
	return [4]network.Slot{u.gate.Weight, u.gate.Bias, u.gain.Weight, u.gain.Bias}
}

// boundUnits are the units' slots on a tape.
type boundUnits [4]autodiff.Var

func bindUnits[T autodiff.Float](v *network.View[T], u units) (bound boundUnits) {
	for i, slot := range u.slots() {
		bound[i] = v.Var(slot)
	}
	return bound
}

// applyUnits records the units. The gates see x, and the gains z.
func applyUnits[T autodiff.Float](t *autodiff.Tape[T], u boundUnits, x, z autodiff.Var) autodiff.Var {
	return t.Mul(t.Dense(u[0], u[1], x, autodiff.Tanh), t.Dense(u[2], u[3], z, autodiff.Linear))
}
