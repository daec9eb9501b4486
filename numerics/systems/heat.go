package systems

import (
	"fmt"
	"math"
	"math/rand/v2"

	"condp/internal/ode"
	"condp/numerics/sindy"
)

// heat is u' = κ∇²u on the periodic unit square.
type heat struct{}

func (heat) Channels() []string { return []string{"u"} }

func (heat) Grid() sindy.Grid { return unitSquare }

func (heat) Defaults() Params { return Params{"kappa": 0.006} }

func (heat) Start(_ Params, rng *rand.Rand) ([]float64, error) {
	return randomField(fullBasis(), 1, rng), nil
}

// Simulate takes no steps: each mode decays exponentially.
func (s heat) Simulate(p Params, start, times []float64) ([]float64, error) {
	if err := check(s, p, start, times); err != nil {
		return nil, err
	}
	basis, kappa := fullBasis(), p["kappa"]
	first, now := make([]float64, points), make([]float64, points)
	basis.Analyse(first, start)
	states := make([]float64, len(times)*points)
	copy(states, start)
	for i := 1; i < len(times); i++ {
		for m, square := range basis.Squares {
			now[m] = first[m] * math.Exp(-kappa*square*(times[i]-times[0]))
		}
		state := states[i*points:][:points]
		basis.Synthesise(state, now)
		if !allFinite(state) {
			return nil, fmt.Errorf("%w by t = %g", ode.ErrDiverged, times[i])
		}
	}
	return states, nil
}

func (heat) Truth(p Params) []sindy.Equation {
	return []sindy.Equation{{Channel: "u", Terms: []sindy.Term{term(p["kappa"], "lap(u)")}}}
}
