package ode

import (
	"math"

	"condp/internal/autodiff"
)

// A Field is the right-hand side of a batch of problems, one in each lane.
type Field[T autodiff.Float] interface {
	// Rate records dz/dt on t. times holds each lane's time, for this call only.
	Rate(t *autodiff.Tape[T], times []float64, z autodiff.Var) autodiff.Var
}

// A Span is one lane's interval, cut into equal steps. It may run backwards.
type Span struct {
	From, To float64
	Steps    int
}

// NewSpan returns the interval with the fewest steps of at most longest.
func NewSpan(from, to, longest float64) Span {
	const slack = 1 - 1e-6 // so that rounding on a regular grid adds no step
	return Span{from, to, int(math.Ceil(math.Abs(to-from) / longest * slack))}
}

// keptSteps is the most steps whose stages a tape keeps. Longer solves keep one
// state for each so many steps, and compute the stages again when needed.
const keptSteps = 192

// A Batch solves many problems at once on a tape, so that the solution can be
// differentiated. Each lane takes its own steps, and its result does not depend
// on the others. A solve ends exactly on Span.To: to handle an event, end a span
// there, record the jump, and solve on.
type Batch[T autodiff.Float] struct {
	Method Tableau
	// Autonomous promises that no field looks at the times, and spares computing them.
	Autonomous bool

	parts   []part[T]
	spans   []Span
	times   []float64
	stages  []autodiff.Var
	terms   []autodiff.Var
	weights []T
}

// A part is a run of steps that the tape may ask for again.
type part[T autodiff.Float] struct {
	field       Field[T]
	spans       []Span
	first, last int
}

// Reset forgets earlier solves. Call it along with the tape's Reset.
func (b *Batch[T]) Reset() { b.parts, b.spans = b.parts[:0], b.spans[:0] }

// Solve records the flow of z over each lane's span. f must not change while
// the tape holds the result.
func (b *Batch[T]) Solve(t *autodiff.Tape[T], f Field[T], z autodiff.Var, spans []Span) autodiff.Var {
	steps := mostSteps(spans)
	if steps <= keptSteps {
		return b.run(t, part[T]{f, spans, 0, steps}, z)
	}
	b.spans = append(b.spans, spans...)
	spans = b.spans[len(b.spans)-len(spans):]
	for first := 0; first < steps; first += keptSteps {
		b.parts = append(b.parts, part[T]{f, spans, first, min(first+keptSteps, steps)})
		z = t.Recompute((*replay[T])(b), len(b.parts)-1, z)
	}
	return z
}

// Advance is Solve without derivatives. It overwrites z's value, and leaves the
// tape as it was. Every step uses the same memory, which so stays in cache.
func (b *Batch[T]) Advance(t *autodiff.Tape[T], f Field[T], z autodiff.Var, spans []Span) {
	mark := t.Mark()
	for step := range mostSteps(spans) {
		copy(t.Value(z), t.Value(b.run(t, part[T]{f, spans, step, step + 1}, z)))
		t.Rewind(mark)
	}
}

func mostSteps(spans []Span) (steps int) {
	for _, s := range spans {
		steps = max(steps, s.Steps)
	}
	return steps
}

type replay[T autodiff.Float] Batch[T]

func (r *replay[T]) Apply(t *autodiff.Tape[T], i int, z autodiff.Var) autodiff.Var {
	return (*Batch[T])(r).run(t, r.parts[i], z)
}

func (b *Batch[T]) run(t *autodiff.Tape[T], p part[T], z autodiff.Var) autodiff.Var {
	var sizes autodiff.Var
	for step := p.first; step < p.last; step++ {
		changed := step == p.first
		for _, s := range p.spans {
			changed = changed || s.Steps == step
		}
		if changed {
			sizes = stepSizes(t, z, p.spans, step)
		}
		b.stages = b.stages[:0]
		for i, row := range b.Method.A {
			if i == len(b.Method.A)-1 && b.Method.B[i] == 0 {
				break // serves only the error estimate
			}
			b.times = b.times[:0]
			if !b.Autonomous {
				for _, s := range p.spans {
					done := min(float64(step)+b.Method.C[i], float64(s.Steps))
					b.times = append(b.times, s.From+(s.To-s.From)*done/float64(max(s.Steps, 1)))
				}
			}
			b.stages = append(b.stages, p.field.Rate(t, b.times, b.move(t, z, sizes, row)))
		}
		z = b.move(t, z, sizes, b.Method.B)
	}
	return z
}

// stepSizes returns each lane's step in z's shape; zero once the lane has arrived.
func stepSizes[T autodiff.Float](t *autodiff.Tape[T], z autodiff.Var, spans []Span, step int) autodiff.Var {
	v, sizes := t.Const(t.Shape(z))
	for lane, s := range spans {
		if step < s.Steps {
			sizes[lane] = T((s.To - s.From) / float64(s.Steps))
		}
	}
	for at := len(spans); at < len(sizes); at += len(spans) {
		copy(sizes[at:], sizes[:len(spans)])
	}
	return v
}

// move returns z + sizes·Σ weights[i]·stages[i].
func (b *Batch[T]) move(t *autodiff.Tape[T], z, sizes autodiff.Var, weights []float64) autodiff.Var {
	b.terms, b.weights = b.terms[:0], b.weights[:0]
	for i, w := range weights {
		if w != 0 {
			b.terms, b.weights = append(b.terms, b.stages[i]), append(b.weights, T(w))
		}
	}
	if len(b.terms) == 0 {
		return z
	}
	return t.Step(z, sizes, b.weights, b.terms...)
}
