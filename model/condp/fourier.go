package condp

import "math"

// An axis is one side of a periodic grid, with its orthonormal real Fourier
// basis: the constant, then the cosine and sine of each frequency. Transforms are
// products with these matrices, which serves any length, and at the sizes allowed
// is faster on the vector kernels than a scalar FFT.
type axis struct {
	n int
	// Row-major n × n matrices: from values to coefficients, and back; from
	// coefficients to the derivative's values; from values to those.
	analysis, synthesis, slopes, derivative []float64
}

// referenceWave is the wavenumber, in radians per grid step, at which a
// derivative keeps a field's size. It makes the terms' weights comparable.
const referenceWave = 0.5

func newAxis(n int) axis {
	a := axis{n, make([]float64, n*n), make([]float64, n*n), make([]float64, n*n), make([]float64, n*n)}
	for mode := range n {
		size, k := math.Sqrt(2/float64(n)), a.wave(mode)
		lone := mode == 0 || 2*a.frequency(mode) == n // a cosine with no sine
		if lone {
			size = math.Sqrt(1 / float64(n))
		}
		for x := range n {
			sin, cos := math.Sincos(k * float64(x))
			value, slope := cos, -sin
			if mode > 0 && mode%2 == 0 {
				value, slope = sin, cos
			}
			a.analysis[mode*n+x], a.synthesis[x*n+mode] = size*value, size*value
			if !lone {
				a.slopes[x*n+mode] = size * slope * k / referenceWave
			}
		}
	}
	for i := range a.derivative {
		for mode := range n {
			a.derivative[i] += a.slopes[i/n*n+mode] * a.analysis[mode*n+i%n]
		}
	}
	return a
}

// frequency returns a mode's number of cycles along the axis.
func (a axis) frequency(mode int) int { return (mode + 1) / 2 }

// wave returns a mode's wavenumber, in radians per grid step.
func (a axis) wave(mode int) float64 { return 2 * math.Pi * float64(a.frequency(mode)) / float64(a.n) }
