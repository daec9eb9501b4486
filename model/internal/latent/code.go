package latent

import (
	"slices"

	"condp/internal/autodiff"
	"condp/model"
	"condp/model/internal/dense"
)

// mostScore bounds an attention score, which is the logarithm of a precision.
const mostScore = 4

// An opinion is what some trajectories say of their environment's code ξ. From the (z, u) in which each one ends come a
// value v and a score s for each element. Attention pools them, beside a null key that stands for the standard normal prior:
//
//	ξ = Σ exp(s)·v / (1 + Σ exp(s))
//
// The two sums add up over trajectories. The denominator is the code's precision.
type opinion struct{ values, weights autodiff.Var }

// opine records the opinion of each path that was solved last. One that was shown nothing has none.
func (g *graph[T]) opine() opinion {
	out, lanes := g.apply(&g.pooling, g.Stack(g.z, g.u)), len(g.paths)
	mask, masks := g.Const(g.CodeSize, lanes)
	for i := range masks {
		if p := g.paths[i%lanes]; p.past != nil || slices.ContainsFunc(p.ticks, func(t tick) bool { return slices.Contains(t.shown, true) }) {
			masks[i] = 1
		}
	}
	scores := g.Scale(mostScore, g.Tanh(g.Scale(1.0/mostScore, g.Rows(out, g.CodeSize, g.CodeSize))))
	weights := g.Mul(mask, g.Exp(scores))
	return opinion{g.Mul(weights, g.Rows(out, 0, g.CodeSize)), weights}
}

// pool records the codes that some summed opinions give: their means, above their variances.
func (g *graph[T]) pool(o opinion) autodiff.Var {
	variance := g.Inverse(g.Shift(o.weights, 1))
	return g.Stack(g.Mul(o.values, variance), variance)
}

// given records some codes as pool does. One that is nil is the prior.
func (g *graph[T]) given(codes []*model.Code) autodiff.Var {
	n, lanes := g.CodeSize, len(codes)
	v, values := g.Const(2*n, lanes)
	for lane, c := range codes {
		for i, sums := 0, g.sumsOf(c); i < n; i++ {
			values[i*lanes+lane], values[(n+i)*lanes+lane] = T(sums[i]/(1+sums[n+i])), T(1/(1+sums[n+i]))
		}
	}
	return v
}

// sumsOf returns the summed opinion behind a code, which may be nil: the values, and then the weights.
func (f *Field) sumsOf(c *model.Code) []float64 {
	n := f.CodeSize
	sums := make([]float64, 2*n)
	for i := 0; i < n && c != nil && len(c.Precision) > 0; i++ {
		precision := max(c.Precision[i*n+i], 1)
		sums[i], sums[n+i] = c.Mean[i]*precision, precision-1
	}
	return sums
}

// codeOf undoes sumsOf.
func (f *Field) codeOf(sums []float64) model.Code {
	mean, precision := make([]float64, f.CodeSize), make([]float64, f.CodeSize)
	for i := range mean {
		precision[i] = 1 + max(sums[f.CodeSize+i], 0)
		mean[i] = sums[i] / precision[i]
	}
	return model.Code{Mean: mean, Precision: dense.Diagonal(precision).Data}
}
