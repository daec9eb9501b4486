package neural

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/model/internal/filter"
	"condp/model/internal/flat"
)

// simulate replaces each track's measurements, after its first, by noisy ones of
// the field under its control. Where that diverges they are infinite.
func (e *engine) simulate(tracks []*filter.Track, r *rand.Rand) {
	legs, longest := make([]filter.Leg, len(tracks)), 0
	for i, t := range tracks {
		legs[i], longest = filter.Leg{State: slices.Clone(e.At(t, 0)), Control: t.Control}, max(longest, len(t.Times))
		for j, v := range legs[i].State {
			if flat.Missing(v) {
				legs[i].State[j] = float32(r.NormFloat64())
			}
		}
	}
	var moving []*filter.Leg
	for k := 1; k < longest; k++ {
		moving = moving[:0]
		for i, t := range tracks {
			if k < len(t.Times) {
				legs[i].Span, moving = t.Times[k]-t.Times[k-1], append(moving, &legs[i])
			}
		}
		e.Advance(moving)
		for i, t := range tracks {
			if k >= len(t.Times) {
				continue
			}
			values, lost := e.At(t, k), !filter.Finite(legs[i].State)
			for j, v := range legs[i].State {
				if lost {
					values[j] = float32(math.Inf(1))
				} else if !flat.Missing(values[j]) {
					values[j] = v + float32(math.Sqrt(e.filter.Measurement[j]+e.filter.Process[j]*legs[i].Span)*r.NormFloat64())
				}
			}
		}
	}
}
