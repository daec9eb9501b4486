package systems

import (
	"math/rand/v2"

	"condp/numerics/sindy"
)

// lvTolerance allows for a phase error that adds up over the orbits and never decays.
const lvTolerance = 2e-11

// lotkaVolterra is prey x and predators y:
//
//	x' = αx − βxy
//	y' = δxy − γy
type lotkaVolterra struct{}

func (lotkaVolterra) Channels() []string { return []string{"x", "y"} }

func (lotkaVolterra) Grid() sindy.Grid { return sindy.Grid{} }

func (lotkaVolterra) Defaults() Params {
	return Params{"alpha": 0.5, "beta": 0.75, "gamma": 0.5, "delta": 0.75}
}

func (lotkaVolterra) Start(_ Params, rng *rand.Rand) ([]float64, error) {
	return []float64{1 + rng.Float64(), 1 + rng.Float64()}, nil
}

func (s lotkaVolterra) Simulate(p Params, start, times []float64) ([]float64, error) {
	if err := check(s, p, start, times); err != nil {
		return nil, err
	}
	return solve(s.field(p), lvTolerance, start, times)
}

func (lotkaVolterra) field(p Params) field {
	alpha, beta, gamma, delta := p["alpha"], p["beta"], p["gamma"], p["delta"]
	return func(rate []float64, _ float64, state []float64) {
		x, y := state[0], state[1]
		rate[0] = x * (alpha - beta*y)
		rate[1] = y * (delta*x - gamma)
	}
}

func (lotkaVolterra) Truth(p Params) []sindy.Equation {
	return []sindy.Equation{
		{Channel: "x", Terms: []sindy.Term{term(p["alpha"], "x"), term(-p["beta"], "x*y")}},
		{Channel: "y", Terms: []sindy.Term{term(-p["gamma"], "y"), term(p["delta"], "x*y")}},
	}
}
