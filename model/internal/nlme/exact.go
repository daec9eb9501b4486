package nlme

import (
	"slices"

	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

// exactGradient returns that of a subject's cost by its mean coordinates, under the exact likelihood and not FOCE's. By
// Fisher's identity it is the mean, over the posterior of η, of the gradient g at a given η. To second order that is
//
//	ḡ = g(η̂) + Σₖ [g(η̂ + mₖ) + g(η̂ − mₖ) − 2·g(η̂)]/2,
//
// where the mₖ are the posterior's independent moves. The mean of η lies a Newton step by ḡ from the mode η̂.
func (l *local) exactGradient(f *sde.Filter, prior Gaussian) []float64 {
	size, probe := len(l.x), l.probe()
	mode := probe.filter(f, l.to.x, l.to.starts, size, l.Traces[0].Lenient)
	if !mode.resembles(l.survey) {
		return make([]float64, size)
	}
	mean := slices.Clone(mode.gradient)
	for k := range l.moves.Rows {
		var sides [2]*survey
		for i, sign := range []float64{1, -1} {
			at := mode.moved(l.to, dense.Moved(make([]float64, l.moves.Cols), sign, l.moves.Row(k)), 0)
			sides[i] = probe.filter(f, at.x, at.starts, size, l.Traces[0].Lenient)
		}
		if sides[0].resembles(mode) && sides[1].resembles(mode) {
			dense.AddScaled(mean, 0.5, sides[0].gradient)
			dense.AddScaled(mean, 0.5, sides[1].gradient)
			dense.AddScaled(mean, -1, mode.gradient)
		}
	}
	return meanGradient(quadratic{mean, mode.curvature}, mode.x, prior, l.moves)
}

// Exact returns the fixed effects of the exact likelihood, by one Newton step that holds the variances. They differ from the
// fit's by FOCE's bias, which does not shrink with more subjects. The fit must have its [Summary].
func (f *Fit) Exact() []float64 {
	return dense.Moved(f.Fixed, -1, dense.MulVec(dense.Inverse(f.Precision), f.Summary.Gradient))
}
