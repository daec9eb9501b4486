// Package newton takes full-batch Gauss–Newton steps in a field's weights and in
// its environments' codes together.
//
// An environment with code u runs on effective weights: some shared ones as they
// are, and then controlled ones, W₀ + Σ u_k·W_k. Jacobians are taken by the
// effective weights alone, which are few. The chain rule is applied to their
// Gram matrix, and the result adds up over shards.
//
// Groups of weights share a Gaussian prior, whose precision is learned from the
// evidence (automatic relevance determination). A group that the data do not
// need is closed: its weights are zero, and cost nothing more.
package newton

import (
	"math"

	"condp/internal/kernels"
)

// Closed is the prior precision of a closed group.
const Closed = math.MaxFloat32

// A System lays out the normal equations in the open weights and the codes of
// the first environments: a gradient, a packed lower triangle, and a block for
// each environment.
type System struct {
	Structure
	// Columns lists the effective weights that some open weight moves.
	Columns []int

	envs     int
	unknowns []int // the open weights
	// The first len(places[0]) unknowns are the shared weights and W₀; then come
	// len(places[1]) for each W_k. places finds them in Columns.
	places [2][]int
}

// NewSystem returns the system of the groups whose precision is not Closed.
func NewSystem(s Structure, precisions []float32, envs int) *System {
	sys := &System{Structure: s, envs: envs}
	open := func(weight int) bool { return precisions[s.Group(weight)] < Closed }
	for e := range s.Shared + s.Controlled {
		base, control := open(e), e >= s.Shared && open(e+s.Controlled)
		if base {
			sys.unknowns, sys.places[0] = append(sys.unknowns, e), append(sys.places[0], len(sys.Columns))
		}
		if control {
			sys.places[1] = append(sys.places[1], len(sys.Columns))
		}
		if base || control {
			sys.Columns = append(sys.Columns, e)
		}
	}
	for k := range s.CodeSize {
		for _, column := range sys.places[1] {
			sys.unknowns = append(sys.unknowns, sys.Columns[column]+(k+1)*s.Controlled)
		}
	}
	return sys
}

// Size returns the length of the system's sums.
func (s *System) Size() int {
	n := len(s.unknowns)
	return n + n*(n+1)/2 + s.envs*s.CodeSize*(n+s.CodeSize+1)
}

func (s *System) split(sums []float64) (gradient, triangle []float64) {
	n := len(s.unknowns)
	return sums[:n], sums[n:][:n*(n+1)/2]
}

// block returns an environment's rows, one for each element of its code: the
// curvature against each weight, then against each element, then the gradient.
func (s *System) block(sums []float64, env int) kernels.Matrix[float64] {
	n := len(s.unknowns)
	cols := n + s.CodeSize + 1
	return kernels.Dense(sums[n+n*(n+1)/2+env*s.CodeSize*cols:], s.CodeSize, cols)
}

// Add adds one environment's share to sums. The lower triangle of gram holds
// [J r]ᵀ·[J r], with a column of J for each of Columns; Add fills the rest.
func (s *System) Add(sums []float64, env int, gram []float64, weights, code []float32) {
	size := len(s.Columns) + 1
	for i := range size {
		for j := range i {
			gram[j*size+i] = gram[i*size+j]
		}
	}
	bases, controls := len(s.places[0]), len(s.places[1])
	picked := make([]float64, bases+controls)
	// spread adds factor times a row over Columns to a row over the unknowns.
	spread := func(dst, row []float64, factor float64) {
		for i, column := range s.places[0] {
			picked[i] = row[column]
		}
		for i, column := range s.places[1] {
			picked[bases+i] = row[column]
		}
		kernels.AddScaled(dst[:min(bases, len(dst))], factor, picked)
		for k, at := 0, bases; at < len(dst); k, at = k+1, at+controls {
			kernels.AddScaled(dst[at:min(at+controls, len(dst))], factor*float64(code[k]), picked[bases:])
		}
	}

	gradient, triangle := s.split(sums)
	spread(gradient, gram[(size-1)*size:], 1)
	for i := range s.unknowns {
		row := triangle[i*(i+1)/2:][:i+1]
		if i < bases {
			spread(row, gram[s.places[0][i]*size:], 1)
		} else {
			spread(row, gram[s.places[1][(i-bases)%controls]*size:], float64(code[(i-bases)/controls]))
		}
	}

	// Element k of the code moves the effective weights along W_k.
	directions := kernels.Dense(make([]float64, s.CodeSize*size), s.CodeSize, size)
	for i, weight := range s.unknowns[bases:] {
		directions.Row(i / controls)[s.places[1][i%controls]] = float64(weights[weight])
	}
	moved := kernels.Dense(make([]float64, s.CodeSize*size), s.CodeSize, size)
	kernels.MatMul(moved, directions, kernels.Dense(gram, size, size), kernels.Set)
	block, n := s.block(sums, env), len(s.unknowns)
	for k := range s.CodeSize {
		row := block.Row(k)
		spread(row[:n], moved.Row(k), 1)
		for l := range s.CodeSize {
			row[n+l] += kernels.Dot(moved.Row(k), directions.Row(l))
		}
		row[n+s.CodeSize] += moved.Row(k)[size-1]
	}
}
