package terms

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
)

const (
	// A direction is part of the code if a training environment's data cut its variance by leastSignal or more.
	leastSignal = 0.02
	// A code has at most maxCodeSize elements, or codeForChannel for each channel if that is more.
	maxCodeSize, codeForChannel = 32, 2
	// Fewer trajectories than fewestStarts say nothing of where another one may start.
	fewestStarts = 4
)

// A member is a fitted population, ready to forecast. An environment's coordinates are its
// mean plus basis·ξ. The whole of ξ is about standard normal, and takes in both the variation
// between environments and the uncertainty of the fixed effects. Its first elements are those that data
// can tell, and make the code. The rest only widen the bands.
type member struct {
	*form
	noise                sde.Noise
	fixed                []float64
	basis                dense.Matrix
	variation, posterior dense.Matrix // the covariances of the random and of the fixed effects, in the basis
	codeSize             int
	freedom              float64           // the effective number of fixed effects that the data determine
	likelihood           *model.Likelihood // or nil
}

func (f *form) newMember() *member {
	n, globals := f.weights, f.weights*(1+len(f.data.Covariates))
	return &member{
		form: f, noise: sde.Noise{Variances: sde.NewVariances(f.states), OutlierLimit: nlme.OutlierLimit, Wary: f.wary},
		fixed: make([]float64, globals), basis: dense.New(n, n), variation: dense.New(n, n), posterior: dense.New(globals, globals),
	}
}

// arrays returns what is stored of m, beside its description.
func (m *member) arrays() [][]float64 {
	return append([][]float64{m.fixed, m.basis.Data, m.variation.Data, m.posterior.Data}, m.noise.Variances[:]...)
}

// An estimate is a fit without its environments' unknowns, and what a member needs to know of those environments.
type estimate struct {
	Fit          nlme.Fit
	Terms        [][3]int // the state and the factors of each
	DoseOrder    string
	Designs      [][]float64
	Curvature    dense.Matrix // the mean, of their data's cost in their coordinates
	Trajectories int
}

func (f *form) newEstimate(fit nlme.Fit, subjects []*nlme.Subject) estimate {
	e, filter := estimate{Fit: fit, DoseOrder: f.doseOrder, Curvature: dense.New(f.weights, f.weights)}, f.newFilter()
	for _, t := range f.terms {
		e.Terms = append(e.Terms, [3]int{t.state, t.a, t.b})
	}
	filter.SetNoise(&fit.Noise)
	for i := 0; i < len(subjects) && fit.Stop != nlme.Unsolvable; i++ {
		s := subjects[i]
		if v := s.View(filter, fit.Coordinates(s), nil, f.weights); v.Solved {
			dense.Add(e.Curvature, 1/fit.Solved, v.Curvature)
			e.Designs, e.Trajectories = append(e.Designs, s.Design), e.Trajectories+len(s.Traces)
		}
	}
	e.Fit.Locals = nil
	return e
}

// fitted returns c in the form that an estimate is of.
func (c candidate) fitted(e estimate) candidate {
	c.form = c.ordered(e.DoseOrder)
	if c.family == sparse {
		var terms []term
		for _, t := range e.Terms {
			terms = append(terms, term{t[0], t[1], t[2]})
		}
		c.form = c.withTerms(terms)
	}
	return c
}

// member returns that of an estimate, or nil if it has no solution.
func (c candidate) member(e estimate) *member {
	c = c.fitted(e)
	fit, size := e.Fit, c.weights
	if fit.Stop == nlme.Unsolvable {
		return nil
	}
	variation, posterior := fit.Variation.Covariance(size, c.directions(fit.Fixed[:size])), dense.Inverse(fit.Precision)
	whole := dense.Clone(variation)
	for _, design := range e.Designs {
		dense.Add(whole, 1/float64(len(e.Designs)), nlme.MeanCovariance(posterior, design))
	}
	lower := dense.Root(whole)
	signal := dense.TMul(lower, dense.Mul(e.Curvature, lower))
	var eigen mat.EigenSym
	if !kernels.Finite(floats.Sum(signal.Data)) || !eigen.Factorize(mat.NewSymDense(size, signal.Data), true) {
		return nil
	}
	m, turn := c.newMember(), dense.New(size, size)
	eigen.VectorsTo(mat.NewDense(size, size, turn.Data))
	for i := range size {
		slices.Reverse(turn.Row(i)) // the strongest first
	}
	m.codeSize = floats.Count(func(strength float64) bool { return strength > leastSignal }, eigen.Values(nil))
	m.codeSize = min(cmp.Or(c.codeSize, m.codeSize, 1), max(maxCodeSize, codeForChannel*len(c.channels)), size)
	m.noise.Variances, m.noise.Forms = fit.Noise.Clone().Variances, fit.Noise.Forms
	m.fixed, m.basis, m.freedom = fit.Fixed, dense.Mul(lower, turn), c.estimation().Freedom(&fit)
	m.recordLikelihood(fit)
	for i := 0; i < c.states && e.Trajectories < fewestStarts; i++ {
		if m.noise.Variances[sde.Start][i] > 0 {
			m.noise.Variances[sde.Start][i] = 1
		}
	}
	into := dense.TMul(dense.InverseRoot(whole), turn)
	inBasis := func(dst, covariance dense.Matrix) { dense.Add(dst, 1, dense.TMul(into, dense.Mul(covariance, into))) }
	inBasis(m.variation, variation)
	for j := range fit.Priors {
		for k := range fit.Priors {
			inBasis(m.posterior.Block(j*size, k*size, size, size), posterior.Block(j*size, k*size, size, size))
		}
	}
	return m
}

// recordLikelihood adds a fit's, if that saw every value. Its parameters are the fixed effects
// that the data determine, a variance for each element of the code, and those of the noise.
func (m *member) recordLikelihood(fit nlme.Fit) {
	if int(fit.All().Values) != m.data.Values() {
		return
	}
	m.likelihood = &model.Likelihood{
		Log: -fit.Misfit() - fit.UnitCost(m.convention().Channels), Values: m.data.Values(),
		Parameters: int(math.Round(m.freedom)) + m.codeSize + fit.Noise.Variances.Count(),
		Converged:  fit.Stop != nlme.Exhausted, Stop: fit.Stop.String(),
	}
}

// prior returns the precisions of an environment's code and of the rest of its ξ, before its own data.
func (m *member) prior(design []float64) (code, rest dense.Matrix) {
	const rounding = 1e-4 // covers that of matrices that were once stored in float32
	k, covariance := m.codeSize, nlme.MeanCovariance(m.posterior, design)
	dense.Add(covariance, 1, m.variation)
	for i := range m.weights {
		covariance.Row(i)[i] = covariance.Row(i)[i]*(1+rounding) + rounding
	}
	return dense.Inverse(covariance.Block(0, 0, k, k)), dense.Inverse(covariance.Block(k, k, m.weights-k, m.weights-k))
}
