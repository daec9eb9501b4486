package systems

import (
	"math/rand/v2"
	"slices"

	"condp/numerics/kernels"
	"condp/numerics/sindy"
)

const (
	// gsTolerance allows for errors that gather on a few fronts, and grow whenever a spot divides.
	gsTolerance = 2e-10

	// A start is seeded with this many square blocks of v, which lie wholly inside the grid.
	blocks, blockSide = 3, 3
)

// grayScott is a reaction with diffusion on a grid of spacing 1, where ∇² is the nine-point stencil:
//
//	u' = Du·∇²u − uv² + F(1 − u)
//	v' = Dv·∇²v + uv² − (F + k)v
type grayScott struct{}

func (grayScott) Channels() []string { return []string{"u", "v"} }

func (grayScott) Grid() sindy.Grid { return sindy.Grid{NX: side, NY: side, DX: 1, DY: 1} }

func (grayScott) Defaults() Params { return Params{"Du": 0.2097, "Dv": 0.105, "F": 0.0345, "k": 0.06} }

func (grayScott) Start(_ Params, rng *rand.Rand) ([]float64, error) {
	start := make([]float64, 2*points)
	u, v := start[:points], start[points:]
	for p := range points {
		u[p], v[p] = 0.95, 0.05
	}
	for range blocks {
		corner := rng.IntN(side-blockSide)*side + rng.IntN(side-blockSide)
		for i := range blockSide {
			for j := range blockSide {
				u[corner+i*side+j], v[corner+i*side+j] = 0, 1
			}
		}
	}
	return start, nil
}

func (s grayScott) Simulate(p Params, start, times []float64) ([]float64, error) {
	if err := check(s, p, start, times); err != nil {
		return nil, err
	}
	return solve(s.field(p), gsTolerance, start, times)
}

func (grayScott) field(p Params) field {
	du, dv, feed, kill := p["Du"], p["Dv"], p["F"], p["k"]
	blur := newBlur()
	reaction := make([]float64, points)
	feeds := slices.Repeat([]float64{feed}, points)
	return func(rate []float64, _ float64, state []float64) {
		u, v, uRate, vRate := state[:points], state[points:], rate[:points], rate[points:]
		kernels.Mul(reaction, u, v)
		kernels.Mul(reaction, reaction, v)

		// The stencil is a quarter of the blur, less four times the centre.
		kernels.Scale(uRate, -4*du-feed, u)
		kernels.AddScaled(uRate, du/4, blur.apply(u))
		kernels.AddScaled(uRate, -1, reaction)
		kernels.AddScaled(uRate, 1, feeds)

		kernels.Scale(vRate, -4*dv-feed-kill, v)
		kernels.AddScaled(vRate, dv/4, blur.apply(v))
		kernels.AddScaled(vRate, 1, reaction)
	}
}

func (grayScott) Truth(p Params) []sindy.Truth {
	feed := p["F"]
	return []sindy.Truth{
		{Channel: "u", Terms: []sindy.Term{term(feed, "1"), term(-feed, "u"), term(-1, "u*v^2"), term(p["Du"], "lap9(u)")}},
		{Channel: "v", Terms: []sindy.Term{term(-feed-p["k"], "v"), term(1, "u*v^2"), term(p["Dv"], "lap9(v)")}},
	}
}

// A blur weights each point's neighbours by 1, 2, 1 along both axes.
type blur struct{ alongY, alongBoth []float64 }

func newBlur() blur { return blur{make([]float64, points), make([]float64, points)} }

// apply returns the blur of u, which is valid until the next call.
func (b blur) apply(u []float64) []float64 {
	// Shifting the whole grid by one point lets the kernels run, but crosses rows at their ends.
	addNeighbours(b.alongY, u, 1)
	for first := 0; first < points; first += side {
		last := first + side - 1
		b.alongY[first] = 2*u[first] + u[first+1] + u[last]
		b.alongY[last] = 2*u[last] + u[first] + u[last-1]
	}
	addNeighbours(b.alongBoth, b.alongY, side)
	return b.alongBoth
}

// addNeighbours sets dst[p] = 2u[p] + u[p+shift] + u[p−shift], wrapping around the whole slice.
func addNeighbours(dst, u []float64, shift int) {
	rest := len(u) - shift
	kernels.Scale(dst, 2, u)
	kernels.AddScaled(dst[:rest], 1, u[shift:])
	kernels.AddScaled(dst[rest:], 1, u[:shift])
	kernels.AddScaled(dst[shift:], 1, u[:rest])
	kernels.AddScaled(dst[:shift], 1, u[rest:])
}
