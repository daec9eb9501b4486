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

// An implicit stepper takes Radau IIA steps, which no stiffness keeps short. Newton's matrix for its stages is M = I − h·A⊗J.
type implicit struct {
	*point
	cost float64 // of the rates
	h    float64

	stages, stageRates dense.Matrix // a row for each stage
	jacobians          dense.Matrix // at the stages
	forcing            dense.Matrix // ∂f/∂x at each stage in turn
	derivatives        linearStep   // for a point that keeps none
	// inverse is that of Mᵀ, for Jacobians near the stages'.
	inverse                     dense.Matrix
	inverter                    inverter
	defect, move, ends, scratch []float64

	// past has the start and the stages of the last step that was taken in this pass, and pastLength its length, or zero.
	past       dense.Matrix
	pastLength float64
}

func newImplicit(p *point, cost float64) *implicit {
	n := p.n
	return &implicit{
		point: p, cost: cost, stages: dense.New(nodes, n), stageRates: dense.New(nodes, n), jacobians: dense.New(nodes, n*n), past: dense.New(1+nodes, n),
		derivatives: linearStep{make([]float64, linearStepSize(n)), n}, inverse: dense.New(nodes*n, nodes*n), inverter: newInverter(n),
		defect: make([]float64, nodes*n), move: make([]float64, nodes*n), ends: make([]float64, nodes*n*n), scratch: make([]float64, (1+nodes)*n*n),
	}
}

func (s *implicit) work() (step, advance float64) {
	step = 500 + 16*s.cost + float64(s.n*s.n*(60+4*s.n))
	return step, step + float64(s.n*s.slopes.Cols*(10+s.n))/5
}

// invert sets the inverse for the stages' Jacobians. No block of it is singular unless a mode grows too fast for the step.
func (s *implicit) invert() {
	n, size := s.n, nodes*s.n
	clear(s.inverse.Data)
	for l := range nodes {
		first, second, third := -s.h*radauA[0][l], -s.h*radauA[1][l], -s.h*radauA[2][l]
		for i := range n {
			for j, slope := range s.jacobians.Data[(l*n+i)*n:][:n] {
				if slope != 0 {
					row := s.inverse.Data[(l*n+j)*size+i:]
					row[0], row[n], row[2*n] = first*slope, second*slope, third*slope
				}
			}
			s.inverse.Data[(l*n+i)*(size+1)]++
		}
	}
	s.inverter.invertBlocks(s.inverse, s.scratch)
}

// evaluate sets the stages' rates, and if asked, their Jacobians and the forcing, which may be empty.
func (s *implicit) evaluate(derive bool, forcing dense.Matrix) {
	n := s.n
	clear(forcing.Data)
	if s.recorded != nil {
		s.recorded.node().run(s.point, s.h, radauNodes[:], s.stages.Data, derive)
	}
	for k, node := range radauNodes {
		var jacobian []float64
		if derive {
			jacobian = s.jacobians.Data[k*n*n:][:n*n]
			clear(jacobian)
		}
		rates, slopes := s.stageRates.Data[k*n:][:n], forcing.Block(k*n, 0, n, forcing.Cols)
		if s.recorded == nil || !s.recorded.nodes.read(s.point, k, rates, jacobian, slopes) {
			s.system.Rates(rates, jacobian, s.stages.Row(k), s.time+node*s.h, slopes)
		}
	}
}

// step starts Newton's method from the last step's polynomial, if that ended here. Otherwise, or if that fails, it starts from the point.
func (s *implicit) step(h float64) (excess float64) {
	s.h = h
	if s.pastLength > 0 && slices.Equal(s.z, s.past.Row(nodes)) {
		for k, node := range radauNodes {
			collocate(s.stages.Row(k), s.past.Row(0), s.past.Data[s.n:], 1+node*h/s.pastLength)
		}
		s.evaluate(true, dense.Matrix{})
		if excess := s.converge(); !math.IsInf(excess, 1) {
			return excess
		}
	}
	for k := range nodes {
		copy(s.stages.Row(k), s.z)
		copy(s.stageRates.Row(k), s.rates)
		copy(s.jacobians.Row(k), s.jacobian)
	}
	return s.converge()
}

