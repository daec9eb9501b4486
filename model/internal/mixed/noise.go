package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/numerics/kernels"
)

// The kinds of variance. Those by level are multiplied by the square of the state.
const (
	startNoise = iota // of a trajectory's first state
	drift             // the field's misfit in a unit of time
	driftByLevel
	scatter // of a measurement
	scatterByLevel
	noiseKinds
)

// noise holds a variance of each kind for each state.
type noise [noiseKinds][]float64

func newNoise(states int) noise { return noise(newRows(noiseKinds, states)) }

func (v noise) clone() noise {
	for kind := range v {
		v[kind] = slices.Clone(v[kind])
	}
	return v
}

// scatterOf returns the variance of a measurement of channel c, at a squared level.
func (v noise) scatterOf(c int, level float64) float64 {
	return v[scatter][c] + v[scatterByLevel][c]*level
}

// driftOf returns the variance that state i gains in a unit of time, at a value z.
func (v noise) driftOf(i int, z float64) float64 { return v[drift][i] + v[driftByLevel][i]*z*z }

// tolerance returns the solver's, which keeps its errors well under the noise. It is of
// an estimate that overstates them some twenty times.
func (v noise) tolerance(channels int) float64 {
	const share, tightest, loosest = 0.1, 1e-4, 1e-2
	least := math.Inf(1)
	for c := range channels {
		least = min(least, v.scatterOf(c, 1))
	}
	return min(max(share*math.Sqrt(least), tightest), loosest)
}

// A ledger sets, for each variance, the squares that the data show of it against those
// that it would cause. At the restricted maximum likelihood they are equal.
type ledger struct{ seen, expected noise }

func newLedger(states int) ledger { return ledger{newNoise(states), newNoise(states)} }

// enter adds a trace, after its coordinates moved by a step. They are uncertain by spread·spreadᵀ.
func (l ledger) enter(f *form, t *trace, step []float64, spread *mat.Dense) {
	n, width := f.states, 1+f.weights
	rows := make([]float64, len(t.rows))
	for at := 0; at < len(rows); at += width {
		slopes := t.rows[at+1:][:f.weights]
		rows[at] = t.rows[at] + dot(slopes, step)
		for p, slope := range slopes {
			addScaled(rows[at+1:][:p+1], slope, spread.RawRowView(p))
		}
	}
	add := func(kind, i int, exposure, pull, weight float64) {
		l.seen[kind][i] += exposure * pull * pull
		l.expected[kind][i] += exposure * weight
	}
	net, column := newRows(n, n), make([]float64, n)
	first := f.smooth(t, rows, width, func(done tick, after *hindsight, pull []float64, weight float64) {
		switch done.event {
		case measured:
			weight -= dot(pull[1:], pull[1:])
			add(scatter, done.index, 1, pull[0], weight)
			add(scatterByLevel, done.index, t.numbers[done.data+n], pull[0], weight)
		case stepped:
			for i := range n {
				for j := range i + 1 {
					net[i][j] = after.weight[i][j] - dot(after.pull[i][1:], after.pull[j][1:])
					net[j][i] = net[i][j]
				}
			}
			s := stepNumbers{t.numbers[done.data:], n}
			for k := range stages {
				for j, z := range s.state(k) {
					pull, weight := 0.0, 0.0
					for i := range n {
						column[i] = s.response(k)[i*n+j]
					}
					for i, v := range column {
						pull, weight = pull+v*after.pull[i][0], weight+v*dot(net[i], column)
					}
					add(drift, j, t.exposure(k, done.span), pull, weight)
					add(driftByLevel, j, t.exposure(k, done.span)*z*z, pull, weight)
				}
			}
		}
	})
	for i, pull := range first.pull {
		add(startNoise, i, 1, pull[0], first.weight[i][i]-dot(pull[1:], pull[1:]))
	}
}

// mostChange bounds the factor by which an iteration changes a variance.
const mostChange = 3

// settle moves each variance towards its balance. One that the data say nothing of stays.
func (l ledger) settle(variances noise) {
	const inertia, leastScatter, most = 0.01, 1e-10, 10
	const floorShare = 0.003 // of the scatter by level, so that no value near zero counts as exact
	for kind, row := range variances {
		for i, v := range row {
			if factor := (v*l.seen[kind][i] + inertia) / (v*max(l.expected[kind][i], 0) + inertia); kernels.Finite(factor) {
				row[i] = min(v*min(max(factor, 1.0/mostChange), mostChange), most)
			}
		}
	}
	for c, v := range variances[scatter] {
		variances[scatter][c] = max(v, leastScatter, floorShare*variances[scatterByLevel][c])
	}
}
