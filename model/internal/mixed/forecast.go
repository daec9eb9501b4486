package mixed

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/model"
	"condp/numerics/kernels"
)

// steadiness is how many measurements it takes to believe that a trajectory is noisier than the population.
const steadiness = 6

// forecast guesses each time and channel. All that is uncertain is carried through the linearised
// flow: ξ, the states that the filter inferred, and the drift.
func (m *member) forecast(f *filter, q model.Query, c code) account {
	channels, design := len(m.channels), m.design(q.Context.Covariates)
	t := &trace{series: m.series(q.Context, q.Times)}
	if q.Draws > 0 {
		t.known = len(t.stops) // so that all of it is recorded
	}
	a := account{member: m, trace: t, guesses: slices.Repeat([]guess{noGuess}, len(q.Times)*channels), beliefs: make([]belief, len(q.Times))}
	record := func(index int, b belief, variances []float64) {
		if a.spread == nil { // the context has been filtered by now
			a.spread, a.inflation = m.uncertainty(t, design, c)
		}
		for i, mean := range b.state[:channels] {
			effects := times(a.spread, b.slopes[i])
			if variance := a.inflation * (max(variances[i], 0) + dot(effects, effects)); kernels.Finite(variance + mean) {
				a.guesses[index*channels+i] = guess{mean, variance, a.inflation * m.scatterOf(i, mean*mean)}
			}
		}
	}
	within := false
	f.answer = func(index int, b belief, recorded bool) {
		if recorded {
			a.beliefs[index], within = b.clone(), true
		} else {
			record(index, b, b.variances())
		}
	}
	f.set(m.coordinates(design, c.mean))
	if f.run(t); within {
		m.smooth(t, t.rows, 1+m.weights, func(done tick, after *hindsight, _ []float64, _ float64) {
			if done.event == asked {
				record(done.index, a.beliefs[done.index], after.revise(a.beliefs[done.index]))
			}
		})
	}
	return a
}

// uncertainty returns a matrix whose rows are independent moves of the coordinates by one standard deviation, given a code
// and a filtered context. inflation is the context's own noise over the population's, if that is greater.
func (m *member) uncertainty(t *trace, design []float64, c code) (spread *mat.Dense, inflation float64) {
	b := m.flat()
	b.add(t)
	spread = product(inverseRoot(c.precision), m.codeBasis().T())
	if _, precision := m.prior(design); precision != nil {
		rest := m.basis.Slice(0, m.weights, m.codeSize, m.weights)
		precision.Add(precision, product(rest.T(), product(mirror(b.curvature), rest)))
		var all mat.Dense
		all.Stack(spread, product(inverseRoot(precision), rest.T()))
		spread = &all
	}
	return spread, max((steadiness+2*b.cost)/(steadiness+float64(b.count)), 1)
}
