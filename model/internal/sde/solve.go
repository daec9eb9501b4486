package sde

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

const (
	// longestStep, in mean gaps, keeps the quadrature of process noise accurate.
	longestStep = 1.5
	// fewestSteps is how many there are between two stops at least, unless they would be shorter than that.
	fewestSteps = 8
	// maxSteps bounds those between two events.
	maxSteps = 1 << 18
	// instant is a share of a gap, or of a step, within which a switch counts as reached.
	instant = 1e-9
	// reach bounds an explicit step's length times the Jacobian's eigenvalues. At under half of what is stable,
	// the transition is good to 3% even where the mean is at rest, and its error says nothing.
	reach = 1.5
	// held is that product from which the fastest mode may be what keeps explicit steps short.
	held = 0.5
)

// A control chooses the steps of one pass. It sees only the state and its Jacobian, so
// a pass takes the same steps with and without sensitivities.
type control struct {
	explicitStep, implicitStep float64 // the lengths to try next
	tries                      float64 // that are left
	// After patience explicit steps that were held, an implicit one is tried. Each failure doubles that.
	heldSteps, patience float64
	stopped             float64 // the time of the last stop
	from, ahead         float64 // the times of the last step, which may have passed the point
}

// payoff returns how many explicit steps cost as much as an implicit one.
func (f *Filter) payoff() float64 { return 3 + float64(f.n)/3 }

// travel solves up to a time, and reports whether it got there. A step may pass that time, but not the next stop.
func (f *Filter) travel(t *Trace, until, stop float64) bool {
	if f.linear && f.time < until {
		work, ok := f.exact.advance(until-f.time, f.layout.Gap)
		f.time, f.Work = until, f.Work+work
		return ok && f.Work <= f.Budget && f.bounded()
	}
	for ; len(f.halts) > 0 && f.halts[0] < until; f.halts = f.halts[1:] {
		if f.halts[0] > f.time+instant*instant*f.layout.Gap && !f.solve(t, f.halts[0], f.halts[0]) {
			return false
		}
	}
	if len(f.halts) > 0 {
		stop = min(stop, f.halts[0])
	}
	return f.time >= until || f.solve(t, until, stop)
}

// solve takes the point to a time, by adaptive steps and their dense output.
func (f *Filter) solve(t *Trace, until, stop float64) bool {
	const mostSaved = 20
	f.tries = min(f.tries, mostSaved*f.layout.Tries) + f.layout.Tries*(1+(until-f.time)/(longestStep*f.layout.Gap))
	for f.tries = min(f.tries, maxSteps); f.time < until; {
		switch soon := f.time + instant*f.layout.Gap; {
		case f.tries < 0 || f.Work > f.Budget:
			return false
		case f.time < f.ahead:
			f.time = min(until, f.ahead)
			f.explicit.glide((f.time - f.from) / (f.ahead - f.from))
		case f.layout.Guarded && f.switcher.Margin(f.z, soon) < 0:
			f.tries--
			f.pass(t, soon)
		case !f.step(t, until, stop) || !f.bounded():
			return false
		}
	}
	if until == stop {
		f.stopped = stop
	}
	return true
}

func (f *Filter) bounded() bool { return dense.Dot(f.z, f.z) < f.layout.Runaway*f.layout.Runaway }

// step takes one, and reports whether any was accurate enough. It is implicit if that spares enough explicit ones.
func (f *Filter) step(t *Trace, until, stop float64) bool {
	const safety, mostShrinking, mostGrowth = 0.85, 0.2, 5
	longest := longestStep * f.layout.Gap
	if !f.stochastic {
		longest = max(longest, (stop-f.stopped)/fewestSteps)
	}
	f.explicit.begin()
	harmless := reach / max(min(f.explicitStep, longest, stop-f.time), min(longest, until-f.time)/f.payoff())
	radius := f.explicit.radius.of(f.jacobian, harmless)
	if !kernels.Finite(radius + dense.Dot(f.rates, f.rates)) {
		return false
	}
	for stiff := reach * f.payoff() / radius; f.tries >= 0; {
		var method stepper = f.explicit
		wish, end, most, price := &f.explicitStep, stop, min(longest, reach/radius), 1/f.payoff()
		if min(f.implicitStep, until-f.time, longest) > stiff {
			method, wish, end, most, price = f.implicit, &f.implicitStep, until, longest, 1
		}
		count := max(math.Ceil((end-f.time)/min(*wish, most)), 1)
		h := (end - f.time) / count
		if !(f.time+h > f.time) {
			return false
		}
		excess := method.step(h)
		work, _ := method.work()
		f.Work, f.tries = f.Work+work, f.tries-price
		if factor := safety / excess; factor < mostGrowth {
			*wish = h * max(factor, mostShrinking)
		} else { // a step that was cut short is no evidence against a longer one
			*wish = max(*wish, h*mostGrowth)
		}
		if excess > 1 {
			continue
		}
		if method == f.implicit {
			f.heldSteps, f.patience = 0, f.payoff()
		} else if h*radius > held {
			f.heldSteps++
		}
		if f.heldSteps > f.patience {
			f.implicitStep, f.heldSteps, f.patience = max(f.implicitStep, 2*stiff), 0, 2*f.patience
		}
		if count > 1 {
			end = f.time + h
		}
		f.take(t, method, h, end, until)
		return true
	}
	return false
}

