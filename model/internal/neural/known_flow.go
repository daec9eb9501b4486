package neural

import (
	"math"
	"slices"

	"condp/internal/autodiff"
	"condp/model/internal/flat"
	"condp/model/internal/mechanism"
	"condp/model/internal/network"
)

// knownField is the field of one batch of controls under a user's equations.
type knownField[T autodiff.Float] struct {
	*vectorField[T]
	// The monomials are of origin + stretch·z, which is zero where the channel is. A
	// law that is sparse in the user's variables is then sparse here, and the
	// remainder has no reason to take over part of a known term.
	origin, stretch autodiff.Var
	masks           [][2]autodiff.Var // of each sight's states and features; None if it sees all
	variables       []mechanism.Row
	rates           []autodiff.Var
}

// monomialScale returns the origin and the stretch of state i.
func (m *process) monomialScale(i int) (origin, stretch float64) {
	zero := 0.0
	if i < m.Space.Channels && math.Abs(m.Mean[i]) < farFromZero*m.SD[i] {
		zero = m.Mean[i] / m.SD[i]
	}
	return zero / math.Hypot(1, zero), 1 / math.Hypot(1, zero)
}

// bind records what stays the same throughout a solve.
func (f *knownField[T]) bind(v *network.View[T], field *vectorField[T], lanes int) {
	f.vectorField = field
	k, states := f.known, f.States
	origin, origins := v.Const(states, lanes)
	stretch, stretches := v.Const(states, lanes)
	f.origin, f.stretch = origin, stretch
	for i := range states {
		at, by := f.monomialScale(i)
		flat.Fill(origins[i*lanes:][:lanes], T(at))
		flat.Fill(stretches[i*lanes:][:lanes], T(by))
	}
	mask := func(rows int, seen []bool) autodiff.Var {
		if !slices.Contains(seen, false) {
			return autodiff.None
		}
		mask := v.Filled(rows, lanes, 1)
		for i, ok := range seen {
			if !ok {
				clear(v.Value(mask)[i*lanes:][:lanes])
			}
		}
		return mask
	}
	f.masks = f.masks[:0]
	for _, sight := range k.sights {
		f.masks = append(f.masks, [2]autodiff.Var{mask(states, sight.states), mask(f.last.Cols, sight.monomials)})
	}

	f.variables = flat.Resized(f.variables, len(k.Sizes))
	set := func(parameters []int, moves autodiff.Var, first int) {
		for row, i := range parameters {
			f.variables[states+i] = mechanism.Row{Var: v.Map(v.Rows(moves, first+row, 1), k.values[i]), Factor: k.Sizes[states+i]}
		}
	}
	if len(k.own) > 0 {
		set(k.own, f.mix(v.Tape, v.Stack(f.ones, v.Filled(f.last.Cols-1, lanes, 0))), len(k.Parts))
	}
	if len(k.shared) > 0 {
		set(k.shared, v.Dense(v.Var(k.sharedSlot), autodiff.None, f.ones, autodiff.Linear), 0)
	}
}

func (f *knownField[T]) Rate(t *autodiff.Tape[T], _ []float64, state autodiff.Var) autodiff.Var {
	k, firstPart := f.known, f.known.FirstPart()
	z := t.Clip(state, -f.limit, f.limit)
	plain := t.AddMul(f.origin, f.stretch, z)
	for s, sight := range k.sights {
		states, features := f.masks[s][0], f.masks[s][1]
		outputs := f.mix(t, masked(t, features, f.features(t, masked(t, states, z), masked(t, states, plain))))
		outputs = f.bent(t, outputs, state, states)
		for _, part := range sight.parts {
			f.variables[firstPart+part] = mechanism.Row{Var: t.Rows(outputs, part, 1), Factor: k.Sizes[firstPart+part]}
		}
	}
	for i := range f.States {
		f.variables[i] = mechanism.Row{Var: t.Rows(z, i, 1), Factor: k.Spreads[i]}
		if i < f.Space.Channels {
			f.variables[i].Var = t.Shift(f.variables[i].Var, T(f.Mean[i]/f.SD[i]))
		}
	}
	f.rates = f.rates[:0]
	for i := range f.States {
		f.rates = append(f.rates, mechanism.RecordRate(t, k.Mechanism, i, f.Time/k.Spreads[i], f.variables, f.ones))
	}
	return t.Stack(f.rates...)
}

func masked[T autodiff.Float](t *autodiff.Tape[T], mask, x autodiff.Var) autodiff.Var {
	if mask == autodiff.None {
		return x
	}
	return t.Mul(mask, x)
}
