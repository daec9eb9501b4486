// Package network lays named matrices out in one flat slice of weights, and
// records layers over them on a tape.
package network

import (
	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

// A Slot is the place of one matrix in the flat weights.
type Slot struct{ Offset, Rows, Cols int }

// End returns the offset just past the slot.
func (s Slot) End() int { return s.Offset + s.Rows*s.Cols }

// Of returns the slot's part of flat.
func (s Slot) Of(flat []float32) []float32 { return flat[s.Offset:s.End()] }

// Elements returns those of some weights that lie in the slot, as [autodiff.Tape.LaneParam] takes them.
func (s Slot) Elements(weights []int) (elements []kernels.Term) {
	for i, w := range weights {
		if w >= s.Offset && w < s.End() {
			at, cols := int32(w-s.Offset), int32(s.Cols)
			elements = append(elements, kernels.Term{Dst: int32(i), A: at / cols, B: at % cols})
		}
	}
	return elements
}

// A Layout hands out slots. The zero value is empty.
type Layout struct {
	Blocks  []model.Block
	Size    int
	spreads []float64
}

// Add appends a matrix whose elements start as normal draws with the given
// standard deviation.
func (l *Layout) Add(name string, rows, cols int, spread float64) Slot {
	slot := Slot{l.Size, rows, cols}
	l.Blocks, l.spreads = append(l.Blocks, model.Block{Name: name, Rows: rows, Cols: cols}), append(l.spreads, spread)
	l.Size = slot.End()
	return slot
}

// Draw returns starting weights.
func (l *Layout) Draw(key random.Key) []float32 {
	weights := make([]float32, 0, l.Size)
	for i, block := range l.Blocks {
		r := key.With(block.Name).Rand()
		for range block.Rows * block.Cols {
			weights = append(weights, float32(l.spreads[i]*r.NormFloat64()))
		}
	}
	return weights
}

// Decay sets the weight decay of each matrix. A bias, or any other single column, keeps its own.
func (l *Layout) Decay(decays []float32, decay float32) {
	for _, block := range l.Blocks {
		if block.Cols > 1 {
			flat.Fill(decays[:block.Len()], decay)
		}
		decays = decays[block.Len():]
	}
}

// A View puts weights on a tape.
type View[T autodiff.Float] struct {
	*autodiff.Tape[T]
	Weights []T
	// Grads, unless nil, gathers the weights' gradient.
	Grads []T
	// Wanted, unless nil, lists the only weights whose gradients are found. Grads then has a row
	// for each of them, in which each lane's gradient is kept apart.
	Wanted []int
}

// Var records a slot as a leaf.
func (v *View[T]) Var(s Slot) autodiff.Var {
	value := v.Weights[s.Offset:s.End()]
	switch {
	case v.Grads == nil:
		return v.Param(value, nil, s.Rows, s.Cols)
	case v.Wanted != nil:
		return v.LaneParam(value, v.Grads, s.Rows, s.Cols, s.Elements(v.Wanted))
	}
	return v.Param(value, v.Grads[s.Offset:s.End()], s.Rows, s.Cols)
}
