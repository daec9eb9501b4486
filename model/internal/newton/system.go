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
	"slices"

	"condp/internal/kernels"
	"condp/internal/pool"
)

// Closed is the prior precision of a closed group.
const Closed = math.MaxFloat32

// band is how many rows of the normal equations a core takes at a time.
const band = 128

// A System lays out the normal equations in the open weights and the codes of
// the first environments: a gradient, a packed lower triangle, and a block for
// each environment.
type System struct {
	Structure
	// Columns lists the effective weights that some open weight moves: those that
	// only a shared weight or W₀ moves, then those that the W_k move too, then the others.
	Columns []int

	envs     int
	unknowns []int // the open weights
	// The first bases unknowns move the first so many columns. Then come so many controls for each W_k, which move the last.
	bases, controls int
}

// NewSystem returns the system of the groups whose precision is not Closed.
func NewSystem(s Structure, precisions []float32, envs int) *System {
	open := func(weight int) bool { return precisions[s.Group(weight)] < Closed }
	var plain, both, controlled []int
	for e := range s.Shared + s.Controlled {
		switch base, control := open(e), e >= s.Shared && open(e+s.Controlled); {
		case base && control:
			both = append(both, e)
		case base:
			plain = append(plain, e)
		case control:
			controlled = append(controlled, e)
		}
	}
	sys := &System{Structure: s, Columns: slices.Concat(plain, both, controlled), envs: envs, unknowns: slices.Concat(plain, both)}
	sys.bases, sys.controls = len(sys.unknowns), len(both)+len(controlled)
	for k := range s.CodeSize {
		for _, e := range sys.Columns[len(plain):] {
			sys.unknowns = append(sys.unknowns, e+(k+1)*s.Controlled)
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

// Add adds the shares of some data to sums. Share i is of environment envs[i], and row i of grams holds the lower
// triangle of its [J r]ᵀ·[J r], with a column of J for each of Columns. Add fills the rest.
func (s *System) Add(sums []float64, envs []int, grams kernels.Matrix[float64], weights, codes []float32) {
	size, n, kinds := len(s.Columns)+1, len(s.unknowns), s.CodeSize+1
	// Element k of the code moves the effective weights along W_k.
	directions := kernels.Dense(make([]float64, s.CodeSize*size), s.CodeSize, size)
	for i, weight := range s.unknowns[s.bases:] {
		directions.Row(i / s.controls)[s.firstControl()+i%s.controls] = float64(weights[weight])
	}
	moved := kernels.Dense(make([]float64, len(envs)*s.CodeSize*size), len(envs)*s.CodeSize, size)
	pool.Spread(len(envs), func(share int) {
		gram := kernels.Dense(grams.Row(share), size, size)
		mirror(gram)
		kernels.MatMul(moved.Block(share*s.CodeSize, 0, s.CodeSize, size), directions, gram, kernels.Set)
	})

	// With u₀ = 1, row k·kinds + l holds each share's u_k·u_l.
	factors := kernels.Dense(make([]float64, kinds*kinds*len(envs)), kinds*kinds, len(envs))
	for share, env := range envs {
		u := append([]float32{1}, codes[env*s.CodeSize:][:s.CodeSize]...)
		for i := range factors.Rows {
			factors.Row(i)[share] = float64(u[i/kinds]) * float64(u[i%kinds])
		}
	}
	addColumn := func(dst []float64, kind, column int) {
		s.chain(dst, factors.Block(kind*kinds, 0, kinds, len(envs)), grams.Block(0, column*size, len(envs), size))
	}
	gradient, triangle := s.split(sums)
	addColumn(gradient, 0, size-1)
	pool.Chunks(n, band, func(from, to int) {
		for i := from; i < to; i++ {
			row := triangle[i*(i+1)/2:][:i+1]
			if i < s.bases {
				addColumn(row, 0, i)
			} else {
				addColumn(row, 1+(i-s.bases)/s.controls, s.firstControl()+(i-s.bases)%s.controls)
			}
		}
	})

	for share, env := range envs {
		for k := range s.CodeSize {
			row, along := s.block(sums, env).Row(k), moved.Block(share*s.CodeSize+k, 0, 1, size)
			s.chain(row[:n], factors.Block(0, share, kinds, 1), along)
			for l := range s.CodeSize {
				row[n+l] += kernels.Dot(along.Row(0), directions.Row(l))
			}
			row[n+s.CodeSize] += along.Row(0)[size-1]
		}
	}
}

// mirror copies a square matrix's lower triangle to the upper.
func mirror(m kernels.Matrix[float64]) {
	const side = 16
	for top := 0; top < m.Rows; top += side {
		rows := min(side, m.Rows-top)
		kernels.Transpose(m.Block(0, top, top, rows), m.Block(top, 0, rows, top))
		for i := top; i < top+rows; i++ {
			for j := top; j < i; j++ {
				m.Row(j)[i] = m.Row(i)[j]
			}
		}
	}
}

// firstControl returns the first of Columns that the W_k move.
func (s *System) firstControl() int { return len(s.Columns) - s.controls }

// chain adds some rows over Columns to dst, which is the start of a row over the unknowns. They
// count by the first row of factors for the shared weights and W₀, and by the next ones for each W_k.
func (s *System) chain(dst []float64, factors, rows kernels.Matrix[float64]) {
	for kind, first, n := 0, 0, s.bases; len(dst) > 0; kind, first, n = kind+1, s.firstControl(), s.controls {
		n = min(n, len(dst))
		kernels.MatMul(kernels.Dense(dst, 1, n), factors.Block(kind, 0, 1, rows.Rows), rows.Block(0, first, rows.Rows, n), kernels.Accumulate)
		dst = dst[n:]
	}
}
