package attention

import (
	"math"

	"condp/model/internal/flat"
)

// vectorToken gives each channel's value, whether it was measured, its last change,
// and the slope of that change.
func (s *Units) vectorToken(dst, state, before []float32, span float64) {
	for c := range s.Space.Channels {
		if flat.Missing(state[c]) {
			continue
		}
		dst[4*c], dst[4*c+1] = state[c], 1
		if change := state[c] - before[c]; !flat.Missing(change) {
			dst[4*c+2], dst[4*c+3] = change, s.slope(float64(change), span)
		}
	}
}

// slope returns a change over its span, tamed for use in a token.
func (s *Units) slope(change, span float64) float32 {
	return float32(math.Asinh(change / (span + s.Gap/20)))
}
