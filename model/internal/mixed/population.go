package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A population is a form with all that is learned of it. An environment's coordinates are
// Gaussian, with a mean that is linear in its design and the covariance of the variation.
type population struct {
	*form
	noise
	centre    []float64 // the coordinates' mean, and then each covariate's effect on it
	expected  []float64 // the centre's prior mean
	priors    []spread  // and the covariance of each of its parts
	variation spread
	gauges    []int // the weights that fix the hidden states' sizes
	age       int   // in iterations
}

func (p *population) clone() *population {
	twin := *p
	twin.noise, twin.centre, twin.variation, twin.priors = p.noise.clone(), slices.Clone(p.centre), p.variation.clone(), nil
	for _, prior := range p.priors {
		twin.priors = append(twin.priors, prior.clone())
	}
	return &twin
}

// blend returns the sum of a centre's parts, weighted by a design.
func blend(centre, design []float64) []float64 {
	x := make([]float64, len(centre)/len(design))
	for j, v := range design {
		addScaled(x, v, centre[j*len(x):])
	}
	return x
}

// blendCovariance returns the covariance of blend, given that of the centre.
func blendCovariance(covariance *mat.Dense, design []float64) *mat.Dense {
	size := covariance.RawMatrix().Rows / len(design)
	sum := square(size)
	for j, a := range design {
		for k, b := range design {
			accumulate(sum, a*b, block(covariance, j, k, size))
		}
	}
	return sum
}

// fit alternates steps and updates of the variances, and returns the population of the greatest evidence. A step
// holds the filter's gains fixed, so it need not raise that. For the first iterations, the priors stay.
func (p *population) fit(sites []*site, first, iterations int) *population {
	const progress, patience = 0.3, 10 // nats, within so many iterations
	const lost = 1e3                   // nats, for a site that has no solution
	f, damping, stale := newFilter(p.form, p.noise), 1.0, 0
	best, lowest, xs := p, math.Inf(1), make([][]float64, len(sites))
	for i := 0; i < iterations && stale < patience; i++ {
		n := p.linearise(f, sites)
		surprise := n.surprise() + lost*float64(len(sites)-len(n.locals))
		if stale++; i <= first || surprise < lowest-progress {
			stale = 0
		}
		if i == 0 || surprise < lowest {
			best, lowest = p.clone(), surprise
			for k, s := range sites {
				xs[k] = s.x
			}
		}
		damping = n.descend(damping)
		p.age++
		n.reweigh(i >= first)
		p.centrePace(sites)
	}
	for k, s := range sites {
		s.x = xs[k]
	}
	return best
}

// centrePace moves the sites' mean pace into the rates, which leaves the solutions about as they were. Otherwise all sites would
// speed up together while the rates shrink, as that makes their differences look smaller.
func (p *population) centrePace(sites []*site) {
	if p.family == clocked { // whose forcing tells the two apart
		return
	}
	mean := 0.0
	for _, s := range sites {
		mean += (s.x[p.pace] - blend(p.centre, s.design)[p.pace]) / float64(len(sites))
	}
	factor := math.Exp(mean)
	quicken := func(x []float64) {
		for k := range p.terms {
			if !slices.Contains(p.gauges, k) {
				x[k] = math.Asinh(factor * math.Sinh(x[k]))
			}
		}
	}
	for _, s := range sites {
		s.x = slices.Clone(s.x)
		s.x[p.pace] -= mean
		quicken(s.x)
	}
	quicken(p.centre)
	floats.Scale(factor, p.noise[drift])
	floats.Scale(factor, p.noise[driftByLevel])
}
