package mechanism

import (
	"math"

	"condp/internal/language"
)

// An Axis gives a parameter a coordinate that has no bounds, and in which 1 is a
// large step: the value over its size, the logarithm of its distance from one
// bound, or its logit between two.
type Axis struct {
	Start float64 // the first guess of the coordinate

	lower, upper, size float64
}

func newAxis(p language.Parameter, size float64) Axis {
	a, start := Axis{lower: p.Lower, upper: p.Upper, size: size}, p.Start
	for _, guess := range []float64{size, -size} {
		if math.IsNaN(start) && p.Lower < guess && guess < p.Upper {
			start = guess
		}
	}
	if !math.IsNaN(start) {
		a.Start = a.Coordinate(start)
	}
	return a
}

// Bounded reports whether the coordinate is a logarithm or a logit.
func (a Axis) Bounded() bool { return !math.IsInf(a.lower, 0) || !math.IsInf(a.upper, 0) }

// Value returns the parameter at a coordinate, and its derivative.
func (a Axis) Value(u float64) (value, slope float64) {
	switch {
	case !a.Bounded():
		return a.size * u, a.size
	case math.IsInf(a.upper, 0):
		return a.lower + a.size*math.Exp(u), a.size * math.Exp(u)
	case math.IsInf(a.lower, 0):
		return a.upper - a.size*math.Exp(u), -a.size * math.Exp(u)
	}
	share, width := 1/(1+math.Exp(-u)), a.upper-a.lower
	return min(a.lower+width*share, a.upper), width * share * (1 - share)
}

// Coordinate undoes Value. A value on or beyond a bound is put a little inside it.
func (a Axis) Coordinate(value float64) float64 {
	if !a.Bounded() {
		return value / a.size
	}
	const inside = 0.01
	logDistance := func(distance float64) float64 {
		if distance <= 0 {
			distance = inside * min(a.size, a.upper-a.lower)
		}
		return math.Log(distance / a.size)
	}
	switch {
	case math.IsInf(a.upper, 0):
		return logDistance(value - a.lower)
	case math.IsInf(a.lower, 0):
		return logDistance(a.upper - value)
	}
	return logDistance(value-a.lower) - logDistance(a.upper-value)
}

// Nearest returns the bound that a coordinate lies towards, which may be infinite, and whether it has run far that way.
func (a Axis) Nearest(u float64) (bound float64, near bool) {
	const far = 2
	bound, _ = a.Value(math.Copysign(math.Inf(1), u-a.Start))
	return bound, a.Bounded() && math.Abs(u-a.Start) > far
}

// Unit returns the step from a coordinate that about doubles the parameter, were that at least a share of its size.
// Between bounds that lie far to either side of zero, that is a small part of a logit.
func (a Axis) Unit(u, share float64) float64 {
	value, slope := a.Value(u)
	unit := max(math.Abs(value), share*a.size) / math.Abs(slope)
	if a.Bounded() {
		return min(unit, 1)
	}
	return unit
}

// Stray returns the coordinate of about exp(stray) times a value. One that would pass a bound moves towards that instead.
func (a Axis) Stray(value, stray float64) float64 {
	if moved := value * math.Exp(stray); value != 0 && (a.lower < 0 && a.upper > 0) && a.lower < moved && moved < a.upper {
		return a.Coordinate(moved)
	}
	u := a.Coordinate(value)
	return u + stray*a.Unit(u, 1)
}
