package systems

import (
	"math"
	"math/rand/v2"

	"condp/numerics/sindy"
)

// goTolerance allows for the sharp bursts of s6, which turn a small error of phase into a large
// error of state.
const goTolerance = 1e-10

// glycolysis is the seven-species glycolytic oscillator of yeast.
type glycolysis struct{}

func (glycolysis) Channels() []string { return []string{"s1", "s2", "s3", "s4", "s5", "s6", "s7"} }

func (glycolysis) Grid() sindy.Grid { return sindy.Grid{} }

func (glycolysis) Defaults() Params {
	return Params{
		"J0": 2.5, "k1": 90, "k2": 6, "k3": 16, "k4": 100, "k5": 1.28, "k6": 12,
		"K1": 0.75, "q": 4, "N": 1, "A": 4, "kappa": 13, "psi": 0.1, "k": 1.8,
	}
}

func (glycolysis) Start(_ Params, rng *rand.Rand) ([]float64, error) {
	ranges := [][2]float64{{0.15, 1.6}, {0.19, 2.16}, {0.04, 0.2}, {0.1, 0.35}, {0.08, 0.3}, {0.14, 2.67}, {0.05, 0.1}}
	start := make([]float64, len(ranges))
	for i, r := range ranges {
		start[i] = r[0] + (r[1]-r[0])*rng.Float64()
	}
	return start, nil
}

func (s glycolysis) Simulate(p Params, start, times []float64) ([]float64, error) {
	if err := check(s, p, start, times); err != nil {
		return nil, err
	}
	return solve(s.field(p), goTolerance, start, times)
}

func (glycolysis) field(p Params) field {
	influx, k1, k2, k3, k4, k5, k6 := p["J0"], p["k1"], p["k2"], p["k3"], p["k4"], p["k5"], p["k6"]
	affinity, q, n, a, kappa, psi, k := 1/p["K1"], p["q"], p["N"], p["A"], p["kappa"], p["psi"], p["k"]
	return func(rate []float64, _ float64, s []float64) {
		s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6]
		v1 := k1 * s1 * s6 / (1 + power(s6*affinity, q))
		v2 := k2 * s2 * (n - s5)
		v3 := k3 * s3 * (a - s6)
		v4 := k4 * s4 * s5
		v6 := k6 * s2 * s5
		leak := kappa * (s4 - s7)
		rate[0] = influx - v1
		rate[1] = 2*v1 - v2 - v6
		rate[2] = v2 - v3
		rate[3] = v3 - v4 - leak
		rate[4] = v2 - v4 - v6
		rate[5] = 2*(v3-v1) - k5*s6
		rate[6] = psi*leak - k*s7
	}
}

// power is math.Pow with a short cut for the usual Hill exponent, as Pow costs more than all the
// rest of the field.
func power(x, q float64) float64 {
	if q == 4 {
		return (x * x) * (x * x)
	}
	return math.Pow(x, q)
}

// Truth marks s1, s2 and s6, which hold the Hill term v1, as inexpressible.
func (glycolysis) Truth(p Params) []sindy.Equation {
	k2, k3, k4, k6, n, a, kappa, psi := p["k2"], p["k3"], p["k4"], p["k6"], p["N"], p["A"], p["kappa"], p["psi"]
	return []sindy.Equation{
		{Channel: "s1", Inexpressible: true},
		{Channel: "s2", Inexpressible: true},
		{Channel: "s3", Terms: []sindy.Term{term(k2*n, "s2"), term(-k3*a, "s3"), term(-k2, "s2*s5"), term(k3, "s3*s6")}},
		{Channel: "s4", Terms: []sindy.Term{term(k3*a, "s3"), term(-kappa, "s4"), term(kappa, "s7"), term(-k3, "s3*s6"), term(-k4, "s4*s5")}},
		{Channel: "s5", Terms: []sindy.Term{term(k2*n, "s2"), term(-k2-k6, "s2*s5"), term(-k4, "s4*s5")}},
		{Channel: "s6", Inexpressible: true},
		{Channel: "s7", Terms: []sindy.Term{term(psi*kappa, "s4"), term(-psi*kappa-p["k"], "s7")}},
	}
}
