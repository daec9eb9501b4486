package ude

import (
	"maps"
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/syntax"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
	"condp/numerics/equation"
)

// touching is the share of its size within which a guard is at zero.
const touching = 1e-9

// A switched system has guards, or parts that follow the clock. Where the rates on both sides of a guard push towards it, as under dry
// friction, the state slides along it with the blend of the two that keeps it there (Filippov, Differential Equations with Discontinuous Righthand Sides, 1988).
type switched struct {
	*system
	sides  []float64 // −1, 0 or 1
	slacks []float64 // by how much each guard may be on the wrong side, as it was when its side was taken
	scales []float64 // the size of each guard's moves
	slides int       // the guard that the state slides along, or −1

	normal, below, above []float64 // scratch: a guard's slopes by the state, and the rates on its sides

	places    map[string]int     // among the variables, of the names that the clocked parts use
	constants map[string]float64 // for which the halts were found
	span      [3]float64         // the origin, and the times between which they lie
	halts     []float64
}

func newSwitched(s *system) *switched {
	n, guards := len(s.States), s.guardCount
	places := map[string]int{}
	for at, name := range s.Variables()[:s.AmountAt()] {
		if slices.ContainsFunc(s.clocked, func(e *equation.Expr) bool { return e.Uses(name) }) {
			places[name] = at
		}
	}
	return &switched{
		system: s, places: places, sides: s.variables[s.firstSide():], slacks: make([]float64, guards), scales: make([]float64, guards),
		normal: make([]float64, n), below: make([]float64, n), above: make([]float64, n),
	}
}

func (s *switched) Begin(line *timeline.Timeline, z []float64, slopes dense.Matrix) {
	s.system.Begin(line, z, slopes)
	s.slides = -1
	clear(s.sides)
	clear(s.slacks)
}

func (s *switched) Halts(start, end float64) ([]float64, bool) {
	constants := map[string]float64{}
	for name, at := range s.places {
		constants[name] = s.variables[at]
	}
	from, to := s.origin+s.direction*start, s.origin+s.direction*end
	if s.constants != nil && maps.Equal(constants, s.constants) && s.span == [3]float64{s.origin, from, to} {
		return s.halts, true
	}
	halts, err := language.Stops(s.clocked, constants, min(from, to), max(from, to))
	if err != nil {
		return nil, false
	}
	for i, time := range halts {
		halts[i] = s.direction * (time - s.origin)
	}
	slices.Sort(halts)
	s.constants, s.span, s.halts = constants, [3]float64{s.origin, from, to}, halts
	return halts, true
}

// guard returns the value of guard j and its slope by the time. It sets s.normal, and adds to byCoordinate.
func (s *switched) guard(j int, z []float64, time float64, byCoordinate []float64) (value, byTime float64) {
	s.evaluate(s.guards, z, time)
	clear(s.normal)
	byTime = s.derive(s.guards, j, 1, s.normal, byCoordinate)
	s.scales[j] = max(math.Sqrt(dense.Dot(s.normal, s.normal))+math.Abs(byTime)*s.data.Gaps.Mean, math.SmallestNonzeroFloat64)
	return s.values[j], byTime
}

// speeds returns how fast guard j changes under the rates below and above it, which it sets.
func (s *switched) speeds(j int, z []float64, time float64) (below, above float64) {
	_, byTime := s.guard(j, z, time, nil)
	side := s.sides[j]
	s.sides[j] = -1
	s.system.Rates(s.below, nil, z, time, dense.Matrix{})
	s.sides[j] = 1
	s.system.Rates(s.above, nil, z, time, dense.Matrix{})
	s.sides[j] = side
	return byTime + dense.Dot(s.normal, s.below), byTime + dense.Dot(s.normal, s.above)
}

func (s *switched) Margin(z []float64, time float64) float64 {
	_, margin := s.nearest(z, time)
	return margin
}

// nearest returns the guard with the least margin, and that.
func (s *switched) nearest(z []float64, time float64) (guard int, least float64) {
	least = math.Inf(1)
	if s.slides >= 0 {
		below, above := s.speeds(s.slides, z, time)
		guard, least = s.slides, min(below, -above)*s.data.Gaps.Mean/s.scales[s.slides]
	}
	s.evaluate(s.guards, z, time)
	for j, side := range s.sides {
		margin := side * s.values[j]
		if side == 0 {
			margin = -math.Abs(s.values[j])
		}
		margin = (margin + s.slacks[j]) / s.scales[j]
		if margin < least && j != s.slides {
			guard, least = j, margin
		}
	}
	return guard, least
}

