package attention

import (
	"math"

	"condp/model/internal/filter"
	"condp/model/internal/flat"
)

// A Context is a stretch of points as the encoder reads them.
type Context struct {
	Times  []float64
	tokens []float32
	// opening holds each point's token for when it comes first, with no past.
	opening []float32
}

// TokenSize returns how many numbers describe a measurement to the encoder.
func (s *Units) TokenSize() int {
	if s.Space.IsField() {
		return 8 * s.Space.Channels
	}
	return 4 * s.Space.Channels
}

// Context describes a track's points. A token is made from a measurement, the
// latest earlier value of each channel, and the time since the last point.
func (s *Units) Context(t *filter.Track) Context {
	size, tokenise := s.TokenSize()+timeFeatures, s.vectorToken
	if s.Space.IsField() {
		tokenise = s.gridToken
	}
	c := Context{t.Times, make([]float32, len(t.Times)*size), make([]float32, len(t.Times)*size)}
	before, nothing := make([]float32, s.Width()), make([]float32, s.Width())
	flat.Fill(nothing, float32(math.NaN()))
	copy(before, nothing)
	for i, time := range t.Times {
		token, opening, state := c.tokens[i*size:][:size], c.opening[i*size:][:size], s.At(t, i)
		tokenise(opening[timeFeatures:], state, nothing, 0)
		if i > 0 {
			span := time - t.Times[i-1]
			token[0], token[1], token[2] = 1, float32(math.Log1p(span/s.Gap)), float32(math.Exp(-3*span/s.Gap))
			tokenise(token[timeFeatures:], state, before, span)
		}
		for j, v := range state {
			if !flat.Missing(v) {
				before[j] = v
			}
		}
	}
	return c
}

// Token describes point i alone.
func (c Context) Token(i int) []float32 {
	size := len(c.opening) / len(c.Times)
	return c.opening[i*size+timeFeatures : (i+1)*size]
}

// Part returns the points from i up to j, but no more than the last [ContextSize].
func (c Context) Part(i, j int) Context {
	i, size := max(i, j-ContextSize), len(c.tokens)/len(c.Times)
	return Context{c.Times[i:j], c.tokens[i*size : j*size], c.opening[i*size : j*size]}
}
