package ude

import (
	"math"
	"slices"

	"condp/numerics/kernels"
)

// roundOff is the share of its diagonal that covers a Gram matrix's rounding.
const roundOff = 1e-12

// A gram holds the upper triangle of [J r]ᵀ·[J r], for the residuals r and their
// Jacobian J by n unknowns.
type gram struct {
	n    int
	data []float64
}

func gramSize(n int) int { return (n + 1) * (n + 1) }

func newGram(n int) gram { return gram{n, make([]float64, gramSize(n))} }

func (g gram) clone() gram { return gram{g.n, slices.Clone(g.data)} }

// row returns row i from the diagonal on.
func (g gram) row(i int) []float64 { return g.data[i*(g.n+2) : (i+1)*(g.n+1)] }

// addRows adds rows of [J r].
func (g gram) addRows(rows []float64) {
	m := kernels.Dense(rows, len(rows)/(g.n+1), g.n+1)
	kernels.MatMul(kernels.Dense(g.data, g.n+1, g.n+1), m, m, kernels.TransposeA|kernels.Accumulate)
}

// addTail adds what other has after its first k unknowns to the end of g.
func (g gram) addTail(other gram, k int) {
	for i := k; i <= other.n; i++ {
		kernels.AddScaled(g.row(g.n-other.n+i), 1, other.row(i))
	}
}

// addPrior adds a belief that unknown i is off by so much, and returns its cost.
func (g gram) addPrior(i int, precision, off float64) float64 {
	row := g.row(i)
	row[0] += precision
	row[len(row)-1] += precision * off
	return precision * off * off / 2
}

// eliminate replaces the first k rows with their Cholesky factor, and the rest with
// the problem that remains. It returns half the logarithm of the determinant of
// those rows, which is not finite if they are not positive definite.
func (g gram) eliminate(k int) (volume float64) {
	for p := range k {
		g.row(p)[0] *= 1 + roundOff
	}
	for p := range k {
		row := g.row(p)
		root := math.Sqrt(row[0])
		kernels.Scale(row, 1/root, row)
		for i := 1; i < len(row); i++ {
			if row[i] != 0 {
				kernels.AddScaled(g.row(p+i), -row[i], row[i:])
			}
		}
		volume += math.Log(root)
	}
	return volume
}

// substitute sets the Gauss–Newton step of k eliminated unknowns, given that of
// the others. It returns the fall in the cost that they promise.
func (g gram) substitute(k int, step []float64) (gain float64) {
	for p := k - 1; p >= 0; p-- {
		row := g.row(p)
		residual := row[len(row)-1]
		step[p] = -(residual + kernels.Dot(row[1:len(row)-1], step[p+1:g.n])) / row[0]
		gain += residual * residual / 2
	}
	return gain
}

// carry takes the slopes of a quantity by the unknowns. It returns the variance that
// k eliminated unknowns give it, and leaves its slopes by the others, as those k follow them.
func (g gram) carry(k int, slopes []float64) (variance float64) {
	for p := range k {
		if row := g.row(p); slopes[p] != 0 {
			v := slopes[p] / row[0]
			kernels.AddScaled(slopes[p+1:g.n], -v, row[1:len(row)-1])
			variance += v * v
		}
	}
	return variance
}

// variance returns that of unknown i, once the first k are eliminated and with the rest held.
func (g gram) variance(k, i int) float64 {
	slopes := make([]float64, g.n)
	slopes[i] = 1
	return g.carry(k, slopes)
}

func square(v float64) float64 { return v * v }

// zeros returns n of them, in s's memory if they fit.
func zeros(s []float64, n int) []float64 {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
