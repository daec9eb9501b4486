// Package optim holds the optimisers: AdamW and SOAP for weights, and
// Levenberg–Marquardt for small least-squares problems.
package optim

import (
	"math"

	"condp/internal/kernels"
)

const (
	beta1, beta2 = 0.9, 0.99
	// epsilon is tiny because losses are in units of a learned noise, which
	// gives gradients of any size.
	epsilon = 1e-15
	// clipFactor caps a gradient's norm at this multiple of the recent norms.
	clipFactor = 2
	normMemory = 0.95
)

// AdamW is the state of Adam with decoupled weight decay: a count of steps, the
// typical norm of the gradient, and two moments for each weight. It is a flat
// slice so that a checkpoint can hold it as it is.
type AdamW []float32

// NewAdamW returns the starting state for n weights.
func NewAdamW(n int) AdamW { return make(AdamW, 2+2*n) }

// Step moves weight i at rate·rates[i], and decays it by decays[i] times that.
// It clips an unusually large gradient. It skips one that is not finite, and
// then reports false.
func (a AdamW) Step(weights, grad, rates, decays []float32, rate float64) bool {
	step, ok := a.begin(grad, rate)
	if ok {
		first, second := a.moments()
		kernels.AdamW(weights, first, second, grad, rates, decays, step)
	}
	return ok
}

// begin counts a step and returns its constants, if the gradient is finite.
func (a AdamW) begin(grad []float32, rate float64) (step kernels.AdamStep[float32], ok bool) {
	norm := math.Sqrt(float64(kernels.Dot(grad, grad)))
	if !kernels.Finite(norm) {
		return step, false
	}
	steps, typical, scale := float64(a[0])+1, float64(a[1]), 1.0
	if typical == 0 {
		typical = norm
	}
	if norm > clipFactor*typical {
		scale = clipFactor * typical / norm
	}
	a[0], a[1] = float32(steps), float32(normMemory*typical+(1-normMemory)*scale*norm)
	return kernels.AdamStep[float32]{
		Beta1: beta1, Beta2: beta2, Rate: float32(rate), Epsilon: epsilon, GradScale: float32(scale),
		Unbias1: float32(1 / (1 - math.Pow(beta1, steps))),
		Unbias2: float32(1 / (1 - math.Pow(beta2, steps))),
	}, true
}

func (a AdamW) moments() (first, second []float32) { return a[2 : len(a)/2+1], a[len(a)/2+1:] }

// WarmCosine returns the share of the peak learning rate at a progress from 0
// to 1: a short linear rise, then half a cosine.
func WarmCosine(progress float64) float64 {
	const warmUp = 0.03
	return min(1, progress/warmUp) * (1 + math.Cos(math.Pi*progress)) / 2
}
