package neural

import (
	"math"
	"slices"

	"condp/internal/linear"
	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
)

// predictor is the trained model.
type predictor struct {
	*engine
	weights []float32
	graph   *graph[float32]
}

// A reading is what the context encoder makes of one track.
type reading struct{ mean, precision, summary []float32 }

// read encodes tracks that are not empty. codes[i] may be nil.
func (p *predictor) read(tracks []*filter.Track, codes []*model.Code) []reading {
	const batch = 64
	g, readings := p.graph, make([]reading, 0, len(tracks))
	for group := range slices.Chunk(tracks, batch) {
		g.begin(p.weights, nil)
		code, values := g.Const(p.codeSize, len(group))
		contexts := make([]attention.Context, len(group))
		for lane, t := range group {
			latest := p.latest(t)
			if n := len(latest.Times); latest.From != nil && n > 1 { // whose first time has no value
				latest = p.Part(&latest, 1, n)
			}
			contexts[lane] = p.Context(&latest)
			if c := codes[len(readings)+lane]; c != nil {
				attention.SetLane(values, lane, len(group), flat.Converted[float32](c.Mean))
			}
		}
		o, summary := g.Encode(&g.encoder, contexts, code)
		for lane := range group {
			r := reading{make([]float32, p.codeSize), make([]float32, p.codeSize), make([]float32, attention.Width)}
			attention.GetLane(r.mean, g.Value(o.Mean), lane, len(group))
			attention.GetLane(r.precision, g.Value(o.Precision), lane, len(group))
			attention.GetLane(r.summary, g.Value(summary), lane, len(group))
			readings = append(readings, r)
		}
	}
	return readings
}

// latest returns the end of a track that the encoder reads.
func (m *process) latest(t *filter.Track) filter.Track {
	return m.Part(t, max(0, len(t.Times)-attention.ContextSize), len(t.Times))
}

// joined returns the code that weighs c, which may be nil, and the readings by
// their precisions. It is fuse for a code with a full covariance.
func (m *process) joined(c *model.Code, readings ...reading) model.Code {
	n := m.codeSize
	joint := model.Code{Mean: make([]float64, n), Precision: make([]float64, n*n)}
	if c != nil {
		copy(joint.Mean, c.Mean)
		copy(joint.Precision, c.Precision)
	}
	gradient := make([]float64, n)
	for _, r := range readings {
		for k, precision := range r.precision {
			joint.Precision[k*n+k] += float64(precision)
			gradient[k] += float64(precision) * (float64(r.mean[k]) - joint.Mean[k])
		}
	}
	if factor := slices.Clone(joint.Precision); linear.Cholesky(factor, n) {
		linear.SolveCholesky(factor, n, gradient)
		for k, v := range gradient {
			joint.Mean[k] += v
		}
	}
	return joint
}

// factor returns the Cholesky factor of a code's precision, which is NaN if there is none.
func (m *process) factor(c model.Code) []float64 {
	factor := slices.Clone(c.Precision)
	if !linear.Cholesky(factor, m.codeSize) {
		flat.Fill(factor, math.NaN())
	}
	return factor
}
