package ude

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

// profiled reports whether intervals are worth their many fits.
func (m *ude) profiled() bool {
	const mostParameters = 24
	return len(m.networks) == 0 && len(m.order) <= mostParameters
}

// quantile returns how many standard errors make a 95% interval. It is Student's, as the noise was estimated too.
func (t *trained) quantile() float64 {
	const fewest, many = 2, 1e4
	freedom := (t.likelihood.Values - t.likelihood.Parameters + float64(len(t.logs))) / t.dependence
	if t.likelihood.Values == 0 {
		freedom = many
	}
	return distuv.StudentsT{Sigma: 1, Nu: min(max(freedom, fewest), many)}.Quantile(upperTail)
}

// profileWork is that of all the profiles of a fit, in the filter's units.
const profileWork = 4e9

// profile returns the ends of the profile-likelihood interval of coordinate i (Bates and Watts, Nonlinear Regression Analysis and Its
// Applications, 1988, chapter 6). An end is infinite if the likelihood never falls that far. x is the optimum and precision the curvature
// there. rise must hold coordinate i, fit the others from where they are, and return how far the cost lies above the optimum's.
// If that takes more than its share of the work, in the filter that rise uses, the interval is symmetric.
func (m *ude) profile(f *sde.Filter, i int, x []float64, precision dense.Matrix, t *trained, rise func(x []float64) float64) (ends [2]float64) {
	const mostFits, near, farthest = 7, 0.03, 2 // the last in units, for the first fit and for each other coordinate
	covariance, wanted := dense.Inverse(precision).Row(i), t.quantile()
	defer func(budget float64) {
		if reach := wanted * math.Sqrt(covariance[i]*t.dependence); f.Work > f.Budget {
			ends = [2]float64{x[i] - reach, x[i] + reach}
		}
		f.Budget = budget
	}(f.Budget)
	f.Budget = f.Work + profileWork*m.effort/float64(len(m.order))
	for k, side := range [...]float64{-1, 1} {
		distance := wanted * math.Sqrt(covariance[i]*t.dependence)
		if m.axis(i).Bounded() {
			distance = min(distance, farthest)
		}
		// The root of twice the rise is nearly linear in the distance.
		inside, insideRoot, outside, outsideRoot := 0.0, 0.0, math.Inf(1), math.Inf(1)
		for range mostFits {
			from := slices.Clone(x)
			for j := range from {
				move := side * distance * covariance[j] / covariance[i]
				if j != i && m.axis(j).Bounded() {
					move = min(max(move, -farthest), farthest)
				}
				from[j] += move
			}
			root := math.Sqrt(2 * max(rise(from), 0) / t.dependence)
			if math.Abs(root/wanted-1) < near {
				distance, outside = distance*wanted/root, distance
				break
			}
			if root < wanted {
				inside, insideRoot = distance, root
			} else {
				outside, outsideRoot = distance, root
			}
			if math.IsInf(outside, 1) {
				distance *= min(1.1*wanted/root, 2)
			} else {
				distance = inside + (outside-inside)*max((wanted-insideRoot)/(outsideRoot-insideRoot), 0.2)
			}
		}
		ends[k] = x[i] + side*distance
		if math.IsInf(outside, 1) {
			ends[k] = math.Inf(int(side))
		}
	}
	return ends
}