func (s *switched) Settle(z []float64, time float64) { s.settle(z, time, -1) }

// settle finds the side of each guard but one. The inner ones come first.
func (s *switched) settle(z []float64, time float64, but int) {
	const drifting = 1e-6 // as far as the solver's error may take a state that slides
	for j := range s.sides {
		value, _ := s.guard(j, z, time, nil)
		near := s.slacks[j] + touching*s.scales[j]
		if j == s.slides {
			near += drifting * s.scales[j]
		}
		switch {
		case j == but:
		case math.Abs(value) > near:
			s.take(j, math.Copysign(1, value), value, false)
		case s.sides[j] == 0 || j == s.slides:
			below, above := s.speeds(j, z, time)
			side := 0.0
			if below*above >= 0 {
				side = syntax.Sign.Apply(below+above, 0)
			}
			s.take(j, side, value, below > 0 && above < 0)
		}
	}
}

// take gives guard j, which has a value, a side. Or it lets the state slide along it, unless that slides along another.
func (s *switched) take(j int, side, value float64, slide bool) {
	s.sides[j], s.slacks[j] = side, touching*s.scales[j]
	if side*value <= 0 || slide {
		s.slacks[j] += math.Abs(value)
	}
	if s.slides == j {
		s.slides = -1
	}
	if slide && s.slides < 0 {
		s.slides = j
	}
}

// Switch takes the guard g that has run out. If the rates jump there from f⁻ to f⁺, a change that delays
// the switch by δ = −dg/ġ⁻ moves the state by (f⁻ − f⁺)·δ.
func (s *switched) Switch(z []float64, time float64, transition, forcing dense.Matrix) {
	j, _ := s.nearest(z, time)
	before, jump, byCoordinate := make([]float64, len(z)), make([]float64, len(z)), make([]float64, forcing.Cols)
	s.Rates(before, nil, z, time, dense.Matrix{})
	value, byTime := s.guard(j, z, time, byCoordinate)
	normal, old := slices.Clone(s.normal), s.sides[j]
	below, above := s.speeds(j, z, time)
	switch {
	case j == s.slides:
		s.take(j, math.Copysign(1, below+above), value, false)
		return
	case old == 0:
		s.take(j, math.Copysign(1, value), value, false)
	default:
		s.take(j, -old, value, below > 0 && above < 0)
	}
	s.settle(z, time, j)
	s.Rates(jump, nil, z, time, dense.Matrix{})
	dense.AddScaled(jump, -1, before)
	speed := byTime + dense.Dot(normal, before)
	for i := 0; i < len(z) && old*speed < 0; i++ {
		dense.AddScaled(transition.Row(i), jump[i]/speed, normal)
		dense.AddScaled(forcing.Row(i), jump[i]/speed, byCoordinate)
	}
}

// Rates blends those of a sliding state. Its derivatives take the guard for flat.
func (s *switched) Rates(rates, jacobian, z []float64, time float64, slopes dense.Matrix) {
	j, n := s.slides, len(z)
	if j < 0 {
		s.system.Rates(rates, jacobian, z, time, slopes)
		return
	}
	below, above := s.speeds(j, z, time)
	share, jump := below/(below-above), dense.Moved(s.above, -1, s.below)
	copy(rates, dense.Moved(s.below, share, jump))
	if jacobian == nil {
		return
	}
	derivatives := []dense.Matrix{kernels.Dense(jacobian, n, n), slopes}
	blends := []dense.Matrix{dense.New(n, n), dense.New(n, derivatives[1].Cols)}
	for k, weight := range []float64{1 - share, share} {
		s.sides[j] = float64(2*k - 1)
		byState, byCoordinate := dense.New(n, n), dense.New(n, slopes.Cols)
		s.system.Rates(s.below, byState.Data, z, time, byCoordinate)
		dense.Add(blends[0], weight, byState)
		dense.Add(blends[1], weight, byCoordinate)
	}
	for k, blend := range blends { // the share follows, so that the guard stays at zero
		across := dense.TMulVec(blend, s.normal)
		for i := range n {
			copy(derivatives[k].Row(i), dense.Moved(blend.Row(i), jump[i]/(below-above), across))
		}
	}
}

var _ sde.Switcher = (*switched)(nil)
