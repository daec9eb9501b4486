package neural

import (
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/network"
)

// prune leaves out the units whose gate and gain are both zero, as about half are once Gauss–Newton steps have closed
// them. Such a unit and all its derivatives are zero, so no result changes. Each slot keeps its offset, and shrinks.
func (b *vector) prune(j job) job {
	if j.byDraws {
		j.effective = b.uncertainWeights()
	}
	live := b.liveUnits(j.weights)
	if len(live) == b.fieldWidth {
		return j
	}
	narrow, weights := *b, slices.Clone(j.weights)
	places := slices.Repeat([]int{-1}, b.last.End()) // of the weights, in the narrow field
	move := func(to, from, n int) {
		for i := range n {
			weights[to+i], places[from+i] = j.weights[from+i], to+i
		}
	}
	units := &narrow.units
	for _, slot := range []*network.Slot{&units.Gate.Weight, &units.Gate.Bias, &units.Gain.Weight, &units.Gain.Bias} {
		for rank, unit := range live {
			move(slot.Offset+rank*slot.Cols, slot.Offset+unit*slot.Cols, slot.Cols)
		}
		slot.Rows = len(live)
	}
	move(b.firstUncertain(), b.firstUncertain(), b.last.Offset-b.firstUncertain())
	first := b.firstUnit()
	narrow.last.Cols = first + len(live)
	for row := range b.last.Rows {
		to, from := b.last.Offset+row*narrow.last.Cols, b.last.Offset+row*b.last.Cols
		move(to, from, first)
		for rank, unit := range live {
			move(to+first+rank, from+first+unit, 1)
		}
	}
	j.narrow, j.weights, j.effective = &narrow, weights, slices.Clone(j.effective)
	for i, e := range j.effective {
		j.effective[i] = places[e]
	}
	return j
}

// liveUnits returns the first unit, and any other that has a weight.
func (b *vector) liveUnits(weights []float32) (live []int) {
	for unit := range b.fieldWidth {
		for _, slot := range b.units.Slots() {
			own := slot.Of(weights)[unit*slot.Cols:][:slot.Cols]
			if unit == 0 || slices.ContainsFunc(own, func(w float32) bool { return w != 0 }) {
				live = append(live, unit)
				break
			}
		}
	}
	return live
}

// fold appends the effective weights under a control to dst: the shared ones, and then W₀ + Σ u_k·W_k.
func (b *vector) fold(dst, weights, control []float32) []float32 {
	size := b.outputs * b.last.Cols
	dst = append(dst, weights[:b.last.Offset+size]...)
	for k, u := range control {
		kernels.AddScaled(dst[b.last.Offset:], u, b.last.Of(weights)[(k+1)*size:])
	}
	return dst
}
