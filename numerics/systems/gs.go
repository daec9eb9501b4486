package systems

import (
	"math/rand/v2"

	"condp/internal/kernels"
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

	// The stencil is a blur by (1/2, 1, 1/2) along both axes, less four times the centre. As matrix
	// products the blurs multiply mostly by zero, and still beat a scalar loop.
	blur := kernels.Dense(make([]float64, points), side, side)
	for i := range side {
		row := blur.Row(i)
		row[(i+side-1)%side], row[i], row[(i+1)%side] = 0.5, 1, 0.5
	}
	alongY := kernels.Dense(make([]float64, points), side, side)
	return func(rate []float64, _ float64, state []float64) {
		for first := 0; first < len(state); first += points {
			kernels.MatMul(alongY, kernels.Dense(state[first:][:points], side, side), blur, kernels.Set)
			kernels.MatMul(kernels.Dense(rate[first:][:points], side, side), blur, alongY, kernels.Set)
		}
		us, vs, uRate, vRate := state[:points], state[points:][:points], rate[:points], rate[points:][:points]
		for p, u := range us {
			v := vs[p]
			reaction := u * v * v
			uRate[p] = du*(uRate[p]-4*u) - reaction + feed*(1-u)
			vRate[p] = dv*(vRate[p]-4*v) + reaction - (feed+kill)*v
		}
	}
}

func (grayScott) Truth(p Params) []sindy.Equation {
	feed := p["F"]
	return []sindy.Equation{
		{Channel: "u", Terms: []sindy.Term{term(feed, "1"), term(-feed, "u"), term(-1, "u*v^2"), term(p["Du"], "lap9(u)")}},
		{Channel: "v", Terms: []sindy.Term{term(-feed-p["k"], "v"), term(1, "u*v^2"), term(p["Dv"], "lap9(v)")}},
	}
}
