package systems

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestLVConservesItsFirstIntegral(t *testing.T) {
	for i := range 20 {
		p, start, times := draw(t, "lv", i)
		level := func(s []float64) float64 {
			return p["delta"]*s[0] - p["gamma"]*math.Log(s[0]) + p["beta"]*s[1] - p["alpha"]*math.Log(s[1])
		}
		for state := range slices.Chunk(simulate(t, "lv", p, start, times), 2) {
			if drift := math.Abs(level(state) - level(start)); !(drift < promised) {
				t.Fatalf("the first integral drifts by %g", drift)
			}
		}
	}
}

// The Hill term has no library terms to be checked against, so this rate is worked out by hand.
func TestGOHillTerm(t *testing.T) {
	for q, v := range map[float64]float64{4: 90 * 1.5 / 17, 2: 90 * 1.5 / 5} {
		p := glycolysis{}.Defaults()
		p["q"] = q
		rate := make([]float64, 7)
		glycolysis{}.field(p)(rate, 0, []float64{1, 1, 0.1, 0.2, 0.25, 1.5, 0.1})
		got, want := []float64{rate[0], rate[1], rate[5]}, []float64{2.5 - v, 2*v - 4.5 - 3, -2*v + 8 - 1.92}
		if distance(got, want) > 1e-12 {
			t.Errorf("q = %g: s1', s2', s6' = %v, want %v", q, got, want)
		}
	}
}

func TestGSSteadyStates(t *testing.T) {
	p := grayScott{}.Defaults()
	p["F"], p["k"] = 0.039, 0.058
	feed, loss := p["F"], p["F"]+p["k"]
	// Beside the empty state, uv = F + k and u = 1 − (F + k)v/F meet twice.
	root := math.Sqrt(1 - 4*loss*loss/feed)
	for _, u := range []float64{1, (1 - root) / 2, (1 + root) / 2} {
		start := slices.Concat(slices.Repeat([]float64{u}, points), slices.Repeat([]float64{feed * (1 - u) / loss}, points))
		if d := distance(simulate(t, "gs", p, start, []float64{0, 40})[2*points:], start); !(d < promised) {
			t.Errorf("the steady state at u = %g moves by %g", u, d)
		}
	}
}

func TestGSStart(t *testing.T) {
	_, start, _ := draw(t, "gs", 0)
	seeded := 0
	for p, u := range start[:points] {
		switch v := start[points+p]; {
		case u == 0 && v == 1:
			seeded++
		case u != 0.95 || v != 0.05:
			t.Fatalf("point %d is (%g, %g)", p, u, v)
		}
	}
	if seeded < 9 || seeded > 27 {
		t.Errorf("three blocks cover %d points", seeded)
	}
}

// A Taylor–Green vortex does not transport itself, so it only decays. Frequency 12 lies outside the
// dealiased modes.
func TestNSTaylorGreenVortex(t *testing.T) {
	const nu, end = 1e-3, 0.5
	for _, k := range []float64{1, 3, 12} {
		start := onUnitSquare(func(x, y float64) float64 { return math.Sin(k*x) * math.Sin(k*y) })
		want := floats.ScaleTo(make([]float64, points), math.Exp(-8*math.Pi*math.Pi*k*k*nu*end), start)
		got := simulate(t, "ns", Params{"nu": nu, "forcing": 0}, start, []float64{0, end})[points:]
		if d := distance(got, want); !(d < promised) {
			t.Errorf("frequency %g: off by %g", k, d)
		}
	}
}

func TestNSConservesEnergyAndEnstrophyWithoutViscosity(t *testing.T) {
	basis := dealiasedBasis()
	invariants := func(w []float64) []float64 {
		amplitudes := make([]float64, basis.Modes())
		basis.Analyse(amplitudes, w)
		floats.Mul(amplitudes, amplitudes)
		return []float64{floats.Dot(amplitudes, basis.InverseSquares()) / points, floats.Dot(w, w) / points}
	}
	start := randomField(basis, 1, newRand(0))
	end := simulate(t, "ns", Params{"nu": 0, "forcing": 0}, start, []float64{0, 5})[points:]
	if distance(start, end) < 0.5 {
		t.Error("the flow has hardly moved")
	}
	if before, after := invariants(start), invariants(end); !(distance(before, after) < promised) {
		t.Errorf("energy and enstrophy go from %v to %v", before, after)
	}
}

func TestHeatDecaysExactly(t *testing.T) {
	const kappa = 0.01
	exact := func(time float64) []float64 {
		decay := func(square float64) float64 { return math.Exp(-4 * math.Pi * math.Pi * square * kappa * time) }
		return onUnitSquare(func(x, y float64) float64 {
			return 3 + decay(5)*math.Sin(x+2*y+1) + decay(256)*math.Cos(16*x)
		})
	}
	got := simulate(t, "heat", Params{"kappa": kappa}, exact(0), []float64{0, 0.013, 1.7})
	if d := distance(got, slices.Concat(exact(0), exact(0.013), exact(1.7))); !(d < 1e-13) {
		t.Errorf("off by %g", d)
	}
}

func TestHeatStartsWithUnitVariance(t *testing.T) {
	_, start, _ := draw(t, "heat", 0)
	if mean, variance := stat.PopMeanVariance(start, nil); math.Abs(mean) > 1e-12 || math.Abs(variance-1) > 1e-12 {
		t.Errorf("mean %g, variance %g", mean, variance)
	}
}
