package neural

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/network"
)

// batchLanes fills the vector units, while a step's values still fit in cache.
const batchLanes = 32

// vectorSolver finds Jacobians in reverse mode: a backward pass for each state
// gives one row for every leg of a batch, whatever the number of parameters.
type vectorSolver struct {
	flow        vectorFlow[float32]
	tape        autodiff.Tape[float32]
	view        network.View[float32]
	spans       []float64
	lanes       []float32 // each lane's gradient by the effective weights, and then by the bends
	stacked     []float32
	transitions []float32
	jacobians   []float32
}

func (b *vector) newSolver() solver { return &vectorSolver{flow: vectorFlow[float32]{vector: b}} }

func (s *vectorSolver) advance(legs []*filter.Leg, j job) {
	// Legs of like length waste the fewest steps on each other.
	slices.SortFunc(legs, func(a, b *filter.Leg) int { return cmp.Compare(math.Abs(b.Span), math.Abs(a.Span)) })
	for batch := range slices.Chunk(legs, batchLanes) {
		s.advanceBatch(batch, j)
	}
}

func (s *vectorSolver) advanceBatch(legs []*filter.Leg, j job) {
	b, t, lanes := s.flow.vector, &s.tape, len(legs)
	t.Reset()
	s.flow.reset()
	s.view = network.View[float32]{Tape: t, Weights: j.weights}
	s.lanes, s.flow.bendGrads, s.flow.trusted = s.lanes[:0], nil, j.trusted
	if effective := (b.field.Shared + b.field.Controlled) * lanes; len(j.effective) > 0 || j.byDraws {
		s.lanes = attention.Resized(s.lanes, effective+b.outputs*b.ends()*lanes)
		s.view.Grads, s.view.Lanes = s.lanes[:effective], lanes
		if j.byDraws {
			s.flow.bendGrads = s.lanes[effective:]
		}
	}
	z, states := t.Input(b.States, lanes)
	u, controls := t.Input(b.codeSize, lanes)
	s.spans = s.spans[:0]
	for lane, leg := range legs {
		attention.SetLane(states, lane, lanes, leg.State)
		attention.SetLane(controls, lane, lanes, leg.Control)
		s.spans = append(s.spans, leg.Span)
	}
	n, params := b.States, len(legs[0].Sensitivity)/b.States
	plain := params == 0 && !slices.ContainsFunc(legs, func(leg *filter.Leg) bool { return len(leg.Transition) > 0 })
	end, field := z, s.flow.bind(&s.view, u, s.spans, j.step)
	if plain {
		s.flow.batch.Advance(t, field, z, s.flow.spans)
	} else {
		end = s.flow.batch.Solve(t, field, z, s.flow.spans)
	}
	for lane, leg := range legs {
		attention.GetLane(leg.State, t.Value(end), lane, lanes)
	}
	if plain {
		return
	}

	s.transitions, s.jacobians = attention.Resized(s.transitions, lanes*n*n), attention.Resized(s.jacobians, lanes*n*params)
	for row := range n {
		t.ClearDerivatives()
		clear(s.lanes)
		for lane := range lanes {
			t.Grad(end)[row*lanes+lane] = 1
		}
		t.Backward()
		for lane := range lanes {
			attention.GetLane(s.transitions[(lane*n+row)*n:][:n], t.Grad(z), lane, lanes)
		}
		byParam := t.Grad(u)
		if len(j.effective) > 0 {
			byParam = s.lanes
			for i, e := range j.effective { // ascending, so rows only move up
				copy(byParam[i*lanes:][:lanes], byParam[e*lanes:])
			}
		}
		if j.byDraws {
			byParam = s.alongDraws(byParam, lanes)
		}
		if params > 0 {
			rows := kernels.Matrix[float32]{Data: s.jacobians[row*params:], Rows: lanes, Cols: params, Stride: n * params}
			kernels.Transpose(rows, kernels.Dense(byParam, params, lanes))
		}
	}
	for lane, leg := range legs {
		transition, jacobian := s.transitions[lane*n*n:][:n*n], s.jacobians[lane*n*params:][:n*params]
		copy(leg.Transition, transition)
		kernels.Affine(jacobian, transition, leg.Sensitivity, nil, n, n, params, kernels.Accumulate)
		copy(leg.Sensitivity, jacobian)
	}
}

// alongDraws returns the lanes' derivatives by the control, above those along each draw of the weights.
func (s *vectorSolver) alongDraws(byControl []float32, lanes int) []float32 {
	b := s.flow.vector
	s.stacked = attention.Resized(s.stacked, len(byControl)+b.draws.Rows*lanes)
	byDraw := s.stacked[copy(s.stacked, byControl):]
	kernels.Affine(byDraw, b.draws.Of(s.view.Weights), s.lanes[b.firstUncertain()*lanes:], nil, b.draws.Rows, b.draws.Cols, lanes, kernels.Set)
	return s.stacked
}

// resized returns n elements of any value, in s's memory if they fit.

// lanes returns how many states make a batch on a tape.
func (m *process) lanes() int {
	if m.Space.IsField() {
		return 1
	}
	return batchLanes
}
