// Package embedding examines learned vectors: it maps them in the plane, and
// measures what they tell of a known quantity.
package embedding

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/numerics/random"
)

// The schedule of van der Maaten and Hinton's t-SNE, with the customary exaggeration.
const (
	perplexity               = 30
	iterations, early        = 750, 250
	exaggeration             = 12
	earlyMomentum, momentum  = 0.5, 0.8
	gainUp, gainDown, lowest = 0.2, 0.8, 0.01
	startSpread              = 1e-4
	leastRate                = 10
)

// TSNE places points in the plane so that neighbours stay neighbours. It is
// exact, so its time and memory grow with the square of their number.
func TSNE(points [][]float64, key random.Key) [][2]float64 {
	n, rng := len(points), key.Rand()
	at, velocity, gain := make([][2]float64, n), make([][2]float64, n), make([][2]float64, n)
	if n < 2 {
		return at
	}
	for i := range at {
		at[i], gain[i] = [2]float64{startSpread * rng.NormFloat64(), startSpread * rng.NormFloat64()}, [2]float64{1, 1}
	}
	p, rate := affinities(points), max(float64(n)/exaggeration, leastRate)
	for step := range iterations {
		factor, inertia := 1.0, momentum
		if step < early {
			factor, inertia = exaggeration, earlyMomentum
		}
		for i, g := range gradient(at, p, factor) {
			for k := range g {
				if g[k]*velocity[i][k] < 0 {
					gain[i][k] += gainUp
				} else {
					gain[i][k] = max(gain[i][k]*gainDown, lowest)
				}
				velocity[i][k] = inertia*velocity[i][k] - rate*gain[i][k]*g[k]
				at[i][k] += velocity[i][k]
			}
		}
	}
	return at
}

// gradient returns a quarter of that of KL(factor·P ‖ Q), where Q has Student's kernel.
func gradient(at [][2]float64, p [][]float64, factor float64) [][2]float64 {
	attraction, repulsion, total := make([][2]float64, len(at)), make([][2]float64, len(at)), 0.0
	for i := range at {
		for j := range i {
			d := [2]float64{at[i][0] - at[j][0], at[i][1] - at[j][1]}
			q := 1 / (1 + d[0]*d[0] + d[1]*d[1])
			total += 2 * q
			for k := range d {
				a, r := p[i][j]*q*d[k], q*q*d[k]
				attraction[i][k], attraction[j][k] = attraction[i][k]+a, attraction[j][k]-a
				repulsion[i][k], repulsion[j][k] = repulsion[i][k]+r, repulsion[j][k]-r
			}
		}
	}
	for i := range at {
		for k := range 2 {
			attraction[i][k] = factor*attraction[i][k] - repulsion[i][k]/total
		}
	}
	return attraction
}

// affinities returns the joint probabilities of neighbours, below the diagonal.
func affinities(points [][]float64) [][]float64 {
	n := len(points)
	p := make([][]float64, n)
	for i := range p {
		p[i] = neighbours(points, i, math.Log(max(min(perplexity, float64(n-1)/3), 1)))
	}
	for i := range p {
		for j := range i {
			p[i][j] = (p[i][j] + p[j][i]) / float64(2*n)
		}
	}
	return p
}

// neighbours returns a Gaussian's weights about point i, with its width bisected
// until they have the given entropy.
func neighbours(points [][]float64, i int, entropy float64) []float64 {
	squares, weights := make([]float64, len(points)), make([]float64, len(points))
	for j := range points {
		squares[j] = math.Pow(floats.Distance(points[i], points[j], 2), 2)
	}
	squares[i] = math.Inf(1)
	floats.AddConst(-floats.Min(squares), squares)
	const halvings, widest = 40, 100.0 // of the logarithm of the precision
	for low, high, k := -widest, widest, 0; k < halvings; k++ {
		middle := (low + high) / 2
		precision := math.Exp(middle)
		for j, square := range squares {
			weights[j] = math.Exp(-precision * square)
		}
		floats.Scale(1/floats.Sum(weights), weights)
		if stat.Entropy(weights) > entropy {
			low = middle
		} else {
			high = middle
		}
	}
	return weights
}
