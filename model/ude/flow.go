package ude

import (
	"math"
	"slices"
	"sort"

	"condp/model"
	"condp/numerics/equation"
	"condp/numerics/kernels"
	"condp/numerics/ode"
)

const (
	// The solver's tolerance is this share of the noise, within these bounds.
	toleranceShare, minTolerance, maxTolerance = 1e-3, 1e-10, 1e-5
	// covarianceSlack is how much less exactly than the state its covariance is solved.
	covarianceSlack = 1e3
	// A solve may take so many steps for each mean gap that it spans, and so many at most.
	stepsInGap, maxSteps = 1000, 200_000
)

// A flow moves one trajectory's state through its doses and inputs. Along with it
// go the covariance that a unit drift leaves, and the state's slopes by the first
// so many unknowns: the starts, and then the global ones with the own in the place of their mean.
type flow struct {
	*ude
	rates, observed, initials, doses *equation.Program
	passes                           []pass
	solver                           ode.Adaptive[float64]

	weights    []float64 // all the global unknowns, of which the networks read theirs
	diffusion  []float64 // each state's, in the covariance's units
	stepsInGap float64
	traj       *model.Trajectory
	columns    int
	work       float64 // about the nanoseconds used, counted so as to be repeatable

	now, step float64
	dose      int       // the next one
	y         []float64 // the state, its covariance, and its slopes
	direction float64   // of the time
	field     func(rate []float64, s float64, y []float64)

	variables, byCoordinate []float64 // the law's, and each parameter's slope by its coordinate
	values, jacobian, next  []float64 // scratch
}

func (m *ude) newFlow() *flow {
	n := len(m.States)
	f := &flow{
		ude: m, stepsInGap: stepsInGap, rates: m.rates.Clone(), observed: m.observed.Clone(), initials: m.initials.Clone(), doses: m.doses.Clone(),
		variables: make([]float64, m.timeAt()+1), byCoordinate: make([]float64, len(m.order)), diffusion: make([]float64, n),
		values: make([]float64, max(n, len(m.Channels))), jacobian: make([]float64, n*n),
	}
	for _, net := range m.networks {
		f.passes = append(f.passes, net.newPass())
	}
	f.field = f.rate
	return f
}

// split returns the parts of y, or of its rate.
func (f *flow) split(y []float64) (state, covariance, slopes []float64) {
	n := len(f.States)
	return y[:n], y[n : n+n*n], y[n+n*n:]
}

// setUnknowns takes the global unknowns and an environment's own.
func (f *flow) setUnknowns(global, own []float64) {
	f.weights = global
	for i, k := range f.order {
		u := global[i]
		if i < f.own {
			u = own[i]
		}
		f.variables[f.firstParameter()+k], f.byCoordinate[i] = f.Axes[k].Value(u)
	}
}

// begin puts the flow at a trajectory's origin.
func (f *flow) begin(s *shot, starts []float64, columns int) {
	n := len(f.States)
	f.traj, f.columns, f.now, f.step = &s.Trajectory, columns, s.origin, 0
	f.dose, _ = slices.BinarySearch(s.DoseTimes, s.origin)
	f.y = zeros(f.y, n*(1+n+columns))
	copy(f.variables[f.firstCovariate():f.amountAt()], s.Covariates)
	f.holdInputs(f.inputChanges(true))
	f.jump(f.initials)
	state, _, slopes := f.split(f.y)
	for i, j := range f.free {
		if state[j] = s.guess[i] + starts[i]; i < columns {
			slopes[j*columns+i] = 1
		}
	}
}

// inputChanges counts those before now, and if asked, at it.
func (f *flow) inputChanges(atNow bool) int {
	times := f.traj.InputTimes
	return sort.Search(len(times), func(i int) bool { return times[i] > f.now || times[i] == f.now && !atNow })
}

func (f *flow) holdInputs(changes int) {
	if n := len(f.Inputs); len(f.traj.Inputs) > 0 {
		copy(f.variables[f.firstInput():][:n], f.traj.Inputs[max(changes-1, 0)*n:])
	}
}

// jump adds a program's values, which do not depend on the state, to it.
func (f *flow) jump(p *equation.Program) {
	state, _, slopes := f.split(f.y)
	f.evaluate(p, f.now, state)
	for i := range state {
		state[i] += f.values[i] / f.Sizes[i]
		f.next = zeros(f.next, f.columns)
		f.derive(p, i, 1/f.Sizes[i], f.jacobian[:len(state)], f.next)
		kernels.AddScaled(slopes[i*f.columns:][:f.columns], 1, f.next)
	}
}

