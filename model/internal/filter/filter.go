// Package filter infers states from noisy and partial measurements, with an
// extended Kalman filter and its smoother.
//
// The filter makes multiple shooting continuous. Each gap is integrated from the
// state inferred at its start. While the process noise (the model's misfit per
// unit of time) is large beside the measurement noise, that state is the measurement;
// as it shrinks, ever more of the past counts. The innovations give the
// likelihood with the states integrated out, and its Gauss–Newton rows.
//
// Everything here is in the model's standardised units.
package filter

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/pool"
	"condp/model/internal/flat"
)

const (
	// priorVariance is that of a state before any measurement.
	priorVariance = 1
	// divergedLoss is charged for each value whose prediction is not finite.
	divergedLoss = 100
)

// A Filter holds the noise model and scratch memory.
type Filter struct {
	Width int // values in a state
	// Block is Width, for a full covariance. Or it is 1: each value then has a
	// variance of its own, which the dynamics carry along unchanged.
	Block int
	// Measurement is each value's noise variance, and Process the variance that it
	// gains in a unit of time.
	Measurement, Process []float64
	// Exact takes a complete measurement for the state itself. The gaps between
	// such measurements are then independent, and need no transition.
	Exact bool
	// Horizon, unless zero, is the longest gap worth crossing. After a longer one
	// the filter starts afresh.
	Horizon         float64
	Params          int // the columns of a sensitivity
	KeepSensitivity bool

	runners []runner
	legs    []*Leg
	scratch []float64
}

// A runner filters a stretch of a track.
type runner struct {
	Leg
	track               *Track
	node, last          int
	covariance, scratch []float64
	lost                bool // as a track is
	known               bool // the covariance is zero
	restarts            bool // the gap being crossed is beyond the horizon
}

// Run filters the tracks. No track's results depend on the others.
func (f *Filter) Run(d Dynamics, tracks []*Track) {
	f.runners = f.runners[:0]
	for _, t := range tracks {
		f.lay(t)
	}
	f.eachRunner(f.start)
	for {
		f.legs = f.legs[:0]
		for i := range f.runners {
			if r := &f.runners[i]; r.node < r.last {
				r.Span, r.Transition = r.track.Times[r.node+1]-r.track.Times[r.node], r.Transition[:0]
				r.restarts = f.Horizon > 0 && r.Span > f.Horizon
				if r.restarts {
					r.Span = 0
				}
				if f.Coupled() {
					r.Transition = sized(r.Transition, b2i(!r.known)*f.Block*f.Block)
				}
				f.legs = append(f.legs, &r.Leg)
			}
		}
		if len(f.legs) == 0 {
			break
		}
		d.Advance(f.legs)
		f.eachRunner(func(r *runner) {
			if r.node < r.last {
				r.node++
				f.arrive(r)
			}
		})
	}
	for i := range f.runners {
		r := &f.runners[i]
		r.track.Lost = r.track.Lost || r.lost
	}
	for _, t := range tracks {
		for i := range t.Nodes {
			t.Loss += t.Nodes[i].loss
		}
	}
}

// eachRunner shares the runners with any idle cores. No two write to the same node or row.
func (f *Filter) eachRunner(do func(*runner)) {
	const partValues = 1 << 13 // of their covariances and sensitivities, which take a few tens of microseconds
	const overhead = 32        // of each value of a state, likewise
	pool.Chunks(len(f.runners), max(partValues/(f.Width*(overhead+f.Block+f.Params/8)), 1), func(from, to int) {
		for i := from; i < to; i++ {
			do(&f.runners[i])
		}
	})
}

// lay sizes a track's results, and gives it a runner for each independent stretch.
func (f *Filter) lay(t *Track) {
	t.Loss, t.Count, t.Lost = 0, 0, false
	t.Nodes = flat.Resized(t.Nodes, len(t.Times))
	for i := range t.Times {
		t.Nodes[i].firstRow = t.Count
		for _, v := range f.values(t, i) {
			t.Count += b2i(i > 0 && !flat.Missing(v))
		}
	}
	t.Rows = flat.Resized(t.Rows, b2i(f.Params > 0)*t.Count*(f.Params+1))
	for i := range t.Times {
		if i > 0 && (i == len(t.Times)-1 || !f.Pins(t, i)) {
			continue
		}
		if i > 0 {
			f.runners[len(f.runners)-1].last = i
		}
		f.runners = slices.Grow(f.runners, 1)[:len(f.runners)+1]
		r := &f.runners[len(f.runners)-1]
		r.track, r.node, r.last, r.Control, r.lost = t, i, len(t.Times)-1, t.Control, false
	}
}

// start puts a runner at its first node.
func (f *Filter) start(r *runner) {
	f.forget(r)
	if r.node == 0 {
		f.resume(r, r.track.From)
		f.measure(r)
	} else {
		f.pin(r)
	}
}

// Coupled reports whether the covariance follows the dynamics' Jacobian.
func (f *Filter) Coupled() bool { return f.Block == f.Width }

func (f *Filter) values(t *Track, i int) []float32 { return t.Values[i*f.Width:][:f.Width] }

// Pins reports whether node i's measurement settles its state.
func (f *Filter) Pins(t *Track, i int) bool {
	return f.Exact && !slices.ContainsFunc(f.values(t, i), flat.Missing)
}

func (f *Filter) pin(r *runner) {
	copy(r.State, f.values(r.track, r.node))
	clear(r.covariance)
	r.known = true
}

// forget puts the runner back to the prior.
func (f *Filter) forget(r *runner) {
	r.State, r.Sensitivity = sized(r.State, f.Width), sized(r.Sensitivity, f.Width*f.Params)
	r.covariance, r.Transition, r.known = sized(r.covariance, f.Width*f.Block), r.Transition[:0], false
	for i := range f.Width {
		r.covariance[f.Diagonal(i)] = priorVariance
	}
}

// resume puts the runner at an origin, if there is one, to first order in the change of the control.
func (f *Filter) resume(r *runner, from *Origin) {
	if from == nil {
		return
	}
	copy(r.covariance, from.Covariance)
	for i, v := range from.State {
		slopes := from.Sensitivity[i*len(from.Sensitivity)/f.Width:]
		for k, u := range from.Control {
			v += slopes[k] * (r.Control[k] - u)
		}
		r.State[i] = v
		copy(r.Sensitivity[i*f.Params:][:f.Params], slopes)
	}
}

// arrive updates a runner that has crossed a gap.
func (f *Filter) arrive(r *runner) {
	lost := !Finite(r.State) || !Finite(r.Sensitivity) || !Finite(r.Transition)
	node := &r.track.Nodes[r.node]
	node.span, node.fresh = r.Span, lost || r.restarts
	if node.fresh {
		f.forget(r)
	}
	f.carry(r.covariance, r.Transition, &r.scratch)
	f.AddProcessNoise(r.covariance, r.Span)
	r.known = false
	f.measure(r)
	if lost {
		node.loss, r.lost = divergedLoss*float64(f.Width), true
	}
}

// Finite reports whether values are all finite, and small enough to square.
func Finite(values []float32) bool { return kernels.Dot(values, values) <= math.MaxFloat32 }

// sized returns n zeros, in s's memory if they fit.
func sized[T any](s []T, n int) []T {
	s = flat.Resized(s, n)
	clear(s)
	return s
}

func b2i(b bool) int {
	if b {
		return 1
	}
	return 0
}
