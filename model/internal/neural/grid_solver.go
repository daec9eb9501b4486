package neural

import (
	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/model/internal/network"
)

// gridSolver finds Jacobians in forward mode, as a grid has far more values than
// the field has effective weights. It records one step at a time, and carries
// every tangent across it while the step is in cache.
type gridSolver struct {
	flow     *gridFlow[float32]
	tape     autodiff.Tape[float32]
	state    []float32 // Fourier coefficients
	tangents []float32 // the same, for each parameter
}

func (*grid) prune(j job) job { return j }

func (b *grid) newSolver() solver { return &gridSolver{flow: newGridFlow[float32](b)} }

func (s *gridSolver) advance(legs []*filter.Leg, j job) {
	for _, leg := range legs {
		s.advanceLeg(leg, j)
	}
}

func (s *gridSolver) advanceLeg(leg *filter.Leg, j job) {
	f, t, width := s.flow, &s.tape, len(leg.State)
	params := len(leg.Sensitivity) / width
	t.Reset()
	f.reset()
	u := t.Param(leg.Control, nil, f.codeSize, 1)
	field, steps := f.bind(&network.View[float32]{Tape: t, Weights: j.weights}, u, leg.Span, j.step, j.effective)
	bound := t.Mark()

	s.state, s.tangents = flat.Resized(s.state, width), flat.Resized(s.tangents, params*width)
	sensitivity, tangents := kernels.Dense(leg.Sensitivity, width, params), kernels.Dense(s.tangents, params, width)
	kernels.Transpose(tangents, sensitivity)
	s.transform(f.analyse, s.state, leg.State)
	s.transform(f.analyse, s.tangents, s.tangents)
	for range steps {
		z := t.Param(s.state, nil, f.States, f.Space.Points())
		next := field.Apply(t, 0, z)
		for p := range params {
			t.ClearDerivatives()
			copy(t.Tangent(z), tangents.Row(p))
			if j.byControl {
				t.Tangent(u)[p] = 1
			} else {
				s.seed(field, j.effective[p])
			}
			t.Forward(autodiff.Mark{})
			copy(tangents.Row(p), t.Tangent(next))
		}
		copy(s.state, t.Value(next))
		t.Rewind(bound)
	}
	s.transform(f.synthesise, leg.State, s.state)
	s.transform(f.synthesise, s.tangents, s.tangents)
	kernels.Transpose(sensitivity, tangents)
}

// seed sets the tangent of effective weight e to 1.
func (s *gridSolver) seed(field *gridField[float32], e int) {
	for i, slot := range field.units.Slots() {
		if e < slot.End() {
			s.tape.Tangent(field.bound[i])[e-slot.Offset] = 1
			return
		}
	}
	s.tape.Tangent(field.terms)[e-field.controlled.Offset] = 1
}

// transform maps each grid of src into dst, which may be src.
func (s *gridSolver) transform(by *autodiff.Separable[float32], dst, src []float32) {
	t, points := &s.tape, s.flow.Space.Points()
	mark := t.Mark()
	for at := 0; at < len(src); at += points {
		copy(dst[at:], t.Value(t.Transform(by, t.Param(src[at:], nil, 1, points))))
		t.Rewind(mark)
	}
}
