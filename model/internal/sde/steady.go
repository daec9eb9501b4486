package sde

import (
	"math"
	"slices"

	"condp/internal/dosing"
	"condp/internal/kernels"
	"condp/model/internal/dense"
)

const (
	// anchor is the weight ε of the state before a steady state. It decides only what the doses and the rates leave open, such as a constant.
	anchor = 1e-10
	// anchored is the most of a steady state that may be owed to ε. A state that only accumulates owes it all, however slowly it grows.
	anchored = 1e-3
	// mostCycles bounds the intervals that are solved in search of one. Newton's method takes two for a linear law, and seldom over eight.
	mostCycles = 60
	// mostNoisyCycles bounds the intervals whose process noise a steady state holds.
	mostNoisyCycles = 8
)

// A cycle is a regimen that has been kept for ever, up to a time. With no amount, its rate has been held, if it has one.
type cycle struct {
	dosing.Regimen
	amount, end float64
}

// A fixedPoint is the state z that the map P over one interval leaves as it is. With z₀ for the state before and Φ for ∂P/∂z,
//
//	z = P(z; x) + ε·(z₀ − z),   so   dz = M⁻¹·(∂P/∂x·dx + ε·dz₀),   M = (1 + ε)·I − Φ
type fixedPoint struct {
	z                      []float64
	byBefore, byCoordinate dense.Matrix
	memory                 int // how many intervals it takes to forget a change
}

// steady takes the state to where it is just before a dose of a regimen that has been kept for ever.
// One that adds brings in only what its doses cause, and not a second time what the law makes by itself.
func (f *Filter) steady(t *Trace, r dosing.Regimen, amount float64) bool {
	if f.cycler == nil {
		f.cycler = NewFilter(f.system)
	}
	c, regimen := f.cycler, cycle{r, amount, f.time}
	if !(r.Interval > 0) {
		regimen.Interval = f.layout.Gap
	}
	c.Work, c.Budget, c.Failure, c.noise, c.tolerance, c.floor = f.Work, f.Budget, f.Failure, f.noise, f.tolerance, f.floor
	c.recorded, c.wait = f.recorded, f.wait
	defer func() { f.Work, f.Failure = c.Work, c.Failure }()
	columns := f.byCoordinate().Cols
	dosed, ok := c.findFixedPoint(t, regimen, f.z, columns)
	if !ok {
		return false
	}
	if r.Steady == dosing.Adding {
		undosed, ok := c.findFixedPoint(t, cycle{Regimen: dosing.Regimen{Interval: regimen.Interval}, end: f.time}, f.z, columns)
		if !ok {
			return false
		}
		dense.AddScaled(f.z, 1, dense.Moved(dosed.z, -1, undosed.z))
		dense.Add(dosed.byCoordinate, -1, undosed.byCoordinate)
	} else if !f.replace(t, regimen, dosed) {
		return false
	}
	dense.Add(f.byCoordinate(), 1, dosed.byCoordinate)
	return true
}

// replace forgets the state and its doses. The covariance is what the process noise of the last few intervals leaves.
func (f *Filter) replace(t *Trace, regimen cycle, with fixedPoint) bool {
	copy(f.z, with.z)
	f.carrySlopes(with.byBefore)
	f.cancelDoses()
	if !f.covaried {
		return true
	}
	transition := f.newStep(t, 0).transition()
	copy(transition.Data, with.byBefore.Data)
	f.carryCovariance(transition)
	c := f.cycler
	c.stochastic, c.kalman, c.covaried, c.recording = true, true, true, f.recording
	defer func() { c.stochastic, c.kalman, c.covaried, c.recording = false, false, false, false }()
	for i := 0; f.stochastic && i < min(with.memory, mostNoisyCycles); i++ {
		c.reset(regimen.end-regimen.Interval, 0, 0)
		copy(c.covariance.Data, f.covariance.Data)
		if !c.goRound(t, regimen, with.z) {
			return false
		}
		copy(f.covariance.Data, c.covariance.Data)
	}
	return true
}

