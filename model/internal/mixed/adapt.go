package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/numerics/kernels"
)

const (
	adaptIterations, adaptTolerance = 16, 0.01 // nats
	// A fit whose innovations have poorFit times their variance may sit in a wrong minimum. It is tried
	// again from farStart to either side, along the first few elements of the code.
	poorFit, farStart, farElements = 2, 2, 2
	// tailFreedom is that of the Student-t prior of a new code, as a few environments do not show how far others may lie.
	tailFreedom = 6
)

// A code is a Gaussian belief about the first elements of ξ.
type code struct {
	mean      []float64
	precision *mat.Dense
}

// A tuning is where a search for a code ended.
type tuning struct {
	code
	cost   float64 // the negative log of the likelihood and the prior
	misfit float64 // the innovations' mean square
}

// adapt tunes a code from its population's prior.
func (m *member) adapt(f *filter, s *site) tuning {
	prior := code{mean: make([]float64, m.codeSize)}
	prior.precision, _ = m.prior(s.design)
	best := m.tune(f, s, prior, true, prior.mean)
	for k := 0; k < min(farElements, m.codeSize) && best.misfit > poorFit; k++ {
		for _, side := range [...]float64{-farStart, farStart} {
			start := slices.Clone(prior.mean)
			start[k] = side
			if t := m.tune(f, s, prior, true, start); t.cost < best.cost {
				best = t
			}
		}
	}
	return best
}

// tune takes Gauss–Newton steps from a start. The prior is Gaussian, unless it has tails.
func (m *member) tune(f *filter, s *site, prior code, tails bool, start []float64) tuning {
	best, basis, at := tuning{prior, math.Inf(1), math.Inf(1)}, m.codeBasis(), start
	for i := range adaptIterations {
		b := f.survey(s, m.coordinates(s.design, at))
		if !kernels.Finite(b.cost) {
			break
		}
		surprise, grip := penalty(at, prior.mean, prior.precision), 1.0
		if core := float64(m.codeSize+tailFreedom) / 2; tails && surprise > core {
			surprise, grip = core*(1+math.Log(surprise/core)), core/surprise
		}
		curvature := product(basis.T(), product(b.curvature, basis))
		accumulate(curvature, grip, prior.precision)
		best = tuning{code{at, curvature}, b.cost + b.volume + surprise, 2 * b.cost / float64(max(b.count, 1))}
		slope := moved(timesTransposed(basis, b.gradient), grip, times(prior.precision, minus(at, prior.mean)))
		step := solve(curvature, slope)
		if !(dot(step, slope) > adaptTolerance) || i == adaptIterations-1 {
			break
		}
		length, _ := backtrack(stride(times(basis, step)), b.cost+grip*penalty(at, prior.mean, prior.precision), func(length float64) float64 {
			trial := moved(at, -length, step)
			return f.cost(s, m.coordinates(s.design, trial)) + grip*penalty(trial, prior.mean, prior.precision)
		})
		if length == 0 {
			break
		}
		at = moved(at, -length, step)
	}
	return best
}
