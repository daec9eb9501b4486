package sde

import (
	"math"
	"slices"

	"condp/internal/censor"
	"condp/model/internal/dense"
	"condp/model/internal/timeline"
)

// pins are the directions in which the state has been set at one time. They are orthogonal.
type pins struct {
	time       float64
	directions [][]float64
}

// exactTolerance makes the solution from a given state as accurate as any other solver's.
const exactTolerance = 1e-6

// tighten has the solver keep to a tolerance, whatever the noise, and returns what undoes that.
func (f *Filter) tighten(tolerance float64) (undo func()) {
	const moreTries = 20
	loose, tries := f.tolerance, f.layout.Tries
	f.tolerance, f.layout.Tries = min(loose, tolerance), moreTries*tries
	return func() { f.tolerance, f.layout.Tries = loose, tries }
}

// pin moves the state by the least that makes a channel h equal to its value, and leaves those that were pinned at the same time.
// If d is that direction, with ∂h/∂z·d = 1, the move has the transition I − d·∂h/∂z and the forcing −d·∂h/∂x.
func (f *Filter) pin(t *Trace, e timeline.Event) {
	const iterations, rounding = 20, 1e-13 // of Newton's method
	if censor.Is(e.Value) {
		return
	}
	value := e.Value
	if f.noise.Error(e.Index).Logged {
		value = math.Exp(value)
	}
	if f.pins.time != f.time {
		f.pins = pins{time: f.time}
	}
	byState, byCoordinate := make([]float64, f.n), make([]float64, f.byCoordinate().Cols)
	var direction []float64
	for range iterations {
		clear(byState)
		clear(byCoordinate)
		miss := value - f.system.Observe(e.Index, f.z, f.time, byState, byCoordinate)
		direction = f.pins.free(byState)
		if direction == nil {
			return
		}
		dense.AddScaled(f.z, miss, direction)
		if math.Abs(miss) <= rounding*math.Abs(value) {
			break
		}
	}
	f.pins.directions = append(f.pins.directions, direction)
	transition := f.newStep(t, 0).transition()
	copy(transition.Data, dense.Identity(f.n).Data)
	back := dense.Moved(make([]float64, f.n), -1, direction)
	dense.AddRankOne(transition, back, byState)
	f.carrySlopes(transition)
	for i, share := range back {
		dense.AddScaled(f.byCoordinate().Row(i), share, byCoordinate)
	}
	if f.covaried {
		f.carryCovariance(transition)
	}
}

// free returns the least move that raises a channel with some slopes by 1 and keeps the pins. If they leave
// none, as for a replicate, they give way. It is nil if no state moves the channel.
func (p *pins) free(slopes []float64) []float64 {
	const leastShare = 1e-9
	direction, whole := slices.Clone(slopes), dense.Dot(slopes, slopes)
	if !(whole > 0) {
		return nil
	}
	for _, other := range p.directions {
		dense.AddScaled(direction, -dense.Dot(direction, other)/dense.Dot(other, other), other)
	}
	if dense.Dot(direction, slopes) < leastShare*whole {
		p.directions = nil
		copy(direction, slopes)
	}
	dense.Rescale(direction, 1/dense.Dot(direction, slopes))
	return direction
}
