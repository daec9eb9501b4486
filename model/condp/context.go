package condp

import (
	"math"

	"condp/model/internal/filter"
	"condp/model/internal/flat"
)

// A context is a stretch of points as the encoder reads them.
type context struct {
	times  []float64
	tokens []float32
	// opening holds each point's token for when it comes first, with no past.
	opening []float32
}

// A tokeniser describes a measurement to the context encoder, given the latest
// earlier value of each channel and the time since the last point.
type tokeniser interface {
	tokenSize() int
	token(dst, state, before []float32, span float64)
}

// context describes a track's points.
func (m *process) context(t *filter.Track) context { return newContext(&m.scale, m.backbone, t) }

func newContext(m *scale, tokens tokeniser, t *filter.Track) context {
	size := tokens.tokenSize() + timeFeatures
	c := context{t.Times, make([]float32, len(t.Times)*size), make([]float32, len(t.Times)*size)}
	before, nothing := make([]float32, m.width()), make([]float32, m.width())
	flat.Fill(nothing, float32(math.NaN()))
	copy(before, nothing)
	for i, time := range t.Times {
		token, opening, state := c.tokens[i*size:][:size], c.opening[i*size:][:size], m.at(t, i)
		tokens.token(opening[timeFeatures:], state, nothing, 0)
		if i > 0 {
			span := time - t.Times[i-1]
			token[0], token[1], token[2] = 1, float32(math.Log1p(span/m.gap)), float32(math.Exp(-3*span/m.gap))
			tokens.token(token[timeFeatures:], state, before, span)
		}
		for j, v := range state {
			if !flat.Missing(v) {
				before[j] = v
			}
		}
	}
	return c
}

// part returns the points from i up to j, but no more than the last contextSize.
func (c context) part(i, j int) context {
	i, size := max(i, j-contextSize), len(c.tokens)/len(c.times)
	return context{c.times[i:j], c.tokens[i*size : j*size], c.opening[i*size : j*size]}
}
