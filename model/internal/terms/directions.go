package terms

import (
	"math"
	"slices"

	"condp/model/internal/dense"
)

// directions returns the natural ways for environments to differ, near some coordinates. Each
// multiplies some weights by one factor: the pace, or the sizes of all states; and then for
// each state its own rate, its effect on all rates, and its size.
func (f *form) directions(x []float64) [][]float64 {
	const together, each = 2, 3
	n := f.states
	all := slices.Collect(slices.Chunk(make([]float64, (together+each*n)*f.weights), f.weights))
	pace, bulk := all[0], all[1]
	rate := func(i int) []float64 { return all[together+each*i] }
	effect := func(i int) []float64 { return all[together+each*i+1] }
	size := func(i int) []float64 { return all[together+each*i+2] }
	for p, v := range x {
		move := math.Tanh(v) // which changes the weight's logarithm by one
		switch {
		case p == f.pace:
			pace[p] = 1
		case p >= f.firstKnee:
			size(p - f.firstKnee)[p] = 1
		case p >= f.firstDose:
			size((p - f.firstDose) % n)[p] = move
		default:
			t := f.terms[p]
			rate(t.state)[p], size(t.state)[p] = move, move
			for _, factor := range [...]int{t.a, t.b} {
				if j, degree := f.stateOf(factor); j >= 0 {
					effect(j)[p] = move
					size(j)[p] -= degree * move
				}
			}
		}
	}
	for i := range n {
		dense.AddScaled(bulk, 1, size(i))
	}
	for i := len(f.channels); i < n; i++ {
		clear(size(i)) // which no measurement could show
	}
	return all
}

// stateOf returns the state that a factor is made of, or −1, and the factor's degree in its size.
func (f *form) stateOf(factor int) (state int, degree float64) {
	switch {
	case factor == 0 || factor >= f.inputFactor(0):
		return -1, 0
	case factor < f.bentFactor(0):
		degree = 1
	case f.family == cubic:
		degree = 2
	}
	return (factor - 1) % f.states, degree
}