// converge solves for the stages by Newton's method, which keeps its matrix for as long as it converges quickly.
func (s *implicit) converge() (excess float64) {
	const mostIterations, slow = 10, 0.1
	s.invert()
	// The estimate is of order four, and the error itself of order six.
	settled, last := max(s.tolerance*math.Sqrt(s.tolerance)/10, 1e-14), s.iterate()
	for contraction, i := 0.0, 1; i < mostIterations && last < math.MaxFloat64; i++ {
		s.evaluate(contraction > slow, dense.Matrix{})
		if contraction > slow {
			s.invert()
		}
		move := s.iterate()
		contraction, last = move/last, move
		if move < settled || move*contraction < settled*(1-contraction) {
			if miss := s.estimate() / s.tolerance; !math.IsNaN(miss) {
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

// solve sets the move to M⁻¹ times the defect.
func (s *implicit) solve() {
	kernels.Affine(s.move, s.defect, s.inverse.Data, nil, 1, len(s.move), len(s.move), kernels.Set)
}

// iterate takes a step of Newton's method, and returns its size.
func (s *implicit) iterate() (largest float64) {
	n, h, z, rates, stages := s.n, s.h, s.z, s.stageRates.Data, s.stages.Data
	for k := range radauA {
		a := &radauA[k]
		for i, start := range z {
			s.defect[k*n+i] = start - stages[k*n+i] + h*(a[0]*rates[i]+a[1]*rates[n+i]+a[2]*rates[2*n+i])
		}
	}
	s.solve()
	for k := range nodes {
		for i, move := range s.move[k*n:][:n] {
			stages[k*n+i] += move
			largest = max(largest, math.Abs(move)/(s.floor+math.Abs(z[i])+math.Abs(stages[k*n+i])))
		}
	}
	return largest
}

// estimate returns what the polynomial's defect at the start would do to the end, were it that of the last stage.
func (s *implicit) estimate() (largest float64) {
	n := s.n
	for i, start := range s.z {
		defect := s.h * s.rates[i]
		for k, weight := range radauBack {
			defect -= weight * (s.stages.Data[k*n+i] - start)
		}
		for k := range nodes {
			s.defect[k*n+i] = radauA[k][nodes-1] * defect
		}
	}
	s.solve()
	for i, miss := range s.move[(nodes-1)*n:] {
		largest = max(largest, math.Abs(miss)/(s.floor+math.Abs(s.z[i])))
	}
	return largest
}

func (s *implicit) interpolate(dst []float64, share float64) {
	collocate(dst, s.z, s.stages.Data, share)
}

// collocate sets dst to the polynomial through a step's start and its stages, at a share of the step.
func collocate(dst, start, stages []float64, share float64) {
	copy(dst, start)
	for k, node := range radauNodes {
		a, b := radauNodes[(k+1)%nodes], radauNodes[(k+2)%nodes]
		weight := share * (share - a) * (share - b) / (node * (node - a) * (node - b))
		for i, v := range stages[k*len(dst):][:len(dst)] {
			dst[i] += weight * (v - start[i])
		}
	}
}

func (s *implicit) advance(dst linearStep) {
	copy(s.past.Data, s.z)
	copy(s.past.Data[s.n:], s.stages.Data)
	copy(s.z, s.stages.Row(nodes-1))
	s.pastLength = s.h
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

// linearise sets the derivatives of the last step, and the forcing. They follow from the ends Y, which are the last n columns of M⁻ᵀ at the
// stages themselves. With a block for each node, the transition is ΣₖYₖᵀ, and the pushes are h·(Aᵀ⊗I)·Y.
func (s *implicit) linearise(dst linearStep) {
	n := s.n
	s.forcing = dense.Resized(s.forcing, nodes*n, s.byCoordinate().Cols)
	s.evaluate(true, s.forcing)
	copy(dst.states(), s.stages.Data)
	pushes := dst.pushes().Data
	if !s.refine(pushes) {
		s.invert()
		s.takeEnds(pushes)
	}
	for j := range n {
		for i, first := range s.ends[j*n:][:n] {
			dst.all[i*n+j] = first + s.ends[(n+j)*n+i] + s.ends[(2*n+j)*n+i]
		}
	}
}

// takeEnds sets the ends, and the pushes, as the inverse has them.
func (s *implicit) takeEnds(pushes []float64) {
	for i := range nodes * s.n {
		copy(s.ends[i*s.n:], s.inverse.Row(i)[(nodes-1)*s.n:])
	}
	s.push(pushes)
}

func (s *implicit) push(pushes []float64) {
	var weights [nodes * nodes]float64
	for k := range nodes {
		dense.Scale(weights[k*nodes:][:nodes], s.h, radauA[k][:])
	}
	kernels.Affine(pushes, weights[:], s.ends, nil, nodes, nodes, s.n*s.n, kernels.TransposeA)
}

// refine finds the ends and the pushes by iterative refinement, which spares a new inverse. It reports whether that reached the tolerance.
func (s *implicit) refine(pushes []float64) bool {
	const mostIterations = 4
	n, square, residual := s.n, s.n*s.n, s.scratch[:len(s.ends)]
	s.takeEnds(pushes)
	for range mostIterations {
		dense.Scale(residual, -1, s.ends)
		for i := range n {
			residual[(nodes-1)*square+i*(n+1)]++
		}
		for k := range nodes {
			kernels.Affine(residual[k*square:], s.jacobians.Row(k), pushes[k*square:], nil, n, n, n, kernels.TransposeA|kernels.Accumulate)
		}
		kernels.Affine(s.ends, s.inverse.Data, residual, nil, nodes*n, nodes*n, n, kernels.Accumulate)
		s.push(pushes)
		if kernels.Dot(residual, residual) < s.tolerance*s.tolerance {
			return true
		}
	}
	return false
}
