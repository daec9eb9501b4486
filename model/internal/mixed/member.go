package mixed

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
	"condp/model/internal/timeline"
)

const (
	// A direction is part of the code if a training environment's data cut its variance by leastSignal or more.
	leastSignal = 0.02
	maxCodeSize = 32
	// Fewer trajectories than fewestStarts say nothing of where another one may start.
	fewestStarts = 4
)

// A member is a fitted population, ready to forecast. An environment's coordinates are its
// mean plus basis·ξ. The whole of ξ is about standard normal, and takes in both the variation
// between environments and the doubt about the fixed effects. Its first elements are those that data
// can tell, and make the code. The rest only widen the bands.
type member struct {
	*form
	noise            sde.Noise
	fixed            []float64
	basis            dense.Matrix
	variation, doubt dense.Matrix // the covariances of the random and of the fixed effects, in the basis
	codeSize         int
	freedom          float64 // the effective number of fixed effects that the data determine
}

func (f *form) newMember() *member {
	n, globals := f.weights, f.weights*(1+len(f.data.Covariates))
	return &member{
		form: f, noise: sde.Noise{Variances: sde.NewVariances(f.states), OutlierLimit: nlme.OutlierLimit, Wary: f.wary},
		fixed: make([]float64, globals), basis: dense.New(n, n), variation: dense.New(n, n), doubt: dense.New(globals, globals),
	}
}

// arrays returns what is stored of m, beside its description.
func (m *member) arrays() [][]float64 {
	return append([][]float64{m.fixed, m.basis.Data, m.variation.Data, m.doubt.Data}, m.noise.Variances[:]...)
}

var doseOrders = []string{"", "before", "after"}

func (m *member) pack() []float64 {
	return append([]float64{float64(slices.Index(doseOrders, m.doseOrder)), float64(m.codeSize), m.freedom}, slices.Concat(m.arrays()...)...)
}

func (f *form) unpack(r *reader) *member {
	m := f.ordered(doseOrders[r.count()]).newMember()
	m.codeSize, m.freedom = r.count(), r.next(1)[0]
	for _, array := range m.arrays() {
		copy(array, r.next(len(array)))
	}
	return m
}

// finish returns the member of a fit to some subjects, or nil if they have no solution. A codeSize of zero is chosen.
func (f *form) finish(fit nlme.Fit, subjects []*nlme.Subject, codeSize int) *member {
	if fit.Stop == nlme.Unsolvable {
		return nil
	}
	size, filter, share := f.weights, f.newFilter(), 1/fit.Solved
	filter.SetNoise(&fit.Noise)
	variation, doubt := fit.Variation.Covariance(size, f.directions(fit.Fixed[:size])), dense.Inverse(fit.Precision)
	whole, curvature, trajectories := dense.Clone(variation), dense.New(size, size), 0
	for _, s := range subjects {
		if v := s.View(filter, fit.Coordinates(s), nil, size); v.Solved {
			dense.Add(whole, share, nlme.MeanCovariance(doubt, s.Design))
			dense.Add(curvature, share, v.Curvature)
			trajectories += len(s.Traces)
		}
	}
	lower := dense.Root(whole)
	signal := dense.TMul(lower, dense.Mul(curvature, lower))
	var eigen mat.EigenSym
	if !kernels.Finite(floats.Sum(signal.Data)) || !eigen.Factorize(mat.NewSymDense(size, signal.Data), true) {
		return nil
	}
	m, turn := f.newMember(), dense.New(size, size)
	eigen.VectorsTo(mat.NewDense(size, size, turn.Data))
	for i := range size {
		slices.Reverse(turn.Row(i)) // the strongest first
	}
	m.codeSize = floats.Count(func(strength float64) bool { return strength > leastSignal }, eigen.Values(nil))
	m.codeSize = min(cmp.Or(codeSize, m.codeSize, 1), maxCodeSize, size)
	m.noise.Variances, m.fixed, m.basis, m.freedom = fit.Noise.Clone().Variances, fit.Fixed, dense.Mul(lower, turn), f.estimation(nil).Freedom(&fit)
	for i := 0; i < f.states && trajectories < fewestStarts; i++ {
		if m.noise.Variances[sde.Start][i] > 0 {
			m.noise.Variances[sde.Start][i] = 1
		}
	}
	into := dense.TMul(dense.InverseRoot(whole), turn)
	inBasis := func(dst, covariance dense.Matrix) { dense.Add(dst, 1, dense.TMul(into, dense.Mul(covariance, into))) }
	inBasis(m.variation, variation)
	for j := range fit.Priors {
		for k := range fit.Priors {
			inBasis(m.doubt.Block(j*size, k*size, size, size), doubt.Block(j*size, k*size, size, size))
		}
	}
	return m
}