// moveTo solves up to a time, stopping at each event. A dose at that time is yet
// to come. Going back is only for the time before the first dose.
func (f *flow) moveTo(time float64) bool {
	doses, inputs := f.traj.DoseTimes, f.traj.InputTimes
	for f.now != time {
		stop, changes := time, f.inputChanges(time > f.now)
		if f.holdInputs(changes); time < f.now {
			if changes > 0 {
				stop = max(stop, inputs[changes-1])
			}
		} else {
			if f.dose < len(doses) && doses[f.dose] == f.now {
				f.variables[f.amountAt()] = f.traj.Doses[f.dose]
				f.jump(f.doses)
				f.dose++
			}
			if f.dose < len(doses) {
				stop = min(stop, doses[f.dose])
			}
			if changes < len(inputs) {
				stop = min(stop, inputs[changes])
			}
		}
		if !f.solveTo(stop) {
			return false
		}
	}
	f.holdInputs(f.inputChanges(true))
	return true
}

// solveTo counts time from now, so that a late clock costs no precision.
func (f *flow) solveTo(stop float64) bool {
	n, span := len(f.States), math.Abs(stop-f.now)
	f.direction, f.next = math.Copysign(1, stop-f.now), zeros(f.next, len(f.y))
	f.solver.MaxSteps = int(min(f.stepsInGap*(1+span/f.data.Gaps.Mean), maxSteps))
	err := f.solver.Solve(f.next, ode.Problem[float64]{Field: f.field, Start: f.y, Controlled: n + n*n, FirstStep: f.step}, []float64{span})
	f.y, f.next, f.now, f.step = f.next, f.y, stop, f.solver.NextStep()
	return err == nil
}

// evaluate sets f.values to a program's, at a time and a state.
func (f *flow) evaluate(p *equation.Program, time float64, state []float64) {
	for i, z := range state {
		f.variables[i] = z * f.Sizes[i]
	}
	f.variables[f.timeAt()] = time
	for i := range f.passes {
		f.passes[i].forward(f.variables, f.Sizes, f.weights)
	}
	p.Evaluate(f.values, f.variables)
}

// derive sets the slopes of factor times value i: by each state, and with the
// state held, by the unknowns. byUnknown must be zero.
func (f *flow) derive(p *equation.Program, i int, factor float64, byState, byUnknown []float64) {
	gradient := p.Gradient(i)
	for j := range gradient {
		gradient[j] *= factor
	}
	byGlobal := byUnknown[min(len(f.free), len(byUnknown)):]
	for k := range min(len(f.order), len(byGlobal)) {
		byGlobal[k] = gradient[f.firstParameter()+f.order[k]] * f.byCoordinate[k]
	}
	if len(byGlobal) < f.globals {
		byGlobal = nil
	}
	for k := range f.passes {
		f.passes[k].backward(gradient, byGlobal, f.Sizes, f.weights)
	}
	for j := range byState {
		byState[j] = gradient[j] * f.Sizes[j]
	}
}

// chain adds the slopes that reach a quantity through the state.
func chain(byUnknown, byState, slopes []float64) {
	const short = 12 // from this length on, a kernel pays for its call
	n := len(byUnknown)
	for j, a := range byState {
		switch row := slopes[j*n:][:n]; {
		case a == 0:
		case n >= short:
			kernels.AddScaled(byUnknown, a, row)
		default:
			for k, v := range row {
				byUnknown[k] += a * v
			}
		}
	}
}

// rate is the field of y, at s from now in the flow's direction.
func (f *flow) rate(rate []float64, s float64, y []float64) {
	n := len(f.States)
	state, covariance, slopes := f.split(y)
	stateRate, covarianceRate, slopeRates := f.split(rate)
	f.work += float64(50 + 2*len(y) + n*(40+2*f.globals))
	clear(rate)
	f.evaluate(f.rates, f.now+f.direction*s, state)
	for i := range state {
		byState, byUnknown := f.jacobian[i*n:][:n], slopeRates[i*f.columns:][:f.columns]
		stateRate[i] = f.direction * f.values[i] / f.Sizes[i]
		f.derive(f.rates, i, f.direction/f.Sizes[i], byState, byUnknown)
		chain(byUnknown, byState, slopes)
		chain(covarianceRate[i*n:][:n], byState, covariance)
	}
	for i := range n { // A·P + P·Aᵀ + Q
		for j := range i + 1 {
			sum := covarianceRate[i*n+j] + covarianceRate[j*n+i]
			covarianceRate[i*n+j], covarianceRate[j*n+i] = sum, sum
		}
		covarianceRate[i*n+i] += f.diffusion[i]
	}
}
