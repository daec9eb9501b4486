package sde

import (
	"condp/internal/kernels"
	"condp/model/internal/dense"
)

// A point is where a solution has got to. The filter moves it at events, and the steppers between them.
type point struct {
	system           System
	n                int
	tolerance, floor float64
	inflow           *Inflow
	recorded         *recording // nil unless the system is a [Formula] that is to use lanes
	// wait, unless it is nil, leaves the stages of an explicit step to a batch. It reports whether that found them.
	wait func(*explicit) bool

	time            float64
	z               []float64
	slopes, spare   dense.Matrix // the state's sensitivities, with the columns of a trace's rows
	starts          int          // how many of those columns are by the starts
	covaried        bool         // the pass has a covariance, and so needs each step's derivatives
	rates, jacobian []float64    // at the start of a step
}

// coordinateColumns returns the part of a matrix like the slopes that is by the coordinates.
func (p *point) coordinateColumns(m dense.Matrix) dense.Matrix {
	return m.Block(0, p.starts, m.Rows, p.slopes.Cols-p.starts)
}

func (p *point) byCoordinate() dense.Matrix { return p.coordinateColumns(p.slopes) }

// carrySlopes applies a transition to the sensitivities.
func (p *point) carrySlopes(transition dense.Matrix) {
	kernels.MatMul(p.spare, transition, p.slopes, kernels.Set)
	p.slopes, p.spare = p.spare, p.slopes
}

// A stepper is a Runge–Kutta method. It leaves the point's time to the solver.
type stepper interface {
	// step tries one of length h from the point, and returns the factor by which that is too long for the tolerance.
	// It may be infinite.
	step(h float64) (excess float64)
	// interpolate sets dst to the state at a share of the last step.
	interpolate(dst []float64, share float64)
	// advance takes the point's state and sensitivities through the last step. If the point is covaried, it also sets dst.
	advance(dst linearStep)
	// work returns about the nanoseconds of a step, and those of an advance with sensitivities.
	work() (step, advance float64)
}

// A linearStep is a step's derivatives: its transition, by its first state, and its pushes. Row k·n + i of those is
// how the end moves if rate i changes around node k of Radau's quadrature. The states at those nodes follow.
type linearStep struct {
	all []float64
	n   int
}

func linearStepSize(n int) int { return (1+nodes)*n*n + nodes*n }

func (s linearStep) transition() dense.Matrix { return kernels.Dense(s.all[:s.n*s.n], s.n, s.n) }
func (s linearStep) pushes() dense.Matrix {
	return kernels.Dense(s.all[s.n*s.n:][:nodes*s.n*s.n], nodes*s.n, s.n)
}
func (s linearStep) states() []float64 { return s.all[(1+nodes)*s.n*s.n:][:nodes*s.n] }
