package mixed

import (
	"gonum.org/v1/gonum/mat"

	"condp/numerics/kernels"
)

// A local is a site's part of an iteration.
type local struct {
	*site
	bowl
	from       []float64  // where the bowl was surveyed
	covariance *mat.Dense // of the coordinates, given the centre
	following  *mat.Dense // how they move with their mean
}

// A normal is the whole problem, linearised, with the sites' coordinates eliminated.
type normal struct {
	*population
	filter     *filter
	directions [][]float64
	precision  *mat.Dense // of the variation
	prior      *mat.Dense // the precision of the centre's prior
	curvature  *mat.Dense // by the centre
	locals     []local
}

// linearise surveys the sites. One that has no solution starts again from its mean, or else sits out.
func (p *population) linearise(f *filter, sites []*site) *normal {
	size := p.weights
	n := &normal{population: p, filter: f, directions: p.directions(p.centre[:size]), prior: square(len(p.centre))}
	n.precision = inverse(p.variation.covariance(size, n.directions))
	for j, prior := range p.priors {
		block(n.prior, j, j, size).Copy(inverse(prior.covariance(size, n.directions)))
	}
	n.curvature = mat.DenseCopyOf(n.prior)
	for _, s := range sites {
		b := f.survey(s, s.x)
		if !kernels.Finite(b.cost) {
			s.x = blend(p.centre, s.design)
			if b = f.survey(s, s.x); !kernels.Finite(b.cost) {
				continue
			}
		}
		l, both := local{site: s, bowl: b, from: s.x}, square(size)
		both.Add(b.curvature, n.precision)
		l.covariance = inverse(both)
		l.following = product(l.covariance, n.precision)
		both.Mul(b.curvature, l.following)
		for j, a := range s.design {
			for k, b := range s.design[:j+1] {
				accumulate(block(n.curvature, j, k, size), a*b, both)
			}
		}
		n.locals = append(n.locals, l)
	}
	return n
}

// penalty returns half the squared distance of x from a mean.
func penalty(x, mean []float64, precision *mat.Dense) float64 {
	d := minus(x, mean)
	return dot(d, times(precision, d)) / 2
}

// descend moves each site by itself, and then the centre with all sites in tow, by a step
// of Levenberg–Marquardt. It returns the next damping.
func (n *normal) descend(damping float64) float64 {
	const tries, up, down, leastDamping, negligible = 5, 5, 3, 1e-3, 1e-3
	total := penalty(n.centre, n.expected, n.prior)
	pull := times(n.prior, minus(n.expected, n.centre))
	for _, l := range n.locals {
		mean := blend(n.centre, l.design)
		offset := minus(l.x, mean)
		slope := moved(l.gradient, 1, times(n.precision, offset))
		step, before := times(l.covariance, slope), l.cost+penalty(l.x, mean, n.precision)
		length, after := 0.0, before
		if dot(step, slope) > negligible {
			length, after = backtrack(stride(step), before, func(length float64) float64 {
				x := moved(l.x, -length, step)
				return n.filter.cost(l.site, x) + penalty(x, mean, n.precision)
			})
		}
		l.x, total = moved(l.x, -length, step), total+after
		own := times(n.precision, minus(offset, step))
		for j, a := range l.design {
			addScaled(pull[j*n.weights:][:n.weights], a, own)
		}
	}
	for range tries {
		damped := mat.DenseCopyOf(n.curvature)
		for i := range n.centre {
			damped.Set(i, i, damped.At(i, i)+damping)
		}
		step := solve(damped, pull)
		if dot(step, pull) < negligible {
			break
		}
		if stride(step) == 1 {
			centre, xs := moved(n.centre, 1, step), make([][]float64, len(n.locals))
			cost := penalty(centre, n.expected, n.prior)
			for i, l := range n.locals {
				if xs[i] = moved(l.x, 1, times(l.following, blend(step, l.design))); cost < total {
					cost += n.filter.cost(l.site, xs[i]) + penalty(xs[i], blend(centre, l.design), n.precision)
				}
			}
			if cost < total {
				for i, l := range n.locals {
					l.x = xs[i]
				}
				n.centre = centre
				return max(damping/down, leastDamping)
			}
		}
		damping *= up
	}
	return min(damping, 1e6)
}

// reweigh updates the variances by restricted maximum likelihood: those of the noise and the variation, and if
// told to, those of the priors.
func (n *normal) reweigh(priors bool) {
	const youth = 3 // iterations, in which the sites have yet to spread out
	size, doubt := n.weights, inverse(n.curvature)
	books, squares, doubts := newLedger(n.states), square(size), square(size)
	for _, l := range n.locals {
		ofMean := blendCovariance(doubt, l.design)
		shared := product(l.following, ofMean)
		covariance := product(shared, l.following.T())
		covariance.Add(covariance, l.covariance)
		spread, step := root(covariance), minus(l.x, l.from)
		for i := range l.traces {
			books.enter(n.form, &l.traces[i], step, spread)
		}
		addOuter(squares, 1, minus(l.x, blend(n.centre, l.design)))
		accumulate(doubts, 1, covariance)
		accumulate(doubts, 1, ofMean)
		accumulate(doubts, -2, shared) // only quadratic forms of it are taken
	}
	if books.settle(n.noise); n.age < youth {
		return
	}
	if n.variation.revise(n.directions, n.precision, squares, doubts, len(n.locals)); !priors {
		return
	}
	for j, prior := range n.priors {
		squares.Zero()
		addOuter(squares, 1, minus(n.centre, n.expected)[j*size:][:size])
		prior.revise(n.directions, block(n.prior, j, j, size), squares, block(doubt, j, j, size), 1)
	}
}

// surprise returns the negative logarithm of the evidence, by Laplace's method.
func (n *normal) surprise() float64 {
	sum := penalty(n.centre, n.expected, n.prior) + logRoot(n.curvature) - logRoot(n.prior)
	variation := logRoot(n.precision)
	for _, l := range n.locals {
		sum += l.cost + l.volume + penalty(l.x, blend(n.centre, l.design), n.precision) - logRoot(l.covariance) - variation
	}
	return sum
}
