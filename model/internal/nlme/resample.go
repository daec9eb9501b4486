package nlme

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/model/internal/dense"
	"condp/numerics/random"
)

// Each block of so many draws is picked from twice as many proposals, so a draw does not depend on how many others there are.
const resampledBlock = 256

// A Posterior is what a subject's own coordinates follow, given all its data, where those are too few for Laplace's Gaussian.
// The subject must have no unknown starts and no process noise.
type Posterior struct {
	Prior, Laplace Gaussian
	Weight         float64 // of the data's cost
}

// resample returns a block of draws of the own coordinates, as multiples of their first moves. It is sampling importance
// resampling. Half of the proposals are Laplace's and half the prior's, which bounds the weights (Hesterberg, Technometrics 37, 1995):
//
//	weight(x) ∝ likelihood(x)·prior(x) / (laplace(x) + prior(x))
//
// It is nil if no proposal has a solution.
func (d *drawer) resample(key random.Key) (block [][]float64) {
	sources, own := [2]Gaussian{d.Posterior.Laplace, d.Posterior.Prior}, len(d.Posterior.Prior.Mean)
	roots := [2]dense.Matrix{dense.InverseRoot(sources[0].Precision), dense.InverseRoot(sources[1].Precision)}
	proposals, weights, normals := make([][]float64, 2*resampledBlock), make([]float64, 2*resampledBlock), make([]float64, own)
	for i := range proposals {
		from := i / resampledBlock
		fillNormals(normals, key.At(from), i%resampledBlock)
		x := slices.Clone(d.survey.x)
		copy(x, dense.Moved(sources[from].Mean, 1, dense.TMulVec(roots[from], normals)))
		var densities [2]float64
		for k, g := range sources {
			densities[k] = -g.Penalty(x[:own]) - dense.LogDiagonal(roots[k])
		}
		weights[i] = densities[1] - floats.LogSumExp(densities[:]) - d.Posterior.Weight*d.survey.replay(d.filter, point{x: x}, d.filter.Replay)
		proposals[i] = dense.MulVec(roots[0], dense.MulVec(sources[0].Precision, dense.Moved(x[:own], -1, sources[0].Mean)))
	}
	total := floats.LogSumExp(weights)
	if math.IsInf(total, 0) || math.IsNaN(total) {
		return nil
	}
	r := key.Rand()
	next := r.Float64()
	for i, weight := range weights { // systematically, as a comb of even teeth
		for next -= resampledBlock * math.Exp(weight-total); next < 0 && len(block) < resampledBlock; next++ {
			block = append(block, proposals[i])
		}
	}
	r.Shuffle(len(block), func(i, j int) { block[i], block[j] = block[j], block[i] })
	return block
}
