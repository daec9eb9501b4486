package nlme

import (
	"math"
	"slices"

	"condp/internal/linear"
	"condp/model/internal/dense"
)

// A quadratic models a cost near a point.
type quadratic struct {
	gradient  []float64
	curvature dense.Matrix
}

// fall returns what q promises of a step.
func (q quadratic) fall(step []float64) float64 {
	return -dense.Dot(step, q.gradient) - dense.Dot(step, dense.MulVec(q.curvature, step))/2
}

// metric returns the squared length of a unit step in each coordinate, near x. A step is long if it is so beside the
// coordinate's size, or if it moves the predictions by their whole spread. weight is the sum of the values' inverse variances.
func (fam *Family) metric(q quadratic, x []float64, weight float64) []float64 {
	metric := make([]float64, len(q.gradient))
	for k := range metric {
		metric[k] = 1
		if fam.Size != nil {
			metric[k] /= math.Pow(fam.Size(k, x[k]), 2)
		}
		if k < len(fam.Linear) && fam.Linear[k] {
			metric[k] += q.curvature.Row(k)[k] / max(weight, 1)
		}
	}
	return metric
}

// reach returns the greatest move of a coordinate that is like a logarithm, over the longest allowed.
func (fam *Family) reach(step []float64) (most float64) {
	for k, v := range step {
		if k >= len(fam.Linear) || !fam.Linear[k] {
			most = max(most, math.Abs(v)/fam.LongestStep)
		}
	}
	return most
}

// A Region is the trust region of Levenberg and Marquardt's method, in the form of Moré (Numerical
// Analysis, Lecture Notes in Mathematics 630, 1978). Every descent of the engine takes its steps from one.
type Region struct {
	Radius float64 // zero has no bound
	// Length and Promised are those of the last step.
	Length, Promised float64
}

// step returns the one that lowers q most within the region, and whose reach is at most about 1.
func (r *Region) step(q quadratic, metric []float64, reach func(step []float64) float64) (step []float64) {
	const mostIterations, slack = 12, 1.15
	n, damping := len(metric), 0.0
	for range mostIterations {
		damped, weighted := dense.Clone(q.curvature), make([]float64, n)
		step = dense.Moved(weighted, -1, q.gradient)
		for k, m := range metric {
			damped.Row(k)[k] += damping * m
		}
		root := dense.Root(damped)
		linear.SolveCholesky(root.Data, n, step)
		for k, m := range metric {
			weighted[k] = m * step[k]
		}
		r.Length = math.Sqrt(dense.Dot(step, weighted))
		excess := reach(step)
		if r.Radius > 0 {
			excess = max(excess, r.Length/r.Radius)
		}
		if !(excess > slack) {
			break
		}
		linear.SolveLower(root.Data, n, weighted) // for Newton's method on 1/length, which is nearly linear in the damping
		damping += r.Length * r.Length / dense.Dot(weighted, weighted) * (excess - 1)
	}
	r.Promised = q.fall(step)
	return step
}

// judge takes how far the cost fell by the last step, and reports whether that is accepted.
func (r *Region) judge(fall float64) bool {
	const poor, good, factor = 0.25, 0.6, 3
	switch {
	case !(fall > 0):
		r.Radius = r.Length / factor
	case fall < poor*r.Promised:
		r.Radius = r.Length * 2 / factor
	case fall > good*r.Promised && r.Radius > 0:
		r.Radius = max(r.Radius, factor*r.Length)
	}
	return fall > 0
}

// curved returns x after a step in which each factor changes in its logarithm. That follows the
// valleys of a product such as A·exp(−E/T), which a straight step leaves at once.
func (fam *Family) curved(x, step []float64) []float64 {
	moved := dense.Moved(x, 1, step)
	for k, factor := range fam.Factor {
		if factor && math.Abs(step[k]) < 2*fam.LongestStep*math.Abs(x[k]) {
			moved[k] = x[k] * math.Exp(step[k]/x[k])
		}
	}
	return moved
}

func (fam *Family) curves() bool { return slices.Contains(fam.Factor, true) }
