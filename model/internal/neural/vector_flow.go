package neural

import (
	"math"

	"github.com/samber/lo"

	"condp/internal/autodiff"
	"condp/internal/ode"
	"condp/model/internal/attention"
	"condp/model/internal/flat"
	"condp/model/internal/network"
)

// vectorFlow solves by RK4.
type vectorFlow[T autodiff.Float] struct {
	*vector
	batch  ode.Batch[T]
	fields recycled[vectorField[T]]
	knowns recycled[knownField[T]]
	spans  []ode.Span
	// bendGrads, unless nil, gathers each lane's gradient by the bends of [posteriorTask].
	bendGrads []T
	trusted   float64 // as in a job
	folded    bool    // the weights are the effective ones of the lanes' one control
}

func (f *vectorFlow[T]) reset() {
	f.batch.Reset()
	f.batch.Method, f.batch.Autonomous, f.fields.used, f.knowns.used = ode.RK4, true, 0, 0
}

func (f *vectorFlow[T]) solve(v *network.View[T], z, u autodiff.Var, spans []float64, step float64) autodiff.Var {
	field := f.bind(v, u, spans, step)
	return f.batch.Solve(v.Tape, field, z, f.spans)
}

// bind records the field under u, and sets f.spans.
func (f *vectorFlow[T]) bind(v *network.View[T], u autodiff.Var, spans []float64, step float64) ode.Field[T] {
	lanes := len(spans)
	perState := func(value func(c int) float64) autodiff.Var {
		constant, values := v.Const(f.States, lanes)
		for c := range f.States {
			flat.Fill(values[c*lanes:][:lanes], T(value(c)))
		}
		return constant
	}
	field := f.fields.next()
	*field = vectorField[T]{
		vector: f.vector, bends: autodiff.None, limit: T(max(f.clip, f.trusted)), ones: v.Filled(1, lanes, 1),
		slopes:  perState(func(c int) float64 { return f.warps[c].Slope }),
		offsets: perState(func(c int) float64 { return f.warps[c].Offset }),
		gains:   perState(func(c int) float64 { return f.warps[c].Gain }),
		shifts:  v.Filled(f.States, lanes, -network.GateRange),
	}
	if f.folded {
		field.output = v.Var(network.Slot{Offset: f.last.Offset, Rows: f.outputs, Cols: f.last.Cols})
	} else {
		field.output, field.control = v.Var(f.last), attention.WithOne(v.Tape, u)
	}
	if f.bendGrads != nil {
		bends := network.Slot{Rows: f.outputs, Cols: f.ends()}
		field.bends = v.LaneParam(v.Value(v.Filled(bends.Rows, bends.Cols, 0)), f.bendGrads, bends.Rows, bends.Cols, bends.Elements(lo.Range(bends.End())))
		field.rangeSlopes = perState(func(c int) float64 { slope, _ := f.toRange(c); return slope })
		field.rangeOffsets = perState(func(c int) float64 { _, offset := f.toRange(c); return offset })
	}
	field.bound = v.BindUnits(f.units)
	f.spans = f.spans[:0]
	for _, span := range spans {
		f.spans = append(f.spans, newSpan(span, step))
	}
	if f.known != nil {
		known := f.knowns.next()
		known.bind(v, field, lanes)
		return known
	}
	return field
}

// vectorField is the field of one batch of controls.
type vectorField[T autodiff.Float] struct {
	*vector
	bound                            network.BoundUnits
	limit                            T            // at which the state is clipped
	ones, control, output            autodiff.Var // control is None where it is folded into output
	slopes, offsets, gains, shifts   autodiff.Var // of the warps
	bends, rangeSlopes, rangeOffsets autodiff.Var // bends is None unless their gradient is wanted
}

func (f *vectorField[T]) Rate(t *autodiff.Tape[T], _ []float64, z autodiff.Var) autodiff.Var {
	clipped := t.Clip(z, -f.limit, f.limit)
	return f.bent(t, f.mix(t, f.features(t, clipped, clipped)), z, autodiff.None)
}

// bent adds the bends to the last layer's outputs. They are zero, and only their gradient counts.
// seen masks the states, unless it is None.
func (f *vectorField[T]) bent(t *autodiff.Tape[T], outputs, z, seen autodiff.Var) autodiff.Var {
	if f.bends == autodiff.None {
		return outputs
	}
	place := masked(t, seen, t.AddMul(f.rangeOffsets, f.rangeSlopes, z))
	beyond := t.Clip(t.Shift(t.Stack(place, t.Scale(-1, place)), -1), 0, math.MaxFloat32)
	return t.Add(outputs, t.Dense(f.bends, autodiff.None, t.Mul(beyond, beyond), autodiff.Linear))
}

// features records φ: the units of z, and the monomials of plain.
func (f *vectorField[T]) features(t *autodiff.Tape[T], z, plain autodiff.Var) autodiff.Var {
	warped := t.AddMul(f.shifts, f.gains, t.Log(t.Clip(t.AddMul(f.offsets, f.slopes, z), network.WarpFloor, network.WarpCeiling)))
	return t.Stack(f.ones, plain, t.Products(&f.squares, plain, plain), network.ApplyUnits(t, f.bound, warped, z))
}

// mix records (W₀ + Σ u_k·W_k)·features.
func (f *vectorField[T]) mix(t *autodiff.Tape[T], features autodiff.Var) autodiff.Var {
	outputs := t.Dense(f.output, autodiff.None, features, autodiff.Linear)
	if f.control == autodiff.None {
		return outputs
	}
	return t.Products(f.mixture, outputs, f.control)
}
