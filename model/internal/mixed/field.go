package mixed

import (
	"math"
	"math/cmplx"
)

// A field is a form with its weights.
type field struct {
	*form
	w, slopes []float64 // the weights, and their derivatives by their coordinates
	held      []float64 // the inputs
}

func newField(f *form) field {
	return field{form: f, w: make([]float64, f.weights), slopes: make([]float64, f.weights)}
}

func (f *field) set(x []float64) {
	pace, size := math.Exp(x[f.pace]), f.weightScale
	for p, v := range x {
		switch e := math.Exp(v); {
		case p < f.firstDose:
			f.w[p], f.slopes[p] = pace*size*(e-1/e)/2, pace*size*(e+1/e)/2
		case p < f.firstKnee:
			f.w[p], f.slopes[p] = size*(e-1/e)/2, size*(e+1/e)/2
		case p < f.pace:
			f.w[p] = f.kneeScale * e
		default:
			f.w[p] = pace
		}
	}
}

// A point is the field at one state.
type point struct {
	rates    []float64
	factors  []float64
	byFactor []float64  // the rates' derivatives, with a row for each factor
	jacobian []float64  // and by the states, with a row for each rate
	phase    float64    // of the clock's first wave
	turn     complex128 // and that wave
}

func (f *form) newPoint() point {
	n, factors := f.states, f.waveFactor(f.waves)
	return point{rates: make([]float64, n), factors: make([]float64, factors), byFactor: make([]float64, factors*n), jacobian: make([]float64, n*n)}
}

func (f *field) evaluate(at *point, z []float64, time float64) {
	n, factors, bound := f.states, at.factors, f.bound
	factors[0] = 1
	for i, v := range z {
		bounded := min(max(v, -bound), bound)
		factors[f.stateFactor(i)], factors[f.boundedFactor(i)], factors[f.bentFactor(i)] = v, bounded, bounded*bounded
		if f.family == saturating {
			factors[f.bentFactor(i)] = v / (f.w[f.firstKnee+i] + math.Abs(v))
		}
	}
	copy(factors[f.inputFactor(0):], f.held)
	if f.waves > 0 {
		at.phase = math.Pi * math.Pow(min(time*f.w[f.pace]/f.span, 1), f.clockPower)
		at.turn = cmplx.Rect(1, at.phase)
		for k, wave := 0, at.turn; k < f.waves; k, wave = k+1, wave*at.turn {
			factors[f.waveFactor(k)] = real(wave)
		}
	}
	clear(at.rates)
	clear(at.byFactor)
	rates, byFactor, w := at.rates, at.byFactor, f.w[:len(f.terms)]
	for p, t := range f.terms {
		a, b := factors[t.a], factors[t.b]
		rates[t.state] += w[p] * a * b
		if byFactor[t.a*n+t.state] += w[p] * b; t.b != 0 {
			byFactor[t.b*n+t.state] += w[p] * a
		}
	}
	for j, v := range z {
		inside, bend := 0.0, 0.0
		if math.Abs(v) < bound {
			inside, bend = 1, 2*v
		}
		if f.family == saturating {
			k := f.w[f.firstKnee+j]
			bend = k / ((k + math.Abs(v)) * (k + math.Abs(v)))
		}
		bounded, bent := byFactor[f.boundedFactor(j)*n:][:n], byFactor[f.bentFactor(j)*n:][:n]
		for i, plain := range byFactor[f.stateFactor(j)*n:][:n] {
			at.jacobian[i*n+j] = plain + inside*bounded[i] + bend*bent[i]
		}
	}
}

// addForcing adds to each row of dst what the coordinates do to the rates at a point,
// times that row of the square matrix response.
func (f *field) addForcing(dst [][]float64, response []float64, at *point) {
	n := f.states
	for p, t := range f.terms {
		slope := f.slopes[p] * at.factors[t.a] * at.factors[t.b]
		for i, row := range dst {
			row[p] += response[i*n+t.state] * slope
		}
	}
	for i, row := range dst {
		row[f.pace] += dot(at.rates, response[i*n:])
	}
	through := func(p, factor int, slope float64) {
		for i, row := range dst {
			row[p] += slope * dot(response[i*n:][:n], at.byFactor[factor*n:])
		}
	}
	for j := 0; j < n && f.family == saturating; j++ {
		bent := at.factors[f.bentFactor(j)]
		through(f.firstKnee+j, f.bentFactor(j), -bent*(1-math.Abs(bent)))
	}
	for k, wave := 0, at.turn; k < f.waves; k, wave = k+1, wave*at.turn {
		through(f.pace, f.waveFactor(k), -imag(wave)*float64(k+1)*f.clockPower*at.phase)
	}
}
