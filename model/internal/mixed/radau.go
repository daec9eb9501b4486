package mixed

import "math"

// The Radau IIA method of order five. It is implicit, as a fit may try any rate, and a
// hidden state may be far faster than the measurements. Its last stage is the step's end.
const (
	stages = 3
	root6  = 2.449489742783178
)

var (
	radauNodes = [stages]float64{(4 - root6) / 10, (4 + root6) / 10, 1}
	radauA     = [stages][stages]float64{
		{(88 - 7*root6) / 360, (296 - 169*root6) / 1800, (-2 + 3*root6) / 225},
		{(296 + 169*root6) / 1800, (88 + 7*root6) / 360, (-2 - 3*root6) / 225},
		{(16 - root6) / 36, (16 + root6) / 36, 1.0 / 9},
	}
	// radauBack extrapolates the stages' rates to the step's start.
	radauBack = [stages]float64{(2 + 3*root6) / 6, (2 - 3*root6) / 6, 1.0 / 3}
)

// A stepper takes steps along a field.
type stepper struct {
	field
	values []float64 // the state at each stage
	points [stages]point
	begin  point
	system lu
	work   []float64
}

func newStepper(f *form) stepper {
	size := stages * f.states
	s := stepper{field: newField(f), values: make([]float64, size), work: make([]float64, size), begin: f.newPoint(), system: newLU(size)}
	for k := range s.points {
		s.points[k] = f.newPoint()
	}
	return s
}

func (s *stepper) stage(k int) []float64 { return s.values[k*s.states:][:s.states] }

// end returns the state after the last step.
func (s *stepper) end() []float64 { return s.stage(stages - 1) }

// step solves for the stages by Newton's method, and reports whether that converged.
func (s *stepper) step(z []float64, time, h float64) bool {
	const mostIterations, settled = 7, 1e-3 // the error that is left is about its square
	n := s.states
	for k := range stages {
		copy(s.stage(k), z)
	}
	s.evaluate(&s.begin, z, time)
	points := [stages]*point{&s.begin, &s.begin, &s.begin}
	for iteration := range mostIterations {
		if iteration > 0 || s.family == clocked {
			s.evaluateStages(time, h)
			points = [stages]*point{&s.points[0], &s.points[1], &s.points[2]}
		}
		for k := range stages {
			for i := range n {
				row, residual := s.system.rows[k*n+i], z[i]-s.values[k*n+i]
				for l := range stages {
					weight, at := h*radauA[k][l], points[l]
					residual += weight * at.rates[i]
					for j, slope := range at.jacobian[i*n:][:n] {
						row[l*n+j] = -weight * slope
					}
				}
				row[k*n+i]++
				s.work[k*n+i] = residual
			}
		}
		s.system.factor()
		s.system.solve(s.work)
		largest := 0.0
		for i, move := range s.work {
			s.values[i] += move
			largest = max(largest, math.Abs(move)/(1+math.Abs(s.values[i])))
		}
		if largest < settled || largest < math.MaxFloat64 && s.isLinear() {
			return true
		}
	}
	return false
}

func (s *stepper) evaluateStages(time, h float64) {
	for k := range stages {
		s.evaluate(&s.points[k], s.stage(k), time+radauNodes[k]*h)
	}
}

// linearise sets the last step's derivatives: the transition, by its first state, and then each
// stage's response, by a change of the rates there. It returns an estimate of the step's error.
func (s *stepper) linearise(transition, responses, z []float64, time, h float64) (estimate float64) {
	n := s.states
	s.evaluateStages(time, h)
	for i := range n {
		clear(s.work)
		s.work[(stages-1)*n+i] = 1
		s.system.solveTransposed(s.work)
		miss := 0.0
		for j := range n {
			first, second, third := s.work[j], s.work[n+j], s.work[2*n+j]
			transition[i*n+j] = first + second + third
			defect := s.begin.rates[j]
			for l := range stages {
				responses[(l*n+i)*n+j] = h * (first*radauA[0][l] + second*radauA[1][l] + third*radauA[2][l])
				defect -= radauBack[l] * s.points[l].rates[j]
			}
			miss += responses[((stages-1)*n+i)*n+j] * defect
		}
		estimate = max(estimate, math.Abs(miss)/(1+math.Abs(z[i])))
	}
	return estimate
}
