package newton

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

const (
	// maxRevision limits a precision's change in one step, as the evidence is
	// read off a point that is not yet the minimum.
	maxRevision = 4
	// minPrecision keeps standardised weights within a few hundred.
	minPrecision = 1e-4
	// negligible is the size, in conditional standard deviations, below which a
	// group whose precision keeps rising is closed.
	negligible = 0.3
)

// Penalty returns the negative log-prior of the weights and codes.
func (s Structure) Penalty(weights, codes, precisions []float32) (sum float64) {
	for i, group := range s.Groups {
		if precisions[group] < Closed {
			sum += float64(precisions[group]) * float64(weights[i]) * float64(weights[i]) / 2
		}
	}
	for _, v := range codes {
		sum += float64(v) * float64(v) / 2
	}
	return sum
}

// Reweigh sets next to the groups' precisions after a step, by MacKay's rule:
// the number of determined weights over their squared length.
func (s Structure) Reweigh(next, precisions, weights []float32, step Step) {
	squares, effects := make([]float64, len(next)), make([]float64, len(next))
	for i, group := range s.Groups {
		if w := float64(weights[i] + step.Weights[i]); precisions[group] < Closed {
			squares[group] += w * w
			effects[group] += math.Pow(w/float64(step.Spread[i]), 2)
		}
	}
	for group, now := range precisions {
		wanted := step.Determined[group] / squares[group]
		if now == Closed || effects[group] < negligible*negligible && !(wanted < float64(now)) {
			next[group] = Closed
			continue
		}
		next[group] = float32(max(min(wanted, float64(now)*maxRevision), float64(now)/maxRevision, minPrecision))
	}
}

// Whiten changes the codes' basis, and the weights to match, so that no
// environment's field changes and the first envs codes look like draws from a
// standard normal. covariance is the mean uncertainty of one code.
func (s Structure) Whiten(weights, codes, covariance []float32, envs int) {
	size := s.CodeSize
	mean, spread := make([]float64, size), mat.NewSymDense(size, nil)
	for i, v := range codes[:envs*size] {
		mean[i%size] += float64(v) / float64(envs)
	}
	for k := range size {
		for l := range k + 1 {
			sum := float64(covariance[k*size+l])
			for env := range envs {
				sum += (float64(codes[env*size+k]) - mean[k]) * (float64(codes[env*size+l]) - mean[l]) / float64(envs)
			}
			spread.SetSym(k, l, sum)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(spread, true) {
		return
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	sizes, old := eigen.Values(nil), make([]float64, size)
	for k, v := range sizes {
		sizes[k] = math.Sqrt(max(v, 1e-6)) // one environment has no spread at all
	}
	for ; len(codes) > 0; codes = codes[size:] {
		for k := range old {
			old[k] = float64(codes[k]) - mean[k]
		}
		for k := range old {
			codes[k] = float32(mat.Dot(axes.ColView(k), mat.NewVecDense(size, old)) / sizes[k])
		}
	}
	for i := s.Shared; i < s.Shared+s.Controlled; i++ {
		base := float64(weights[i])
		for k := range old {
			old[k] = float64(weights[i+(k+1)*s.Controlled])
			base += mean[k] * old[k]
		}
		weights[i] = float32(base)
		for k := range old {
			weights[i+(k+1)*s.Controlled] = float32(mat.Dot(axes.ColView(k), mat.NewVecDense(size, old)) * sizes[k])
		}
	}
}
