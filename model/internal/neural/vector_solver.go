package neural

import (
	"cmp"
	"slices"

	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/model/internal/network"
)

// batchLanes fills the vector units, while a step's values still fit in cache.
const batchLanes = 32

// vectorSolver finds Jacobians in reverse mode: a backward pass for each state
// gives one row for every leg of a batch, whatever the number of parameters.
type vectorSolver struct {
	*vector
	flow        vectorFlow[float32]
	tape        autodiff.Tape[float32]
	view        network.View[float32]
	spans       []float64
	folded      []float32
	grads       []float32 // each lane's, by the job's effective weights and then by any bends
	stacked     []float32
	transitions []float32
	jacobians   []float32
}

func (b *vector) newSolver() solver { return &vectorSolver{vector: b} }

// begin empties the tape, and readies the weights and the room for their gradients.
func (s *vectorSolver) begin(legs []*filter.Leg, j job) {
	s.tape.Reset()
	s.flow.reset()
	s.flow.vector, s.flow.bendGrads, s.flow.trusted = cmp.Or(j.narrow, s.vector), nil, j.trusted
	s.view = network.View[float32]{Tape: &s.tape, Weights: j.weights}
	control := legs[0].Control
	s.flow.folded = j.folds && !slices.ContainsFunc(legs, func(leg *filter.Leg) bool { return !slices.Equal(leg.Control, control) })
	if s.flow.folded {
		s.folded = s.flow.fold(s.folded[:0], j.weights, control)
		s.view.Weights = s.folded
	}
	effective := len(j.effective) * len(legs)
	s.grads = flat.Resized(s.grads, effective)
	if j.byDraws {
		s.grads = flat.Resized(s.grads, effective+s.outputs*s.ends()*len(legs))
		s.flow.bendGrads = s.grads[effective:]
	}
	if effective > 0 {
		s.view.Grads, s.view.Wanted = s.grads[:effective], j.effective
	}
}

func (s *vectorSolver) advance(legs []*filter.Leg, j job) {
	s.begin(legs, j)
	t, lanes, record := &s.tape, len(legs), s.tape.Const
	if j.byControl {
		record = t.Input
	}
	z, states := t.Input(s.States, lanes)
	u, controls := record(s.codeSize, lanes)
	s.spans = s.spans[:0]
	for lane, leg := range legs {
		attention.SetLane(states, lane, lanes, leg.State)
		attention.SetLane(controls, lane, lanes, leg.Control)
		s.spans = append(s.spans, leg.Span)
	}
	n, params := s.States, len(legs[0].Sensitivity)/s.States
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

	s.transitions, s.jacobians = flat.Resized(s.transitions, lanes*n*n), flat.Resized(s.jacobians, lanes*n*params)
	for row := range n {
		t.ClearDerivatives()
		clear(s.grads)
		for lane := range lanes {
			t.Grad(end)[row*lanes+lane] = 1
		}
		t.Backward()
		for lane := range lanes {
			attention.GetLane(s.transitions[(lane*n+row)*n:][:n], t.Grad(z), lane, lanes)
		}
		byParam := s.grads
		if j.byControl {
			byParam = t.Grad(u)
		}
		if j.byDraws {
			byParam = s.alongDraws(byParam, j.weights, lanes)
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
func (s *vectorSolver) alongDraws(byControl, weights []float32, lanes int) []float32 {
	s.stacked = flat.Resized(s.stacked, len(byControl)+s.draws.Rows*lanes)
	byDraw := s.stacked[copy(s.stacked, byControl):]
	kernels.Affine(byDraw, s.draws.Of(weights), s.grads, nil, s.draws.Rows, s.draws.Cols, lanes, kernels.Set)
	return s.stacked
}

// lanes returns how many states make a batch on a tape.
func (m *process) lanes() int {
	if m.Space.IsField() {
		return 1
	}
	return batchLanes
}

// batches returns how many of those so many states make.
func (m *process) batches(states int) int { return (states + m.lanes() - 1) / m.lanes() }