// take goes through the last step, which has a length and an end, as far as its first switch or a time.
func (f *Filter) take(t *Trace, method stepper, h, end, until float64) {
	length, crossed := f.locate(method, h)
	if length < h {
		end = f.time + length
	}
	if length > 0 && f.watch != nil {
		f.watch(method, length)
	}
	if length > 0 {
		f.advance(t, method, length)
	}
	f.explicit.joined = method == f.explicit && !f.layout.Guarded
	if end > until {
		f.from, f.ahead = f.time, end
		return
	}
	f.time = end
	if crossed {
		f.pass(t, f.time)
	}
}

// locate takes the last step again so that it ends at its first switch, if it has one, and returns its length.
func (f *Filter) locate(method stepper, h float64) (length float64, crossed bool) {
	const passes, beyond = 2, 1.05 // the second pass corrects the polynomial's error, to either side
	if !f.layout.Guarded {
		return h, false
	}
	length = h
	outside := func(share float64) bool {
		method.interpolate(f.byState, share)
		return f.switcher.Margin(f.byState, f.time+share*length) < 0
	}
	for pass := range passes {
		ends := []float64{radauNodes[0], radauNodes[1], 1, beyond}[:nodes+pass]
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
		if high < instant || math.IsInf(method.step(length), 1) {
			return 0, true
		}
	}
	return length, crossed
}

// newStep returns room for a step's derivatives, which the trace keeps if the smoother may need them.
func (f *Filter) newStep(t *Trace, h float64) linearStep {
	at, size := len(t.numbers), linearStepSize(f.n)
	if cap(t.numbers) < at+size {
		t.numbers = slices.Grow(t.numbers, max(size, at)) // doubling, where append would copy five times
	}
	step := linearStep{t.numbers[at : at+size], f.n}
	if f.recording {
		t.ticks, t.numbers = append(t.ticks, tick{stepped, at, h}), t.numbers[:at+size]
	}
	return step
}

// advance takes the state, its sensitivities and its covariance through the last step.
func (f *Filter) advance(t *Trace, method stepper, h float64) {
	if _, work := method.work(); f.slopes.Cols > 0 || f.covaried {
		f.Work += work
	}
	if !f.covaried {
		method.advance(linearStep{})
		return
	}
	step := f.newStep(t, h)
	method.advance(step)
	f.carryCovariance(step.transition())
	pushes := step.pushes()
	t.eachPush(step, h, func(row, i int, exposure, z float64) {
		dense.Scale(f.pushed.Row(row), exposure*f.noise.process(i, z), pushes.Row(row))
	})
	kernels.MatMul(f.covariance, pushes, f.pushed, kernels.TransposeA|kernels.Accumulate)
	dense.Mirror(f.covariance)
}

// pass takes a switch. Its transition is the saltation matrix (Kong and others, Proceedings of the IEEE 112, 2024).
func (f *Filter) pass(t *Trace, time float64) {
	transition, forcing := f.newStep(t, 0).transition(), dense.New(f.n, f.byCoordinate().Cols)
	copy(transition.Data, dense.Identity(f.n).Data)
	f.switcher.Switch(f.z, time, transition, forcing)
	f.carrySlopes(transition)
	dense.Add(f.byCoordinate(), 1, forcing)
	if f.covaried {
		f.carryCovariance(transition)
	}
}

func (f *Filter) carryCovariance(transition dense.Matrix) {
	f.sandwich(f.covariance, transition, kernels.Set)
}

// sandwich replaces a symmetric m with a·m·aᵀ, where the mode may transpose a.
func (f *Filter) sandwich(m, a dense.Matrix, mode kernels.Mode) {
	n := f.n
	kernels.Affine(f.half.Data, a.Data, m.Data, nil, n, n, n, mode)
	kernels.Flip(f.pushed.Data, f.half.Data, n, n)
	kernels.Affine(m.Data, a.Data, f.pushed.Data, nil, n, n, n, mode)
}

// eachPush visits each way in which process noise enters a step of length h: through the rate of state i at
// a node, where its value is z. Unit noise has the variance exposure there, and moves the end by a row of the pushes.
func (t *Trace) eachPush(step linearStep, h float64, visit func(row, i int, exposure, z float64)) {
	for k := 0; k < nodes && h > 0; k++ {
		exposure := t.pace / (h * radauA[nodes-1][k])
		for i, z := range step.states()[k*step.n:][:step.n] {
			visit(k*step.n+i, i, exposure, z)
		}
	}
}
