package sde

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

const (
	// longestStep, in mean gaps, keeps the transition accurate even where the mean is at rest.
	longestStep = 1.5
	// maxSteps bounds those between two events.
	maxSteps = 1 << 18
	// instant is a share of a gap, or of a step, within which a switch counts as reached.
	instant = 1e-9
)

// travel solves up to a time, and reports whether it got there.
func (f *Filter) travel(t *Trace, until float64) bool {
	for ; len(f.halts) > 0 && f.halts[0] < until; f.halts = f.halts[1:] {
		if f.halts[0] > f.time+instant*instant*f.layout.Gap && !f.solve(t, f.halts[0]) {
			return false
		}
	}
	return f.solve(t, until)
}

// solve takes adaptive steps that end exactly at a time.
func (f *Filter) solve(t *Trace, until float64) bool {
	const safety, mostShrinking, mostGrowth, fewestSteps, mostSaved = 0.85, 0.2, 5, 8, 20
	span, longest := until-f.time, longestStep*f.layout.Gap
	if !f.stochastic {
		longest = max(longest, span/fewestSteps)
	}
	f.tries = min(f.tries, mostSaved*f.layout.Tries) + f.layout.Tries*(1+span/(longestStep*f.layout.Gap))
	for f.tries = min(f.tries, maxSteps); f.time < until; f.tries-- {
		if f.tries < 0 || f.Work > f.Budget {
			return false
		}
		if ahead := f.time + instant*f.layout.Gap; f.switcher != nil && f.switcher.Margin(f.z, ahead) < 0 {
			f.pass(t, ahead)
			continue
		}
		count := max(math.Ceil((until-f.time)/f.h), 1)
		h := (until - f.time) / count
		miss := f.step(f.z, f.time, h)
		f.Work += f.stepWork
		if math.IsNaN(miss) || !(f.time+h > f.time) {
			return false
		}
		if next := h * min(max(safety/math.Sqrt(math.Sqrt(miss)), mostShrinking), mostGrowth); miss > 1 || next > f.h {
			f.h = min(next, longest)
		}
		if miss > 1 {
			continue
		}
		length, crossed := f.locate(h)
		if length > 0 {
			f.advance(t, length)
		}
		if f.time += length; count == 1 && length == h {
			f.time = until
		}
		if crossed {
			f.pass(t, f.time)
		}
		if !(dense.Dot(f.z, f.z) < f.layout.Runaway*f.layout.Runaway) {
			return false
		}
	}
	return true
}

// locate takes the last step again so that it ends at its first switch, if it has one, and returns its length.
func (f *Filter) locate(h float64) (length float64, crossed bool) {
	const passes, beyond = 2, 1.05 // the second pass corrects the polynomial's error, to either side
	if f.switcher == nil {
		return h, false
	}
	length = h
	outside := func(share float64) bool {
		f.interpolate(f.byState, f.z, share)
		return f.switcher.Margin(f.byState, f.time+share*length) < 0
	}
	for pass := range passes {
		ends := []float64{radauNodes[0], radauNodes[1], 1, beyond}[:Stages+pass]
		k := slices.IndexFunc(ends, outside)
		if k < 0 {
			break
		}
		low, high := 0.0, ends[k]
		for high-low > instant/10 {
			if middle := (low + high) / 2; outside(middle) {
				high = middle
			} else {
				low = middle
			}
		}
		length, crossed = min(high*length, h), true
		if high < instant || math.IsInf(f.step(f.z, f.time, length), 1) {
			return 0, true
		}
	}
	return length, crossed
}

// newStep returns room for a step's derivatives, which the trace keeps if the smoother may need them.
func (f *Filter) newStep(t *Trace, h float64) linearStep {
	at, size := len(t.numbers), linearStepSize(f.n)
	t.numbers = slices.Grow(t.numbers, size)
	step := linearStep{t.numbers[at : at+size], f.n}
	if f.recording {
		t.ticks, t.numbers = append(t.ticks, tick{stepped, at, h}), t.numbers[:at+size]
	}
	return step
}

// advance takes the state, its sensitivities and its covariance through the last step.
func (f *Filter) advance(t *Trace, h float64) {
	copy(f.z, f.end())
	if f.slopes.Cols == 0 && !f.covaried {
		return
	}
	step := f.newStep(t, h)
	f.linearise(step, f.time, h)
	f.Work += f.stepWork + float64(f.n*f.slopes.Cols*(10+f.n))
	f.carry(step.transition())
	for k := 0; k < Stages && f.byCoordinate().Cols > 0; k++ {
		f.system.AddForcing(f.byCoordinate(), step.response(k), k)
	}
	if f.covaried {
		t.eachPush(step, h, f.byState, func(i int, exposure, z float64) {
			if variance := exposure * f.noise.process(i, z); variance > 0 {
				dense.AddOuter(f.covariance, variance, f.byState)
			}
		})
	}
}

// pass takes a switch. Its transition is the saltation matrix (Kong and others, Proceedings of the IEEE 112, 2024).
func (f *Filter) pass(t *Trace, time float64) {
	transition, forcing := f.newStep(t, 0).transition(), dense.New(f.n, f.byCoordinate().Cols)
	copy(transition.Data, dense.Identity(f.n).Data)
	f.switcher.Switch(f.z, time, transition, forcing)
	f.carry(transition)
	dense.Add(f.byCoordinate(), 1, forcing)
}

// carry applies a transition to the sensitivities and the covariance.
func (f *Filter) carry(transition dense.Matrix) {
	kernels.MatMul(f.spare, transition, f.slopes, kernels.Set)
	f.slopes, f.spare = f.spare, f.slopes
	if !f.covaried {
		return
	}
	kernels.MatMul(f.half, transition, f.covariance, kernels.Set)
	for i := range f.n {
		for j := range i + 1 {
			v := dense.Dot(f.half.Row(i), transition.Row(j))
			f.covariance.Data[i*f.n+j], f.covariance.Data[j*f.n+i] = v, v
		}
	}
}

// eachPush visits each way in which process noise enters a step of length h: through the rate of state i at
// a stage, where its value is z. Unit noise has the variance exposure there, and moves the end by effect.
func (t *Trace) eachPush(step linearStep, h float64, effect []float64, visit func(i int, exposure, z float64)) {
	for k := 0; k < Stages && h > 0; k++ {
		response, exposure := step.response(k), t.pace/(h*radauA[Stages-1][k])
		for i, z := range step.states()[k*step.n:][:step.n] {
			for j := range effect {
				effect[j] = response[j*step.n+i]
			}
			visit(i, exposure, z)
		}
	}
}
