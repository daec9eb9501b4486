package newton

import (
	"math"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/internal/pool"
)

// roundOff is the damping that covers a Gram matrix's float32 rounding, as a
// share of its diagonal.
const roundOff = 2e-7

// A Step is the damped minimum of a system, and what its curvature says.
type Step struct {
	Weights, Codes []float32 // the changes
	// Spread is each weight's standard deviation with all the others held.
	Spread []float32
	// Determined counts the weights of each group that the data determine.
	Determined []float32
	// CodeCovariance and CodePrecision are means over the environments, with the
	// weights held. The first is a full matrix, the second a diagonal.
	CodeCovariance, CodePrecision []float32
}

// Solve returns the Levenberg–Marquardt step from the given weights and codes,
// whose prior is a standard normal. It overwrites sums, and reports false if the
// damping is too weak for the rounding in them.
func (s *System) Solve(sums []float64, weights, codes, precisions []float32, damping float64) (Step, bool) {
	n, size := len(s.unknowns), s.CodeSize
	step := Step{
		Weights: make([]float32, s.Weights()), Codes: make([]float32, s.envs*size),
		Spread: make([]float32, s.Weights()), Determined: make([]float32, len(precisions)),
		CodeCovariance: make([]float32, size*size), CodePrecision: make([]float32, size),
	}
	gradient, triangle := s.split(sums)
	curvature := make([]float64, n*n)
	typical := 0.0 // the diagonal's geometric mean
	for i := range n {
		copy(curvature[i*n:], triangle[i*(i+1)/2:][:i+1])
		typical += math.Log(curvature[i*n+i]+1) / float64(n)
	}
	for i, weight := range s.unknowns {
		prior, own := float64(precisions[s.Group(weight)]), curvature[i*n+i]
		// Halfway between Levenberg's equal damping, which suits a network, and
		// Marquardt's, which suits terms of unlike sizes.
		curvature[i*n+i] += prior + roundOff*own + damping*math.Sqrt(own*math.Exp(typical))
		gradient[i] += prior * float64(weights[weight])
		step.Spread[weight] = float32(1 / math.Sqrt(own+prior))
	}

	// Eliminating each code leaves the Schur complement in the weights.
	factors := make([]float64, s.envs*size*size)
	for env := range s.envs {
		if !s.eliminate(&step, s.block(sums, env), factors[env*size*size:][:size*size], codes[env*size:], damping) {
			return step, false
		}
	}
	blocks := s.block(sums, 0)
	blocks.Rows = s.envs * size
	negated := kernels.Dense(make([]float64, blocks.Rows*n), blocks.Rows, n)
	for i := range blocks.Rows {
		kernels.Scale(negated.Row(i), -1, blocks.Row(i))
		kernels.AddScaled(gradient, blocks.Row(i)[n+size], negated.Row(i))
	}
	pool.Chunks(n, band, func(i, end int) {
		rows := end - i
		kernels.MatMul(kernels.Dense(curvature, n, n).Block(i, 0, rows, i+rows), negated.Block(0, i, blocks.Rows, rows),
			blocks.Block(0, 0, blocks.Rows, i+rows), kernels.TransposeA|kernels.Accumulate)
	})
	if !linear.Cholesky(curvature, n) {
		return step, false
	}
	linear.SolveCholesky(curvature, n, gradient)
	variances := make([]float64, n)
	linear.InverseDiagonal(variances, curvature, n)
	for i, weight := range s.unknowns {
		step.Weights[weight] = float32(-gradient[i])
		step.Determined[s.Group(weight)] += max(0, 1-precisions[s.Group(weight)]*float32(variances[i]))
	}

	rest := make([]float64, size)
	for env := range s.envs {
		block, factor := s.block(sums, env), factors[env*size*size:]
		for k := size - 1; k >= 0; k-- {
			rest[k] = kernels.Dot(block.Row(k)[:n], gradient) - block.Row(k)[n+size]
			for l := k + 1; l < size; l++ {
				rest[k] -= factor[l*size+k] * rest[l]
			}
			rest[k] /= factor[k*size+k]
			step.Codes[env*size+k] = float32(rest[k])
		}
	}
	return step, true
}

// eliminate factors one code's curvature as L·Lᵀ and multiplies its block by L⁻¹.
func (s *System) eliminate(step *Step, block kernels.Matrix[float64], factor []float64, code []float32, damping float64) bool {
	n, size := len(s.unknowns), s.CodeSize
	largest := 0.0
	for k := range size {
		largest = max(largest, block.Row(k)[n+k])
	}
	for k := range size {
		row := block.Row(k)
		copy(factor[k*size:], row[n:n+size])
		step.CodePrecision[k] += float32((row[n+k] + 1) / float64(s.envs))
		factor[k*size+k] += 1 + roundOff*row[n+k] + damping*math.Sqrt(row[n+k]*largest)
		row[n+size] += float64(code[k])
	}
	if !linear.Cholesky(factor, size) {
		return false
	}
	column := make([]float64, size)
	for k := range size {
		row := block.Row(k)
		for l := range k {
			kernels.AddScaled(row, -factor[k*size+l], block.Row(l))
		}
		kernels.Scale(row, 1/factor[k*size+k], row)

		clear(column)
		column[k] = 1
		linear.SolveCholesky(factor, size, column)
		for l, v := range column {
			step.CodeCovariance[k*size+l] += float32(v / float64(s.envs))
		}
	}
	return true
}