// goRound solves the last interval of a cycle from a state, after a reset.
func (f *Filter) goRound(t *Trace, regimen cycle, z []float64) bool {
	copy(f.z, z)
	switch {
	case regimen.amount != 0:
		if !f.backlog(t, regimen.Regimen, regimen.amount, f.time-regimen.Interval, math.Inf(1)) || !f.give(t, regimen.Regimen, regimen.amount, f.time) {
			return false
		}
	case regimen.Rate > 0 || regimen.Modelled != 0: // at the rate of any one dose, which so does not depend on its bioavailability
		if !f.give(t, regimen.Regimen, 1, f.time) {
			return false
		}
		for i, p := range f.doses.parcels {
			if p.stage == bolus {
				return f.fail(noPath)
			}
			f.doses.parcels[i].stage, f.doses.parcels[i].due = running, math.Inf(1)
		}
	}
	f.infuse()
	return f.face(regimen.end) && f.reach(t, regimen.end, regimen.end, false)
}

// findFixedPoint uses Newton's method, from the state before. Where that overshoots, or would lead to a point that repels, it takes the next dose instead.
func (f *Filter) findFixedPoint(t *Trace, regimen cycle, before []float64, columns int) (fixedPoint, bool) {
	n, z, near := f.n, slices.Clone(before), math.Sqrt(f.tolerance)
	var retreat []float64 // where the last interval ended, if z is a long step of Newton's from there
	lastResidual, lastMove := 0.0, math.Inf(1)
	for round := range mostCycles {
		f.reset(regimen.end-regimen.Interval, n, n+columns)
		for i := range n {
			f.slopes.Row(i)[i] = 1
		}
		solved := f.goRound(t, regimen, z)
		step := dense.Moved(dense.Moved(f.z, -1, z), anchor, dense.Moved(before, -1, z))
		residual := length(step)
		if retreat != nil && !(solved && residual < lastResidual) {
			z, retreat = retreat, nil
			continue
		}
		if !solved && round == 0 {
			return fixedPoint{}, false
		}
		if !solved {
			break
		}
		transition := dense.Clone(f.slopes.Block(0, 0, n, n))
		inverse := inverseOfRest(transition)
		step = dense.MulVec(inverse, step)
		next := dense.Moved(z, 1, step)
		memory, stable := memoryOf(transition)
		if !stable || !standsAlone(next, before, inverse) {
			if f.layout.Linear {
				break
			}
			z, retreat, lastMove = slices.Clone(f.z), nil, math.Inf(1)
			continue
		}
		// The solver's own error may keep the steps from shrinking to its tolerance.
		move := f.relative(step, next)
		if move < f.tolerance || move < near && move > lastMove/2 {
			point := fixedPoint{next, dense.New(n, n), dense.Mul(inverse, f.byCoordinate()), memory}
			dense.Add(point.byBefore, anchor, inverse)
			return point, true
		}
		z, retreat, lastResidual, lastMove = next, nil, residual, move
		if move > near {
			retreat = slices.Clone(f.z)
		}
	}
	return fixedPoint{}, f.Work <= f.Budget && f.fail(unsteady)
}

func length(v []float64) float64 { return math.Sqrt(dense.Dot(v, v)) }

// relative returns the size of a state's move, as the tolerance measures it.
func (f *Filter) relative(move, z []float64) (largest float64) {
	for i, v := range move {
		if v != 0 {
			largest = max(largest, math.Abs(v)/(f.floor+math.Abs(z[i])))
		}
	}
	return largest
}

// standsAlone reports whether a fixed point z would be there without the anchor. Its slope by log ε is ε·M⁻¹·(z₀ − z).
func standsAlone(z, before []float64, inverse dense.Matrix) bool {
	for i, v := range dense.MulVec(inverse, dense.Moved(before, -1, z)) {
		if !(anchor*math.Abs(v) <= anchored*(math.Abs(z[i])+math.Abs(before[i]))) {
			return false
		}
	}
	return true
}

// inverseOfRest returns M⁻¹ for a transition Φ.
func inverseOfRest(transition dense.Matrix) dense.Matrix {
	inverse := dense.New(transition.Rows, transition.Rows)
	for i := range inverse.Rows {
		row := inverse.Row(i)
		dense.Scale(row, -1, transition.Row(i))
		row[i] = (row[i] + 1) + anchor
	}
	newInverter(inverse.Rows).invert(inverse)
	return inverse
}

// memoryOf returns after how many intervals with a transition little is left of a change, and whether none grows without end.
func memoryOf(transition dense.Matrix) (intervals int, stable bool) {
	const little, longest = 0.2, 1 << 24
	for intervals = 1; intervals < longest && length(transition.Data) > little; intervals *= 2 {
		transition = dense.Mul(transition, transition)
	}
	return intervals, kernels.Finite(length(transition.Data))
}
