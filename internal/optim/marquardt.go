package optim

import (
	"math"
	"slices"

	"condp/internal/linear"
)

const (
	firstDamping = 1e-4
	maxDamping   = 1e4
	dampingUp    = 10
	dampingDown  = 10
)

// A Quadratic describes a cost near a point.
type Quadratic struct {
	Cost      float64
	Gradient  []float64
	Curvature []float64 // the Gauss–Newton matrix, row-major; positive definite
}

// Marquardt minimises a least-squares cost by Levenberg–Marquardt. The caller
// evaluates each Trial and reports it to Tell, and so can evaluate many
// problems in one batch.
type Marquardt struct {
	Trial []float64 // the point to evaluate next
	Best  []float64 // the lowest point so far
	At    Quadratic // the cost around Best

	tolerance, damping float64
}

// NewMarquardt starts at x, and will stop when a step promises or gains less
// than tolerance.
func NewMarquardt(x []float64, tolerance float64) *Marquardt {
	return &Marquardt{Trial: x, tolerance: tolerance, damping: firstDamping}
}

// Tell takes the cost around Trial, which it may keep, and reports whether
// there is a new Trial to evaluate.
func (m *Marquardt) Tell(q Quadratic) bool {
	if m.Best == nil || q.Cost < m.At.Cost {
		settled := m.Best != nil && m.At.Cost-q.Cost < m.tolerance
		m.Best, m.At, m.damping = m.Trial, q, m.damping/dampingDown
		if settled {
			return false
		}
	} else {
		m.damping = max(m.damping*dampingUp, firstDamping*dampingUp)
	}
	n := len(m.Best)
	factor, step := slices.Clone(m.At.Curvature), slices.Clone(m.At.Gradient)
	for i := range n {
		factor[i*n+i] *= 1 + m.damping
	}
	if m.damping > maxDamping || !linear.Cholesky(factor, n) {
		return false
	}
	linear.SolveCholesky(factor, n, step)
	m.Trial = make([]float64, n)
	promised := 0.0
	for i, s := range step {
		m.Trial[i] = m.Best[i] - s
		promised += s * m.At.Gradient[i] / 2
	}
	return promised >= m.tolerance && !math.IsInf(promised, 0)
}
