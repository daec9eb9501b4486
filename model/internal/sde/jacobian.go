package sde

import "math"

// An entry is the place of a Jacobian's element.
type entry struct{ i, j int32 }

// nonzeros lists those of a Jacobian by rows, in dst's memory. It passes over four zeros at a time.
func nonzeros(dst []entry, jacobian []float64, n int) []entry {
	dst = dst[:0]
	for i := range n {
		for j, row := 0, jacobian[i*n:][:n]; len(row) > 0; j, row = j+1, row[1:] {
			for len(row) > 4 && math.Float64bits(row[0])|math.Float64bits(row[1])|math.Float64bits(row[2])|math.Float64bits(row[3]) == 0 {
				j, row = j+4, row[4:]
			}
			if row[0] != 0 {
				dst = append(dst, entry{int32(i), int32(j)})
			}
		}
	}
	return dst
}

// A spectralBound limits the eigenvalues of a Jacobian J. For any positive v, none is larger than the
// greatest (|J|·v)ᵢ/vᵢ (Collatz and Wielandt).
type spectralBound struct {
	entries []entry // of the last Jacobian
	v, next []float64
}

func newSpectralBound(n int) spectralBound {
	return spectralBound{v: make([]float64, n), next: make([]float64, n)}
}

// of returns a bound, which a few power iterations tighten unless it is small enough.
func (b *spectralBound) of(jacobian []float64, enough float64) (bound float64) {
	const iterations = 4
	n := len(b.v)
	b.entries, bound = nonzeros(b.entries, jacobian, n), math.Inf(1)
	for i := range b.v {
		b.v[i] = 1
	}
	for range iterations {
		clear(b.next)
		for _, e := range b.entries {
			b.next[e.i] += math.Abs(jacobian[int(e.i)*n+int(e.j)]) * b.v[e.j]
		}
		greatest := 0.0
		for i, v := range b.v {
			greatest = max(greatest, b.next[i]/v)
		}
		bound = min(bound, greatest)
		if !(bound > enough) {
			break
		}
		for i, v := range b.v { // the geometric mean keeps an oscillator's v from swinging
			b.v[i] = math.Sqrt(v * (b.next[i] + v*enough/4))
		}
	}
	return bound
}
