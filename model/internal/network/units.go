package network

import (
	"math"

	"condp/internal/autodiff"
)

const (
	// GateRange is how far from zero the gates' inputs mostly lie.
	GateRange = 2
	gateSlope = 2
	// WarpFloor is the least argument of a [Warp]'s logarithm, which is at least 1 in the data.
	WarpFloor = 0.3
	// WarpCeiling is the greatest.
	WarpCeiling = 1e6
)

// Units is a layer of units tanh(a·x + b)·(c·z + d). A product of a saturating
// factor and a linear one is the form of most rate laws, which plain units need
// many to imitate.
type Units struct{ Gate, Gain Layer }

// AddUnits appends a field's units, which Start must then fill.
func (l *Layout) AddUnits(states, width int) Units {
	return Units{
		l.AddLayer("field.gate", states, width, autodiff.Tanh, 0),
		l.AddLayer("field.gain", states, width, autodiff.Linear, 0),
	}
}

// Start gives each gate one state, and spreads their thresholds over its range.
func (u Units) Start(weights []float32) {
	clear(weights[u.Gate.Weight.Offset:u.Gain.Bias.End()])
	states, slopes, biases := u.Gate.Weight.Cols, u.Gate.Weight.Of(weights), u.Gate.Bias.Of(weights)
	ranks := (len(biases) + states - 1) / states
	for unit := range biases {
		threshold := GateRange * (2*(float32(unit/states)+0.25)/float32(ranks) - 1)
		slopes[unit*states+unit%states], biases[unit] = gateSlope, -gateSlope*threshold
		u.Gain.Bias.Of(weights)[unit] = 1
	}
}

// IsInput reports whether weight i lets a unit see a state, other than its
// gate's own.
func (u Units) IsInput(i int) bool {
	if states := u.Gate.Weight.Cols; i < u.Gate.Weight.End() {
		return i/states%states != i%states
	}
	return i >= u.Gain.Weight.Offset && i < u.Gain.Weight.End()
}

// Slots returns the units' places, in the order of BoundUnits.
func (u Units) Slots() [4]Slot {
	return [4]Slot{u.Gate.Weight, u.Gate.Bias, u.Gain.Weight, u.Gain.Bias}
}

// BoundUnits are the units' slots on a tape.
type BoundUnits [4]autodiff.Var

// BindUnits records the units' slots as leaves.
func (v *View[T]) BindUnits(u Units) (bound BoundUnits) {
	for i, slot := range u.Slots() {
		bound[i] = v.Var(slot)
	}
	return bound
}

// ApplyUnits records the units. The gates see x, and the gains z.
func ApplyUnits[T autodiff.Float](t *autodiff.Tape[T], u BoundUnits, x, z autodiff.Var) autodiff.Var {
	return t.Mul(t.Dense(u[0], u[1], x, autodiff.Tanh), t.Dense(u[2], u[3], z, autodiff.Linear))
}

// A Warp is how the gates see a state z: as Gain·log(Slope·z + Offset) − GateRange.
// That is the logarithm of a channel that is never negative, on which scale rate
// laws saturate, and is all but linear for any other.
type Warp struct{ Slope, Offset, Gain float64 }

// NewWarp returns the warp of a standardised state that ranges from low to high.
// zero is the standardised value of zero.
func NewWarp(low, high, zero float64) Warp {
	const maxRatio = 100 // between the largest and the smallest argument of the logarithm
	high = max(high, low+1)
	origin := low - 10*(high-low)
	if low-zero > -1e-9 {
		origin = max(origin, min(zero, low-(high-low)/maxRatio))
	}
	return Warp{1 / (low - origin), -origin / (low - origin), 2 * GateRange / math.Log((high-origin)/(low-origin))}
}
