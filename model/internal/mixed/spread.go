package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/numerics/kernels"
)

// A spread is a learned covariance of the coordinates: a variance along each coordinate, and
// then along each of some further directions.
type spread struct {
	variances []float64
	typical   []float64 // what each is taken for, while the data say nothing
	firmness  []float64 // how many observations that is worth
	pooled    bool      // where most variances turn out far from typical, the others are expected to be so too
}

func newSpread(typical []float64, firmness float64) spread {
	return spread{slices.Clone(typical), typical, slices.Repeat([]float64{firmness}, len(typical)), false}
}

// held is the firmness of a variance that is not learned.
const held = math.MaxFloat64

func (s spread) hold(k int, sd float64) { s.variances[k], s.firmness[k] = sd*sd, held }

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
	const widest = 9
	weights, level := precision.RawMatrix().Rows, s.level()
	for k, v := range s.variances {
		if s.firmness[k] == held {
			continue
		}
		var pull []float64
		var along float64
		if k < weights {
			pull, along = precision.RawRowView(k), precision.At(k, k)
		} else {
			pull = times(precision, directions[k-weights])
			along = dot(pull, directions[k-weights])
		}
		determined := max(v*(float64(count)*along-dot(pull, times(doubt, pull))), 0)
		if next := (v*v*dot(pull, times(squares, pull)) + s.firmness[k]*s.typical[k]*level) / (determined + s.firmness[k]); kernels.Finite(next) {
			s.variances[k] = min(max(next, v/mostChange), v*mostChange, widest)
		}
	}
}

// level returns the factor on the typical variances: their geometric mean over those, shrunk towards 1.
func (s spread) level() float64 {
	const inertia = 4 // variances
	sum, count := 0.0, float64(inertia)
	for k, v := range s.variances {
		if s.pooled && s.firmness[k] != held {
			sum, count = sum+math.Log(v/s.typical[k]), count+1
		}
	}
	return math.Exp(sum / count)
}
