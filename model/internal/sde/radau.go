package sde

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

// nodes is how many the Radau IIA method of order five has (Hairer and Wanner, Solving Ordinary Differential
// Equations II, section IV.8). The last is the step's end.
const nodes = 3

const root6 = 2.449489742783178

var (
	radauNodes = [nodes]float64{(4 - root6) / 10, (4 + root6) / 10, 1}
	radauA     = [nodes][nodes]float64{
		{(88 - 7*root6) / 360, (296 - 169*root6) / 1800, (-2 + 3*root6) / 225},
		{(296 + 169*root6) / 1800, (88 + 7*root6) / 360, (-2 - 3*root6) / 225},
		{(16 - root6) / 36, (16 + root6) / 36, 1.0 / 9},
	}
	// radauBack gives the collocation polynomial's slope at the step's start, from the stages' moves.
	radauBack = [nodes]float64{(13 + 7*root6) / 3, (13 - 7*root6) / 3, 1.0 / 3}
)

// An implicit stepper takes Radau IIA steps, which no stiffness keeps short.
type implicit struct {
	*point
	cost float64 // of the rates
	h    float64

	stages, stageRates  dense.Matrix // a row for each stage
	jacobians, factored dense.Matrix // at the stages, and as newton has them
	forcing             dense.Matrix // ∂f/∂x at each stage in turn
	derivatives         linearStep   // for a point that keeps none
	scratch             []float64
	newton              lu
}

func newImplicit(p *point, cost float64) *implicit {
	n := p.n
	return &implicit{
		point: p, cost: cost, stages: dense.New(nodes, n), stageRates: dense.New(nodes, n), jacobians: dense.New(nodes, n*n), factored: dense.New(nodes, n*n),
		derivatives: linearStep{make([]float64, linearStepSize(n)), n}, scratch: make([]float64, nodes*n), newton: newLU(nodes * n),
	}
}

func (s *implicit) work() (step, advance float64) {
	step = 500 + 16*s.cost + float64(s.n*s.n*(60+4*s.n))
	return step, step + float64(s.n*s.slopes.Cols*(10+s.n))/5
}

// factor readies Newton's matrix, I − h·A⊗J.
func (s *implicit) factor(h float64) {
	n := s.n
	copy(s.factored.Data, s.jacobians.Data)
	for k := range nodes {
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

// evaluate sets the stages' rates, and if asked, their Jacobians and Newton's matrix. It adds to the forcing, which may be empty.
func (s *implicit) evaluate(refactor bool, forcing dense.Matrix) {
	for k, node := range radauNodes {
		var jacobian []float64
		if refactor {
			jacobian = s.jacobians.Row(k)
			clear(jacobian)
		}
		s.system.Rates(s.stageRates.Row(k), jacobian, s.stages.Row(k), s.time+node*s.h, forcing.Block(k*s.n, 0, s.n, forcing.Cols))
	}
	if refactor && !slices.Equal(s.jacobians.Data, s.factored.Data) {
		s.factor(s.h)
	}
}

// step solves for the stages by Newton's method, which keeps its matrix for as long as it converges quickly.
func (s *implicit) step(h float64) (excess float64) {
	const mostIterations, slow = 10, 0.1
	z := s.z
	s.h = h
	for k := range nodes {
		copy(s.stages.Row(k), z)
		copy(s.stageRates.Row(k), s.rates)
		copy(s.jacobians.Row(k), s.jacobian)
	}
	s.factor(h)
	// The estimate is of order four, and the error itself of order six.
	settled, last := max(s.tolerance*math.Sqrt(s.tolerance)/10, 1e-14), s.iterate(z, h)
	for contraction, i := 0.0, 1; i < mostIterations && last < math.MaxFloat64; i++ {
		s.evaluate(contraction > slow, dense.Matrix{})
		move := s.iterate(z, h)
		contraction, last = move/last, move
		if move < settled || move*contraction < settled*(1-contraction) {
			if miss := s.estimate(z, h) / s.tolerance; !math.IsNaN(miss) {
				return math.Sqrt(math.Sqrt(miss))
			}
			break
		}
		if contraction > 1 && i > 2 {
			break
		}
	}
	return math.Inf(1)
}

// iterate takes a step of Newton's method, and returns its size.
func (s *implicit) iterate(z []float64, h float64) (largest float64) {
	n, rates, stages := s.n, s.stageRates.Data, s.stages.Data
	for k, a := range radauA {
		for i, start := range z {
			s.scratch[k*n+i] = start - stages[k*n+i] + h*(a[0]*rates[i]+a[1]*rates[n+i]+a[2]*rates[2*n+i])
		}
	}
	s.newton.solve(s.scratch)
	for k := range nodes {
		for i, move := range s.scratch[k*n:][:n] {
			stages[k*n+i] += move
			largest = max(largest, math.Abs(move)/(s.floor+math.Abs(z[i])+math.Abs(stages[k*n+i])))
		}
	}
	return largest
}

// estimate returns what the polynomial's defect at the start would do to the end, were it that of the last stage.
func (s *implicit) estimate(z []float64, h float64) (largest float64) {
	n := s.n
	for i, start := range z {
		defect := h * s.rates[i]
		for k, weight := range radauBack {
			defect -= weight * (s.stages.Data[k*n+i] - start)
		}
		for k := range nodes {
			s.scratch[k*n+i] = radauA[k][nodes-1] * defect
		}
	}
	s.newton.solve(s.scratch)
	for i, miss := range s.scratch[(nodes-1)*n:] {
		largest = max(largest, math.Abs(miss)/(s.floor+math.Abs(z[i])))
	}
	return largest
}

func (s *implicit) interpolate(dst []float64, share float64) {
	copy(dst, s.z)
	for k, node := range radauNodes {
		a, b := radauNodes[(k+1)%nodes], radauNodes[(k+2)%nodes]
		weight := share * (share - a) * (share - b) / (node * (node - a) * (node - b))
		dense.AddScaled(dst, weight, s.stages.Row(k))
		dense.AddScaled(dst, -weight, s.z)
	}
}

func (s *implicit) advance(dst linearStep) {
	copy(s.z, s.stages.Row(nodes-1))
	if !s.covaried && s.slopes.Cols == 0 {
		return
	}
	if !s.covaried {
		dst = s.derivatives
	}
	s.linearise(dst)
	s.carrySlopes(dst.transition())
	kernels.MatMul(s.byCoordinate(), dst.pushes(), s.forcing, kernels.TransposeA|kernels.Accumulate)
}

// linearise sets the derivatives of the last step, and the forcing.
func (s *implicit) linearise(dst linearStep) {
	n, h := s.n, s.h
	s.forcing = dense.Resized(s.forcing, nodes*n, s.byCoordinate().Cols)
	clear(s.forcing.Data)
	s.evaluate(true, s.forcing)
	copy(dst.states(), s.stages.Data)
	for i := range n {
		clear(s.scratch)
		s.scratch[(nodes-1)*n+i] = 1
		s.newton.solveTransposed(s.scratch)
		for j := range n {
			first, second, third := s.scratch[j], s.scratch[n+j], s.scratch[2*n+j]
			dst.all[i*n+j] = first + second + third
			for l := range nodes {
				dst.all[((1+l)*n+j)*n+i] = h * (first*radauA[0][l] + second*radauA[1][l] + third*radauA[2][l])
			}
		}
	}
}
