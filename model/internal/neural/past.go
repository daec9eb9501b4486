package neural

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
)

// Carry makes the predictor a [model.Carrier]. A Past is the control, and then the filter's state, its covariance and its
// sensitivities. There is none unless a state is hidden, as the latest measurements then say all.
func (p *predictor) Carry(t model.Trajectory, code model.Code) (past []float64) {
	track := p.trackOf(t)
	if p.States == p.Space.Channels || track == nil {
		return nil
	}
	track.Control = flat.Converted[float32](code.Mean)
	p.use(job{weights: p.weights, byControl: true, byDraws: p.hasPosterior()})
	p.filter.KeepSensitivity = true
	p.run([]*filter.Track{track}, func(int, []*filter.Track) {
		end := track.Nodes[len(track.Nodes)-1]
		past = slices.Concat(flat.Converted[float64](slices.Concat(track.Control, end.State)), end.Covariance, flat.Converted[float64](end.Sensitivity))
	})
	return past
}

// trackOf returns that of a trajectory's measured times, which begins at any Past. It is nil if there is nothing, or the Past is damaged.
func (p *predictor) trackOf(t model.Trajectory) *filter.Track {
	t = t.Measured()
	if t.Past == nil {
		if len(t.Times) == 0 {
			return nil
		}
		return p.Track(t)
	}
	n, k, columns := p.Width(), p.codeSize, p.codeSize
	if p.hasPosterior() {
		columns += p.draws.Rows
	}
	if len(t.Past) != k+n*(1+n+columns) || !kernels.Finite(floats.Sum(t.Past)) {
		return nil
	}
	t.Times, t.Values = append([]float64{t.PastTime}, t.Times...), append(slices.Repeat([]float64{math.NaN()}, p.Space.Width()), t.Values...)
	track, single := p.Track(t), flat.Converted[float32](t.Past)
	track.From = &filter.Origin{Control: single[:k], State: single[k:][:n], Covariance: t.Past[k+n:][:n*n], Sensitivity: single[k+n+n*n:]}
	return track
}
