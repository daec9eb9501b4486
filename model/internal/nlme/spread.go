package nlme

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

// Held is the firmness of a variance that is not learned.
const Held = math.MaxFloat64

// A Spread is a learned covariance: a variance along each coordinate, and then along each of some further directions.
type Spread struct {
	Variances []float64
	Typical   []float64 // what each is taken for, while the data say nothing
	Firmness  []float64 // how many observations that is worth
	Pooled    bool      // where most variances turn out far from typical, the others are expected to be so too
	// Each of the Blocks of coordinates has a full covariance, with Correlations for its [Pairs]. Such a spread has no further directions.
	Blocks       [][]int
	Correlations []float64
}

// NewSpread returns one at its typical variances.
func NewSpread(typical []float64, firmness float64) Spread {
	return Spread{Variances: slices.Clone(typical), Typical: typical, Firmness: slices.Repeat([]float64{firmness}, len(typical))}
}

// Hold fixes one standard deviation.
func (s Spread) Hold(k int, sd float64) { s.Variances[k], s.Firmness[k] = sd*sd, Held }

func (s Spread) clone() Spread {
	s.Variances, s.Typical, s.Firmness = slices.Clone(s.Variances), slices.Clone(s.Typical), slices.Clone(s.Firmness)
	s.Correlations = slices.Clone(s.Correlations)
	return s
}

// Covariance returns that of so many coordinates.
func (s Spread) Covariance(size int, directions [][]float64) dense.Matrix {
	m := dense.Diagonal(s.Variances[:size])
	for k, v := range s.Variances[size:] {
		dense.AddOuter(m, v, directions[k])
	}
	for i, pair := range Pairs(s.Blocks) {
		j, k := pair[0], pair[1]
		m.Row(j)[k] = s.Correlations[i] * math.Sqrt(s.Variances[j]*s.Variances[k])
		m.Row(k)[j] = m.Row(j)[k]
	}
	return m
}

// precision returns the covariance's inverse, and half the logarithm of its determinant.
func (s Spread) precision(size int, directions [][]float64) (m dense.Matrix, volume float64) {
	m = s.Covariance(size, directions)
	if len(s.Variances) > size || s.Blocks != nil {
		root := dense.InverseRoot(m)
		return dense.TMul(root, root), -dense.LogDiagonal(root)
	}
	for k, v := range s.Variances {
		m.Row(k)[k], volume = 1/v, volume+math.Log(v)/2
	}
	return m, volume
}

// revise is the update of MacKay (Neural Computation 4, 1992), from count draws. squares is the sum of their estimates'
// outer products, and posterior that of their covariances. It returns how many of the draws the data determine along each variance.
func (s Spread) revise(directions [][]float64, precision, squares, posterior dense.Matrix, count, mostChange float64) (determined []float64) {
	if s.Blocks != nil {
		defer s.setBlocks(s.reviseBlocks(squares, posterior, count, mostChange))
	}
	level, determined := s.level(), make([]float64, len(s.Variances))
	for k, v := range s.Variances {
		if s.Firmness[k] == Held {
			continue
		}
		direction := make([]float64, precision.Rows)
		if k < len(direction) {
			direction[k] = 1
		} else {
			direction = directions[k-len(direction)]
		}
		score := dense.MulVec(precision, direction)
		determined[k] = max(v*(count*dense.Dot(score, direction)-dense.Dot(score, dense.MulVec(posterior, score))), 0)
		seen := v * v * dense.Dot(score, dense.MulVec(squares, score))
		if next := (seen + s.Firmness[k]*s.Typical[k]*level) / (determined[k] + s.Firmness[k]); kernels.Finite(next) {
			s.Variances[k] = min(max(next, v/mostChange), v*mostChange)
		}
	}
	return determined
}

// level returns the factor on the typical variances: their geometric mean over those, shrunk towards 1.
func (s Spread) level() float64 {
	const inertia = 4 // variances
	sum, count := 0.0, float64(inertia)
	for k, v := range s.Variances {
		if s.Pooled && s.Firmness[k] != Held {
			sum, count = sum+math.Log(v/s.Typical[k]), count+1
		}
	}
	return math.Exp(sum / count)
}
