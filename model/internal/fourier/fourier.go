// Package fourier holds the Fourier basis of a periodic grid.
package fourier

import "math"

// An Axis is one side of a periodic grid, with its orthonormal real Fourier
// basis: the constant, then the cosine and sine of each frequency. Transforms are
// products with these matrices, which serves any length, and at the sizes allowed
// is faster on the vector kernels than a scalar FFT.
type Axis struct {
	N int
	// Row-major n × n matrices: from values to coefficients, and back; from
	// coefficients to the derivative's values; from values to those.
	Analysis, Synthesis, Slopes, Derivative []float64
}

// ReferenceWave is the wavenumber, in radians per grid step, at which a
// derivative keeps a field's size. It makes the terms' weights comparable.
const ReferenceWave = 0.5

// NewAxis returns the axis of n points.
func NewAxis(n int) Axis {
	a := Axis{n, make([]float64, n*n), make([]float64, n*n), make([]float64, n*n), make([]float64, n*n)}
	for mode := range n {
		size, k := math.Sqrt(2/float64(n)), a.Wave(mode)
		lone := mode == 0 || 2*a.Frequency(mode) == n // a cosine with no sine
		if lone {
			size = math.Sqrt(1 / float64(n))
		}
		for x := range n {
			sin, cos := math.Sincos(k * float64(x))
			value, slope := cos, -sin
			if mode > 0 && mode%2 == 0 {
				value, slope = sin, cos
			}
			a.Analysis[mode*n+x], a.Synthesis[x*n+mode] = size*value, size*value
			if !lone {
				a.Slopes[x*n+mode] = size * slope * k / ReferenceWave
			}
		}
	}
	for i := range a.Derivative {
		for mode := range n {
			a.Derivative[i] += a.Slopes[i/n*n+mode] * a.Analysis[mode*n+i%n]
		}
	}
	return a
}

// Frequency returns a mode's number of cycles along the axis.
func (a Axis) Frequency(mode int) int { return (mode + 1) / 2 }

// Wave returns a mode's wavenumber, in radians per grid step.
func (a Axis) Wave(mode int) float64 { return 2 * math.Pi * float64(a.Frequency(mode)) / float64(a.N) }
