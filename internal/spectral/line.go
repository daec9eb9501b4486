package spectral

import (
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A line transforms along one axis by an FFT of its ring, on which wave w is the real part of phases[w]·exp(i·k·x).
type line struct {
	*Axis
	fft          *fourier.FFT
	phases       []complex128
	values       []float64
	coefficients []complex128
}

func newLine(a *Axis) *line {
	l := &line{Axis: a, fft: fourier.NewFFT(a.ring()), values: make([]float64, a.ring()), coefficients: make([]complex128, a.ring()/2+1)}
	for _, w := range a.waves {
		phase := cmplx.Rect(w.norm, a.angle(w, 0))
		if w.sine {
			phase *= -1i
		}
		l.phases = append(l.phases, phase)
	}
	return l
}

// analyse takes fixed ends for zero unless withEnds is set.
func (l *line) analyse(amplitudes, field []float64, withEnds bool) {
	clear(l.values[copy(l.values, field):])
	ends := [Ramps]float64{field[0], field[l.Points-1]}
	withEnds = withEnds && l.Boundary == Fixed
	if withEnds {
		l.addRamps(l.values[:l.Points], -ends[0], -ends[1], false)
	}
	l.fft.Coefficients(l.coefficients, l.values)
	for i, w := range l.waves {
		amplitudes[i] = l.weight * real(l.phases[i]*cmplx.Conj(l.coefficients[w.frequency]))
	}
	if withEnds {
		copy(amplitudes, ends[:])
	}
}

func (l *line) expand(field, amplitudes []float64, slope bool) {
	clear(l.coefficients)
	for i, w := range l.waves {
		factor := complex(amplitudes[i]/2, 0) // the other half is at the negative frequency
		switch lone := l.isLone(w); {
		case lone && slope:
			continue
		case lone:
			factor *= 2
		case slope:
			factor *= complex(0, l.Numbers[i])
		}
		l.coefficients[w.frequency] += factor * l.phases[i]
	}
	copy(field, l.fft.Sequence(l.values, l.coefficients)[:l.Points])
	if l.Boundary == Fixed {
		l.addRamps(field[:l.Points], amplitudes[0], amplitudes[1], slope)
	}
}

// addRamps adds the straight line from one value to another, or its slope.
func (l *line) addRamps(field []float64, from, to float64, slope bool) {
	step := (to - from) / float64(l.cells())
	if slope {
		from, step = step/l.spacing, 0
	}
	for p := range field {
		field[p] += from + step*float64(p)
	}
}
