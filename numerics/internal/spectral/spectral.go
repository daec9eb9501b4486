// Package spectral expands fields on a periodic grid in sines and cosines.
//
// The transforms are matrix products. On grids of a hundred points a side or fewer, vector kernels
// make them faster than an FFT, and any side will do.
package spectral

import (
	"math"

	"condp/internal/kernels"
)

type matrix = kernels.Matrix[float64]

// A Basis is a set of orthonormal modes, each the product of a wave along x and a wave along y. A
// field has the value of point (i, j) at i*ny + j. A Basis holds scratch space, so it serves one
// goroutine at a time.
type Basis struct {
	// Squares holds each mode's squared wave number: its eigenvalue under −∇².
	Squares []float64

	// Dealiased is 1 for the modes that the 2/3 rule keeps, and 0 for the others.
	Dealiased []float64

	x, y    axis
	scratch matrix // x waves × y points
}

// An axis holds the waves along one side: the constant, then a cosine and a sine per frequency.
type axis struct {
	waves, slopes matrix // waves × points
	columns       matrix // waves, transposed
	numbers       []float64
}

// Full returns a basis that spans every field on a grid of nx × ny points, dx and dy apart.
func Full(nx, ny int, dx, dy float64) *Basis {
	return newBasis(newAxis(nx, nx, dx), newAxis(ny, ny, dy))
}

// Truncated returns only the modes that the 2/3 rule keeps.
func Truncated(nx, ny int, dx, dy float64) *Basis {
	return newBasis(newAxis(nx, dealiasedWaves(nx), dx), newAxis(ny, dealiasedWaves(ny), dy))
}

// dealiasedWaves counts the waves of frequency below n/3, whose products cannot alias onto them.
func dealiasedWaves(n int) int { return 2*((n-1)/3) + 1 }

func newBasis(x, y axis) *Basis {
	b := &Basis{x: x, y: y, scratch: newMatrix(x.waves.Rows, y.waves.Cols)}
	for i, kx := range x.numbers {
		for j, ky := range y.numbers {
			kept := 0.0
			if i < dealiasedWaves(x.waves.Cols) && j < dealiasedWaves(y.waves.Cols) {
				kept = 1
			}
			b.Squares, b.Dealiased = append(b.Squares, kx*kx+ky*ky), append(b.Dealiased, kept)
		}
	}
	return b
}

func newAxis(points, waves int, spacing float64) axis {
	a := axis{newMatrix(waves, points), newMatrix(waves, points), newMatrix(points, waves), make([]float64, waves)}
	for w := range waves {
		frequency := (w + 1) / 2
		k := 2 * math.Pi * float64(frequency) / (float64(points) * spacing)
		a.numbers[w] = k
		for p := range points {
			sin, cos := math.Sincos(2 * math.Pi * float64(frequency*p%points) / float64(points))
			value, slope, norm := sin, k*cos, math.Sqrt(2/float64(points))
			switch {
			case frequency == 0 || 2*frequency == points:
				// These cosines have no sine to pair with, and are flat at every point.
				value, slope, norm = cos, 0, math.Sqrt(1/float64(points))
			case w%2 == 1:
				value, slope = cos, -k*sin
			}
			a.waves.Row(w)[p], a.slopes.Row(w)[p] = norm*value, norm*slope
		}
	}
	kernels.Transpose(a.columns, a.waves)
	return a
}

func newMatrix(rows, cols int) matrix { return kernels.Dense(make([]float64, rows*cols), rows, cols) }

// Modes returns the number of modes.
func (b *Basis) Modes() int { return len(b.Squares) }

// Analyse sets amplitudes to the field's projection on each mode. The first mode is the constant.
func (b *Basis) Analyse(amplitudes, field []float64) {
	kernels.MatMul(b.scratch, b.x.waves, b.onGrid(field), kernels.Set)
	kernels.MatMul(b.onModes(amplitudes), b.scratch, b.y.columns, kernels.Set)
}

// Synthesise sets field to the sum of the modes at the given amplitudes.
func (b *Basis) Synthesise(field, amplitudes []float64) {
	b.expand(field, amplitudes, b.x.waves, b.y.waves)
}

// Gradient sets alongX and alongY to the derivatives of the field that has the given amplitudes.
func (b *Basis) Gradient(alongX, alongY, amplitudes []float64) {
	b.expand(alongX, amplitudes, b.x.slopes, b.y.waves)
	b.expand(alongY, amplitudes, b.x.waves, b.y.slopes)
}

// InverseSquares returns the factors that take the amplitudes of ω to those of the ψ with −∇²ψ = ω.
// The mean of ω, which no ψ can give, is dropped.
func (b *Basis) InverseSquares() []float64 {
	inverse := make([]float64, b.Modes())
	for i := 1; i < len(inverse); i++ {
		inverse[i] = 1 / b.Squares[i]
	}
	return inverse
}

func (b *Basis) expand(field, amplitudes []float64, x, y matrix) {
	kernels.MatMul(b.scratch, b.onModes(amplitudes), y, kernels.Set)
	kernels.MatMul(b.onGrid(field), x, b.scratch, kernels.TransposeA)
}

func (b *Basis) onGrid(field []float64) matrix {
	return kernels.Dense(field, b.x.waves.Cols, b.y.waves.Cols)
}

func (b *Basis) onModes(amplitudes []float64) matrix {
	return kernels.Dense(amplitudes, b.x.waves.Rows, b.y.waves.Rows)
}
