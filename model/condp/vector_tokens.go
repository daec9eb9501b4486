package condp

import (
	"math"

	"condp/model/internal/flat"
)

// vectorTokens is the tokeniser of a state of a few numbers.
type vectorTokens struct{ of *scale }

func (b vectorTokens) tokenSize() int { return 4 * b.of.shape.Channels }

// token gives each channel's value, whether it was measured, its last change,
// and the slope of that change.
func (b vectorTokens) token(dst, state, before []float32, span float64) {
	for c := range b.of.shape.Channels {
		if flat.Missing(state[c]) {
			continue
		}
		dst[4*c], dst[4*c+1] = state[c], 1
		if change := state[c] - before[c]; !flat.Missing(change) {
			dst[4*c+2], dst[4*c+3] = change, b.of.slope(float64(change), span)
		}
	}
}

// slope returns a change over its span, tamed for use in a token.
func (s *scale) slope(change, span float64) float32 {
	return float32(math.Asinh(change / (span + s.gap/20)))
}
