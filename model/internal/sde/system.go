// Package sde solves, filters, smooths and samples a stochastic differential equation,
//
//	dz = f(z, inputs, t; x)·dt + dW,   y = h(z; x) + error,
//
// along a timeline, with sensitivities to its coordinates x. The filter is the continuous-discrete extended
// Kalman filter (Jazwinski, Stochastic Processes and Filtering Theory, 1970). Without
// process noise it is a plain solve, and integrates no covariance.
package sde

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/model/internal/dense"
	"condp/model/internal/residual"
	"condp/model/internal/timeline"
)

// A Layout is what the solver must know of a system in advance. States are to be of a size near 1.
type Layout struct {
	States, Channels int
	Paths            int     // how many ways a dose may take, each with a lag and a length of its own
	Free             []int   // the states whose starts are unknowns of each trajectory
	Gap              float64 // between measurements, on average
	Tries            float64 // of a step, that each event and each gap allow
	Runaway          float64 // the size of a state at which a solution has diverged
	Cost             float64 // about the nanoseconds of an evaluation of the rates
	Widest           int     // the most columns of sensitivities with which a [Formula] takes each explicit step in one lane; 0 if it is not to be recorded
	Guarded          bool    // it is a [Switcher] whose margin can run out
	Onsets           bool    // the coordinates move a time at which a channel may leave zero, as a lag does
	Jumps            bool    // an output can, where the state does not
	Linear           bool    // the rates are affine in the states, with coefficients that only an event changes
}

// A System is an f and an h. Where a method adds to slopes, that matrix has a row for each
// state, and a column for each of the first so many coordinates, which may be none.
type System interface {
	Layout() Layout
	// Set takes the coordinates, and returns the factor on the process noise.
	Set(x []float64) (pace float64)
	// Tolerance returns the solver's, relative to a state's size plus floor.
	Tolerance(n *Noise) (relative, floor float64)
	// Begin holds a timeline's first inputs, and adds the start to the zeroed z and slopes.
	Begin(line *timeline.Timeline, z []float64, slopes dense.Matrix)
	Hold(inputs []float64)
	// Infuse holds an inflow, which is part of the rates from now on.
	Infuse(Inflow)
	// Dose reports whether the doses of a route take a path. If so, it sets the zeroed d.
	Dose(path, route int, amount, time float64, z []float64, d Delivery) bool
	// Rates sets f. Unless the Jacobian is nil, it also adds ∂f/∂z to that, and ∂f/∂x to slopes. Both come as zeros, so a
	// sparse system need touch only what is not zero. The solver finds that pattern, and spends nothing on the rest.
	Rates(rates, jacobian, z []float64, time float64, slopes dense.Matrix)
	// Observe returns an output, of which the first are the channels. It adds its derivatives to
	// byState and byCoordinate.
	Observe(output int, z []float64, time float64, byState, byCoordinate []float64) float64
}

// A Switcher is a System whose rates jump. It keeps to one branch until it is told to switch.
type Switcher interface {
	// Halts returns the times between two at which a step must end, so that nothing is stepped over.
	Halts(start, end float64) (times []float64, ok bool)
	// Margin is negative where the present branch no longer holds.
	Margin(z []float64, time float64) float64
	// Settle takes the branch that holds after the state or the inputs have jumped.
	Settle(z []float64, time float64)
	// Switch takes the next branch where the margin has run out. It adds the effect of the switch's time:
	// by the state to transition, which is the identity, and by the coordinates to the zeroed forcing.
	Switch(z []float64, time float64, transition, forcing dense.Matrix)
}

// A Leaner is a System whose rates can be linearised in its coordinates, until those are next set. No recorded [Formula] follows that.
type Leaner interface {
	Lean(x, curved, whole []float64)
}

// The kinds of variance. A proportional one is multiplied by the square of its state or channel.
const (
	Start   = iota // of a trajectory's first state
	Process        // what a state gains in a unit of time
	ProportionalProcess
	Residual // of a measurement
	ProportionalResidual
	Kinds
)

// Variances hold one of each kind for each state or channel.
type Variances [Kinds][]float64

// NewVariances returns zeros, for so many states or channels.
func NewVariances(n int) (v Variances) {
	for kind := range v {
		v[kind] = make([]float64, n)
	}
	return v
}

// Count returns how many are not zero.
func (v Variances) Count() int {
	return floats.Count(func(variance float64) bool { return variance > 0 }, slices.Concat(v[:]...))
}

// Noise is all that is random in a system.
type Noise struct {
	Variances Variances
	Forms     []residual.Form // of each channel; nil for zeros
	// OutlierLimit, unless zero, is how many standard deviations away a value is set aside. With process
	// noise only a spike is, as any other value may show a jump of the state.
	OutlierLimit float64
	// Wary widens the state after a last value that is wild, as no later one can tell a slip from a jump.
	Wary       bool
	SkipSpikes bool // sets all spikes aside, for a fit that is still too poor to judge them
}

// Clone returns a deep copy.
func (n Noise) Clone() Noise {
	for kind, row := range n.Variances {
		n.Variances[kind] = slices.Clone(row)
	}
	n.Forms = slices.Clone(n.Forms)
	return n
}

// Error returns a channel's error model.
func (n *Noise) Error(c int) residual.Model {
	m := residual.Model{Additive: n.Variances[Residual][c], Proportional: n.Variances[ProportionalResidual][c]}
	if n.Forms != nil {
		m.Form = n.Forms[c]
	}
	return m
}

// Stochastic reports whether the states are random, given the coordinates and the starts.
func (n *Noise) Stochastic() bool {
	return slices.ContainsFunc(n.Variances[:Residual], func(row []float64) bool { return slices.Max(row) > 0 })
}

func (n *Noise) process(i int, z float64) float64 {
	return n.Variances[Process][i] + n.Variances[ProportionalProcess][i]*z*z
}