// prior returns the precisions of an environment's code and of the rest of its ξ, before its own data.
func (m *member) prior(design []float64) (code, rest dense.Matrix) {
	const rounding = 1e-4 // covers that of matrices that were once stored in float32
	k, covariance := m.codeSize, nlme.MeanCovariance(m.doubt, design)
	dense.Add(covariance, 1, m.variation)
	for i := range m.weights {
		covariance.Row(i)[i] = covariance.Row(i)[i]*(1+rounding) + rounding
	}
	return dense.Inverse(covariance.Block(0, 0, k, k)), dense.Inverse(covariance.Block(k, k, m.weights-k, m.weights-k))
}

// tuner returns that of an environment's code.
func (m *member) tuner(f *sde.Filter, design []float64, prior nlme.Gaussian) *nlme.Tuner {
	const iterations = 16
	return &nlme.Tuner{
		Family: m.estimation(nil), Filter: f, Origin: nlme.Mean(m.fixed, design), Basis: m.basis.Block(0, 0, m.weights, m.codeSize),
		Prior: prior, Iterations: iterations,
	}
}

// adapt tunes a code from its population's prior. That has the tails of Student's t, as a few environments do not show how far others
// may lie. A poor fit may sit in a wrong minimum, and is tried again from either side along the code's first elements.
func (m *member) adapt(f *sde.Filter, s *nlme.Subject) nlme.Tuning {
	const tailFreedom, poorFit, farStart, farElements = 6, 2, 2, 2
	prior := nlme.Gaussian{Mean: make([]float64, m.codeSize)}
	prior.Precision, _ = m.prior(s.Design)
	tuner := m.tuner(f, s.Design, prior)
	tuner.Tails = float64(m.codeSize+tailFreedom) / 2
	best := tuner.Tune(s, prior.Mean, nil)
	for k := 0; k < min(farElements, m.codeSize) && (best.Totals.Squares > poorFit*best.Totals.Values || math.IsInf(best.Cost, 1)); k++ {
		for _, side := range [...]float64{-farStart, farStart} {
			start := slices.Clone(prior.Mean)
			start[k] = side
			if t := tuner.Tune(s, start, nil); t.Cost < best.Cost {
				best = t
			}
		}
	}
	return best
}

// An account is a member's forecast of a query.
type account struct {
	*nlme.Prediction
	guesses []guess
}

// forecast guesses each time and channel. A context that is noisier than the population widens its own bands.
func (m *member) forecast(f *sde.Filter, q model.Query, code nlme.Gaussian) account {
	const steadiness = 6 // measurements that it takes to believe that
	convention, origin, design := m.convention(), q.Context.Origin(), m.design(q.Context.Covariates)
	s := nlme.Subject{Traces: []sde.Trace{{Timeline: convention.Forward(q.Context, origin, nil), Resumed: isResumed(q.Context)}}}
	tuner := m.tuner(f, design, code)
	view := s.View(f, tuner.Coordinates(code.Mean), nil, m.weights)
	_, precision := m.prior(design)
	rest := m.basis.Block(0, m.codeSize, m.weights, precision.Rows)
	dense.Add(precision, 1, dense.TMul(rest, dense.Mul(view.Curvature, rest)))
	moves := dense.Stack(dense.Mul(dense.InverseRoot(code.Precision), dense.T(tuner.Basis)), dense.Mul(dense.InverseRoot(precision), dense.T(rest)))
	inflation := max((steadiness+view.Totals.Squares)/(steadiness+view.Totals.Values), 1)
	kernels.Scale(moves.Data, math.Sqrt(inflation), moves.Data)
	a := account{Prediction: view.Predict(f, nlme.Request{
		Lines: []timeline.Timeline{convention.Forward(q.Context, origin, q.Times)}, Times: len(q.Times), Outputs: len(m.channels),
		Moves: moves, Inflation: inflation, Joint: q.Draws > 0,
	})}
	for i, mean := range a.Means {
		a.guesses = append(a.guesses, guess{mean, a.Variances[i], inflation * m.noise.Error(i%len(m.channels)).Variance(mean*mean)})
	}
	return a
}
