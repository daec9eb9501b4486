package sde

import (
	"math"
	"slices"

	"condp/model/internal/dense"
)

// Stages is that of the Radau IIA method of order five (Hairer and Wanner, Solving Ordinary Differential
// Equations II, section IV.8). It is implicit, as a fit may try any rate. Its last stage is the step's end.
const Stages = 3

const root6 = 2.449489742783178

var (
	radauNodes = [Stages]float64{(4 - root6) / 10, (4 + root6) / 10, 1}
	radauA     = [Stages][Stages]float64{
		{(88 - 7*root6) / 360, (296 - 169*root6) / 1800, (-2 + 3*root6) / 225},
		{(296 + 169*root6) / 1800, (88 + 7*root6) / 360, (-2 - 3*root6) / 225},
		{(16 - root6) / 36, (16 + root6) / 36, 1.0 / 9},
	}
	// radauBack gives the collocation polynomial's slope at the step's start, from the stages' moves.
	radauBack = [Stages]float64{(13 + 7*root6) / 3, (13 - 7*root6) / 3, 1.0 / 3}
)

// A stepper takes steps along a system.
type stepper struct {
	system           System
	n                int
	tolerance, floor float64

	stages, rates       dense.Matrix // a row for each stage
	jacobians, factored dense.Matrix // at the stages, and as newton has them
	first, work         []float64    // the rates at the step's start, and scratch
	newton              lu
}

func newStepper(system System, n int) stepper {
	return stepper{
		system: system, n: n, stages: dense.New(Stages, n), rates: dense.New(Stages, n), jacobians: dense.New(Stages, n*n), factored: dense.New(Stages, n*n),
		first: make([]float64, n), work: make([]float64, Stages*n), newton: newLU(Stages * n),
	}
}

func (s *stepper) end() []float64 { return s.stages.Row(Stages - 1) }

// factor readies Newton's matrix, I − h·A⊗J.
func (s *stepper) factor(h float64) {
	n := s.n
	copy(s.factored.Data, s.jacobians.Data)
	for k := range Stages {
		for i := range n {
			row := s.newton.rows[k*n+i]
			for l, a := range radauA[k] {
				for j, slope := range s.jacobians.Data[(l*n+i)*n:][:n] {
					row[l*n+j] = -h * a * slope
				}
			}
			row[k*n+i]++
		}
	}
	s.newton.factor()
}

// evaluate sets the stages' rates, and if asked, their Jacobians and Newton's matrix.
func (s *stepper) evaluate(time, h float64, refactor bool) {
	for k, node := range radauNodes {
		var jacobian []float64
		if refactor {
			jacobian = s.jacobians.Row(k)
		}
		s.system.Rates(s.rates.Row(k), jacobian, s.stages.Row(k), time+node*h, k)
	}
	if refactor && !slices.Equal(s.jacobians.Data, s.factored.Data) {
		s.factor(h)
	}
}

// step solves for the stages, and returns the estimate of the error over the tolerance. That is
// infinite if Newton's method failed. It keeps its matrix for as long as it converges quickly.
func (s *stepper) step(z []float64, time, h float64) (miss float64) {
	const mostIterations, slow = 10, 0.1
	s.system.Rates(s.first, s.jacobians.Row(0), z, time, -1)
	for k := range Stages {
		copy(s.stages.Row(k), z)
		copy(s.rates.Row(k), s.first)
		copy(s.jacobians.Row(k), s.jacobians.Row(0))
	}
	s.factor(h)
	// The estimate is of order four, and the error itself of order six.
	settled, last := max(s.tolerance*math.Sqrt(s.tolerance)/10, 1e-14), s.iterate(z, h)
	for contraction, i := 0.0, 1; i < mostIterations && last < math.MaxFloat64; i++ {
		s.evaluate(time, h, contraction > slow)
		move := s.iterate(z, h)
		contraction, last = move/last, move
		if move < settled || move*contraction < settled*(1-contraction) {
			return s.estimate(z, h) / s.tolerance
		}
		if contraction > 1 && i > 2 {
			break
		}
	}
	return math.Inf(1)
}

// iterate takes a step of Newton's method, and returns its size.
func (s *stepper) iterate(z []float64, h float64) (largest float64) {
	n, rates, stages := s.n, s.rates.Data, s.stages.Data
	for k, a := range radauA {
		for i, start := range z {
			s.work[k*n+i] = start - stages[k*n+i] + h*(a[0]*rates[i]+a[1]*rates[n+i]+a[2]*rates[2*n+i])
		}
	}
	s.newton.solve(s.work)
	for k := range Stages {
		for i, move := range s.work[k*n:][:n] {
			stages[k*n+i] += move
			largest = max(largest, math.Abs(move)/(s.floor+math.Abs(z[i])+math.Abs(stages[k*n+i])))
		}
	}
	return largest
}

// estimate returns what the polynomial's defect at the start would do to the end, were it that of the last stage.
func (s *stepper) estimate(z []float64, h float64) (largest float64) {
	n := s.n
	for i, start := range z {
		defect := h * s.first[i]
		for k, weight := range radauBack {
			defect -= weight * (s.stages.Data[k*n+i] - start)
		}
		for k := range Stages {
			s.work[k*n+i] = radauA[k][Stages-1] * defect
		}
	}
	s.newton.solve(s.work)
	for i, miss := range s.work[(Stages-1)*n:] {
		largest = max(largest, math.Abs(miss)/(s.floor+math.Abs(z[i])))
	}
	return largest
}

// interpolate sets dst to the state at a share of the last step, which started from z.
func (s *stepper) interpolate(dst, z []float64, share float64) {
	copy(dst, z)
	for k, node := range radauNodes {
		a, b := radauNodes[(k+1)%Stages], radauNodes[(k+2)%Stages]
		weight := share * (share - a) * (share - b) / (node * (node - a) * (node - b))
		dense.AddScaled(dst, weight, s.stages.Row(k))
		dense.AddScaled(dst, -weight, z)
	}
}

// A linearStep is a step's derivatives: the transition, by its first state, and each stage's
// response, by a change of the rates there. The stages' states follow.
type linearStep struct {
	all []float64
	n   int
}

func linearStepSize(n int) int { return (1+Stages)*n*n + Stages*n }

func (s linearStep) transition() dense.Matrix {
	return dense.Matrix{Data: s.all[:s.n*s.n], Rows: s.n, Cols: s.n, Stride: s.n}
}
func (s linearStep) response(k int) []float64 { return s.all[(1+k)*s.n*s.n:][:s.n*s.n] }
func (s linearStep) states() []float64        { return s.all[(1+Stages)*s.n*s.n:][:Stages*s.n] }

// linearise sets the derivatives of the last step.
func (s *stepper) linearise(dst linearStep, time, h float64) {
	n := s.n
	s.evaluate(time, h, true)
	copy(dst.states(), s.stages.Data)
	for i := range n {
		clear(s.work)
		s.work[(Stages-1)*n+i] = 1
		s.newton.solveTransposed(s.work)
		for j := range n {
			first, second, third := s.work[j], s.work[n+j], s.work[2*n+j]
			dst.all[i*n+j] = first + second + third
			for l := range Stages {
				dst.all[((1+l)*n+i)*n+j] = h * (first*radauA[0][l] + second*radauA[1][l] + third*radauA[2][l])
			}
		}
	}
}
