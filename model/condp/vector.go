package condp

import (
	"cmp"
	"math"

	"condp/model/internal/network"
	"condp/model/internal/newton"
	"condp/numerics/autodiff"
	"condp/numerics/ode"
)

const (
	defaultWidth = 32
	// maxQuadraticStates keeps the products of pairs of states to 78.
	maxQuadraticStates = 12
	// minClip is how many standard deviations the field sees at least. Beyond,
	// it is constant, which keeps a wrong field's solutions finite.
	minClip = 6
	// networkDecay falls on the network and not on the monomials, so that the
	// simple law wins where it fits.
	networkDecay = 0.3
)

// vector is the backbone of a state of a few numbers:
//
//	dz/dt = (W₀ + Σ u_k·W_k)·φ(z)
//
// φ is the monomials of degree 2 or less beside the units of a network.
type vector struct {
	*process
	hidden    network.Layer
	last      network.Slot // W₀ above each W_k
	squares   autodiff.Pairs
	mixture   *autodiff.Pairs
	monomials int
	clip      float64
}

func newVector(m *process, width int) *vector {
	b := &vector{process: m, mixture: autodiff.Mixture(m.codeSize+1, m.states), clip: max(minClip, 1.5*m.reach)}
	for i := range m.states {
		for j := range i + 1 {
			if i == j || m.states <= maxQuadraticStates {
				b.squares.Add(b.squares.Rows(), i, j)
			}
		}
	}
	width, b.monomials = cmp.Or(width, defaultWidth), 1+m.states+b.squares.Rows()
	b.hidden = m.layout.AddLayer("field.hidden", m.states, width, autodiff.SiLU, 1)
	b.last = m.layout.Add("field.last", (m.codeSize+1)*m.states, b.monomials+width, 1e-3)
	return b
}

// start makes hidden states decay, and couples them to the channels: without
// that, no gradient would reach them.
func (b *vector) start(weights []float32) {
	for h := b.shape.Channels; h < b.states; h++ {
		c, last := h%b.shape.Channels, b.last.Of(weights)
		last[h*b.last.Cols+1+h], last[h*b.last.Cols+1+c], last[c*b.last.Cols+1+h] = -0.2, -0.5, 0.5
	}
}

// structure gives a group to each input of the network, so that it can ignore a
// state; to each monomial of each state; and to the network's part of each state.
// Those of the last layer have one group for W₀, and one for all W_k.
func (b *vector) structure() newton.Structure {
	s := newton.Structure{Shared: b.last.Offset, Controlled: b.states * b.last.Cols, CodeSize: b.codeSize}
	for i := range b.hidden.Weight.End() {
		s.Groups = append(s.Groups, i%b.states)
	}
	for range b.hidden.Bias.Rows {
		s.Groups = append(s.Groups, b.states)
	}
	for row := range b.last.Rows {
		first := b.states + 1 + (min(row/b.states, 1)*b.states+row%b.states)*(b.monomials+1)
		for feature := range b.last.Cols {
			s.Groups = append(s.Groups, first+min(feature, b.monomials))
		}
	}
	return s
}

func (b *vector) prior() (decays, precisions []float32) {
	decays = make([]float32, b.last.End())
	for i := range decays {
		if i < b.last.Offset || (i-b.last.Offset)%b.last.Cols >= b.monomials {
			decays[i] = networkDecay
		}
	}
	precisions = make([]float32, b.states+1+2*b.states*(b.monomials+1))
	for i := range precisions {
		precisions[i] = 1
	}
	return decays, precisions
}

func (b *vector) recipe() recipe {
	return recipe{
		fieldRounds: 30, fieldSteps: 50, fieldBatch: 64, fieldRate: 1e-2, iterations: 120,
		simulated: 256, elboSteps: 25, elboBatch: 16, surveyGaps: 2000, newtonGaps: 4000,
	}
}

func (b *vector) tokenSize() int { return 4 * b.shape.Channels }

// token gives each channel's value, whether it was measured, its last change,
// and the slope of that change.
func (b *vector) token(dst, state, before []float32, span float64) {
	for c := range b.shape.Channels {
		if missing(state[c]) {
			continue
		}
		dst[4*c], dst[4*c+1] = state[c], 1
		if change := state[c] - before[c]; !missing(change) {
			dst[4*c+2], dst[4*c+3] = change, float32(math.Asinh(float64(change)/(span+b.gap/20)))
		}
	}
}

// vectorFlow solves by RK4.
type vectorFlow[T autodiff.Float] struct {
	*vector
	batch  ode.Batch[T]
	fields []*vectorField[T] // one for each solve on the tape
	used   int
	spans  []ode.Span
}

func (f *vectorFlow[T]) reset() {
	f.batch.Reset()
	f.batch.Method, f.used = ode.RK4, 0
}

func (f *vectorFlow[T]) solve(v *network.View[T], z, u autodiff.Var, spans []float64, step float64) autodiff.Var {
	if f.used == len(f.fields) {
		f.fields = append(f.fields, new(vectorField[T]))
	}
	field := f.fields[f.used]
	f.used++
	*field = vectorField[T]{
		vector: f.vector, ones: v.Filled(1, len(spans), 1), control: withOne(v.Tape, u),
		weight: v.Var(f.hidden.Weight), bias: v.Var(f.hidden.Bias), output: v.Var(f.last),
	}
	f.spans = f.spans[:0]
	for _, span := range spans {
		f.spans = append(f.spans, newSpan(span, step))
	}
	return f.batch.Solve(v.Tape, field, z, f.spans)
}

// vectorField is the field of one batch of controls.
type vectorField[T autodiff.Float] struct {
	*vector
	ones, control, weight, bias, output autodiff.Var
}

func (f *vectorField[T]) Rate(t *autodiff.Tape[T], _ []float64, z autodiff.Var) autodiff.Var {
	z = t.Clip(z, T(-f.clip), T(f.clip))
	features := t.Stack(f.ones, z, t.Products(&f.squares, z, z), t.Dense(f.weight, f.bias, z, autodiff.SiLU))
	return t.Products(f.mixture, t.Dense(f.output, autodiff.None, features, autodiff.Linear), f.control)
}
