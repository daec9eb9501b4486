package filter

import (
	"math"

	"condp/internal/kernels"
	"condp/model/internal/flat"
)

// Carry replaces a covariance P by A·P·Aᵀ, unless the transition A is empty.
func (f *Filter) Carry(covariance []float64, transition []float32) {
	f.carry(covariance, transition, &f.scratch)
}

func (f *Filter) carry(covariance []float64, transition []float32, scratch *[]float64) {
	if len(transition) == 0 {
		return
	}
	n := f.Block
	*scratch = sized(*scratch, n*n)
	sandwich(covariance, *scratch, transition, n, n, 1)
}

// AddProcessNoise adds the variance that the model's misfit builds up over a span.
func (f *Filter) AddProcessNoise(covariance []float64, span float64) {
	for i, q := range f.Process {
		covariance[f.Diagonal(i)] += q * math.Abs(span)
	}
}

// measure takes in the node's values one at a time, which needs no inverse.
func (f *Filter) measure(r *runner) {
	t, n, pins := r.track, f.Block, f.Pins(r.track, r.node)
	node := &t.Nodes[r.node]
	node.gains, node.innovations, node.variances = sized(node.gains, f.Width*n), sized(node.innovations, f.Width), sized(node.variances, f.Width)
	node.transition, node.loss = append(node.transition[:0], r.Transition...), 0
	row, logged, logarithm := node.firstRow, math.NaN(), 0.0
	for i, y := range f.values(t, r.node) {
		if flat.Missing(y) {
			continue
		}
		at := f.within(i)
		first := i - at
		block, gain := r.covariance[first*n:][:n*n], node.gains[i*n:][:n]
		innovation, variance := float64(y-r.State[i]), max(block[at*n+at], 0)+f.Measurement[i]
		node.innovations[i], node.variances[i] = innovation, variance
		sensitivity := r.Sensitivity[i*f.Params:][:f.Params]
		if r.node > 0 {
			if variance != logged { // the points of a grid mostly share one
				logged, logarithm = variance, math.Log(variance)
			}
			node.loss += logarithm/2 + PseudoHuber(innovation*innovation/variance)
			if f.Params > 0 {
				weight := 1 / math.Sqrt(variance)
				dst := t.Rows[row*(f.Params+1):]
				kernels.Scale(dst[:f.Params], float32(weight), sensitivity)
				dst[f.Params] = float32(-weight * innovation)
				row++
			}
		}
		for j := range gain {
			gain[j] = block[j*n+at] / variance
		}
		for j, k := range gain {
			if k == 0 {
				continue
			}
			r.State[first+j] += float32(k * innovation)
			for l, other := range gain {
				block[j*n+l] -= k * other * variance
			}
			if j != at {
				kernels.AddScaled(r.Sensitivity[(first+j)*f.Params:][:f.Params], float32(-k), sensitivity)
			}
		}
		if f.Params > 0 && !pins {
			kernels.Scale(sensitivity, float32(1-gain[at]), sensitivity)
		}
	}
	if pins {
		f.pin(r)
		if r.node < r.last || f.KeepSensitivity {
			clear(r.Sensitivity)
		}
	}
	node.State, node.Covariance = append(node.State[:0], r.State...), append(node.Covariance[:0], r.covariance...)
	if f.KeepSensitivity {
		node.Sensitivity = append(node.Sensitivity[:0], r.Sensitivity...)
	}
}

// sandwich replaces the n × n matrix p by A·p·Aᵀ, where A[i][k] is
// a[i*rowStep+k*colStep]. tmp is zeroed scratch of p's size.
func sandwich[T kernels.Float](p, tmp []float64, a []T, n, rowStep, colStep int) {
	for i := range n {
		row := tmp[i*n:][:n]
		for k := range n {
			aik := float64(a[i*rowStep+k*colStep])
			for j, v := range p[k*n:][:n] {
				row[j] += aik * v
			}
		}
	}
	for i := range n {
		for j := range i + 1 {
			sum := 0.0
			for k, v := range tmp[i*n:][:n] {
				sum += v * float64(a[j*rowStep+k*colStep])
			}
			p[i*n+j], p[j*n+i] = sum, sum
		}
	}
}

// Diagonal returns the place of value i's variance in a covariance.
func (f *Filter) Diagonal(i int) int { return i*f.Block + f.within(i) }

// within returns value i's place in its block.
func (f *Filter) within(i int) int {
	if f.Block == 1 {
		return 0
	}
	return i
}
