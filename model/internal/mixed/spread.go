package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A spread is a learned covariance of the coordinates: a variance along each coordinate, and
// then along each of some further directions.
type spread struct {
	variances []float64
	typical   []float64 // what each is taken for, while the data say nothing
	firmness  []float64 // how many observations that is worth
	pooled    bool
}

func newSpread(typical []float64, firmness float64) spread {
	return spread{slices.Clone(typical), typical, slices.Repeat([]float64{firmness}, len(typical)), false}
}

func (s spread) clone() spread {
	s.variances = slices.Clone(s.variances)
	return s
}

func (s spread) covariance(weights int, directions [][]float64) *mat.Dense {
	m := square(weights)
	for k, v := range s.variances {
		if k < weights {
			m.Set(k, k, v)
		} else {
			addOuter(m, v, directions[k-weights])
		}
	}
	return m
}

// revise is MacKay's update, from count draws of the covariance whose inverse is precision. squares is
// the sum of their estimates' outer products, and doubt that of the estimates' covariances.
func (s spread) revise(directions [][]float64, precision, squares, doubt *mat.Dense, count int) {
	weights, level := precision.RawMatrix().Rows, s.level()
	for k, v := range s.variances {
		var pull []float64
		var along float64
		if k < weights {
			pull, along = precision.RawRowView(k), precision.At(k, k)
		} else {
			pull = times(precision, directions[k-weights])
			along = dot(pull, directions[k-weights])
		}
		determined := max(v*(float64(count)*along-dot(pull, times(doubt, pull))), 0)
		if next := (v*v*dot(pull, times(squares, pull)) + s.firmness[k]*s.typical[k]*level(k)) / (determined + s.firmness[k]); finite(next) {
			s.variances[k] = min(max(next, v/mostChange), v*mostChange)
		}
	}
}

// level returns the factor on each typical variance. Where most variances have turned out far from theirs,
// the others are expected to be so too.
func (s spread) level() func(k int) float64 {
	sum, count := 0.0, K("lp", 4)
	for k, v := range s.variances {
		if s.firmness[k] < held {
			sum, count = sum+math.Log(v/s.typical[k]), count+1
		}
	}
	return func(k int) float64 {
		if s.firmness[k] == held || !s.pooled {
			return 1
		}
		return math.Exp(sum / count)
	}
}

const held = 1e6

// directions returns the natural ways for environments to differ, near some coordinates. Each
// multiplies some weights by one factor: all rates, or the sizes of all states; and then for
// each state its own rate, its effect on all rates, and its size.
func (f *form) directions(x []float64) [][]float64 {
	const together, each = 2, 3
	n := f.states
	all := newRows(together+each*n, f.weights)
	pace, bulk := all[0], all[1]
	rate := func(i int) []float64 { return all[together+each*i] }
	effect := func(i int) []float64 { return all[together+each*i+1] }
	size := func(i int) []float64 { return all[together+each*i+2] }
	for p, v := range x {
		move := math.Tanh(v) // which changes the weight's logarithm by one
		switch {
		case p >= f.firstKnee && f.family == clocked:
			pace[p] = 1
		case p >= f.firstKnee:
			size(p - f.firstKnee)[p] = 1
		case p >= f.firstDose:
			size((p - f.firstDose) % n)[p] = move
		default:
			t := f.terms[p]
			pace[p], rate(t.state)[p], size(t.state)[p] = move, move, move
			for _, factor := range [...]int{t.a, t.b} {
				if j, degree := f.stateOf(factor); j >= 0 {
					effect(j)[p] = move
					size(j)[p] -= degree * move
				}
			}
		}
	}
	for i := range n {
		addScaled(bulk, 1, size(i))
	}
	for i := len(f.channels); i < n; i++ {
		clear(size(i)) // which no measurement could show
	}
	return all
}

// hold makes a variance stay as it is told.
func (s spread) hold(k int, sd float64) {
	s.variances[k], s.typical[k], s.firmness[k] = sd*sd, sd*sd, held
}

// stateOf returns the state that a factor is made of, or −1, and the factor's degree in its size.
func (f *form) stateOf(factor int) (state int, degree float64) {
	switch {
	case factor == 0 || factor >= f.inputFactor(0):
		return -1, 0
	case factor < f.bentFactor(0):
		degree = 1
	case f.family == cubic:
		degree = 2
	}
	return (factor - 1) % f.states, degree
}
