package mixed

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/numerics/kernels"
)

const (
	// A direction is part of the code if a training environment's data cut its variance by leastSignal or more.
	leastSignal = 0.02
	maxCodeSize = 32
)

// A member is a fitted population, ready to forecast. An environment's coordinates are its
// mean plus basis·ξ. The whole of ξ is about standard normal, and takes in both the variation
// between environments and the doubt about the centre. Its first elements are those that data
// can tell, and make the code. The rest only widen the bands.
type member struct {
	*form
	noise
	centre           []float64
	basis            *mat.Dense
	variation, doubt *mat.Dense // the covariances of an environment and of the centre, in the basis
	codeSize         int
	freedom          float64 // the effective number of the centre's values that the data determine
}

func (f *form) newMember() *member {
	globals := f.weights * (1 + len(f.data.Covariates))
	return &member{form: f, noise: newNoise(f.states), centre: make([]float64, globals), basis: square(f.weights), variation: square(f.weights), doubt: square(globals)}
}

// arrays returns what is stored of m, after its code's size and its freedom.
func (m *member) arrays() [][]float64 {
	return append([][]float64{m.centre, elements(m.basis), elements(m.variation), elements(m.doubt)}, m.noise[:]...)
}

func (m *member) pack() []float64 {
	return append([]float64{float64(m.codeSize), m.freedom}, slices.Concat(m.arrays()...)...)
}

func (f *form) unpack(r *reader) *member {
	m := f.newMember()
	m.codeSize, m.freedom = r.count(), r.next(1)[0]
	for _, array := range m.arrays() {
		copy(array, r.next(len(array)))
	}
	return m
}

// finish returns the member of a population that was fitted to some sites, or nil if they have
// no solution. A codeSize of zero is chosen.
func (p *population) finish(sites []*site, codeSize int) *member {
	n, size := p.linearise(newFilter(p.form, p.noise), sites), p.weights
	variation, doubt := p.variation.covariance(size, n.directions), inverse(n.curvature)
	whole, curvature, share := mat.DenseCopyOf(variation), square(size), 1/float64(len(n.locals))
	for _, l := range n.locals {
		accumulate(whole, share, blendCovariance(doubt, l.design))
		accumulate(curvature, share, l.curvature)
	}
	lower := root(whole)
	signal := product(lower.T(), product(curvature, lower))
	var eigen mat.EigenSym
	if len(n.locals) == 0 || !kernels.Finite(mat.Sum(signal)) || !eigen.Factorize(mat.NewSymDense(size, elements(signal)), true) {
		return nil
	}
	m, turn := p.newMember(), square(size)
	eigen.VectorsTo(turn)
	for i := range size {
		slices.Reverse(turn.RawRowView(i)) // the strongest first
	}
	for _, strength := range eigen.Values(nil) {
		if strength > leastSignal {
			m.codeSize++
		}
	}
	m.codeSize = min(cmp.Or(codeSize, m.codeSize, 1), maxCodeSize, size)
	m.noise, m.centre, m.basis = p.noise.clone(), slices.Clone(p.centre), product(lower, turn)
	into := product(turn.T(), inverseRoot(whole))
	m.variation.Product(into, variation, into.T())
	for j := range p.priors {
		for k := range p.priors {
			block(m.doubt, j, k, size).Product(into, block(doubt, j, k, size), into.T())
		}
	}
	m.freedom = math.Max(float64(len(p.centre))-dot(elements(n.prior), elements(doubt)), 0)
	return m
}

// prior returns the precisions of an environment's code and of the rest of its ξ, before its own
// data. The second is nil if there is no rest.
func (m *member) prior(design []float64) (code, rest *mat.Dense) {
	const rounding = 1e-4 // covers that of matrices that were once stored in float32
	k, covariance := m.codeSize, blendCovariance(m.doubt, design)
	covariance.Add(covariance, m.variation)
	for i := range m.weights {
		covariance.Set(i, i, covariance.At(i, i)*(1+rounding)+rounding)
	}
	if k < m.weights {
		rest = inverse(covariance.Slice(k, m.weights, k, m.weights).(*mat.Dense))
	}
	return inverse(block(covariance, 0, 0, k)), rest
}

// codeBasis returns the columns of the basis that a code weighs.
func (m *member) codeBasis() *mat.Dense {
	return m.basis.Slice(0, m.weights, 0, m.codeSize).(*mat.Dense)
}

func (m *member) coordinates(design, code []float64) []float64 {
	return moved(blend(m.centre, design), 1, times(m.codeBasis(), code))
}
