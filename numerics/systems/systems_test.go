package systems

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"condp/internal/ode"
	"condp/numerics/random"
	"condp/numerics/sindy"
)

// promised is the error that the package comment promises.
const promised = 1e-8

// benchmarks gives the length of each system's trajectories, and the ranges of its environments.
var benchmarks = map[string]struct {
	span   float64
	times  int
	ranges []paramRange
}{
	"lv":   {20, 60, []paramRange{{"beta", 0.5, 1.125}, {"delta", 0.5, 1.125}}},
	"go":   {2, 60, []paramRange{{"k1", 80, 100}, {"K1", 0.5, 1}}},
	"gs":   {800, 20, []paramRange{{"F", 0.03, 0.039}, {"k", 0.058, 0.062}}},
	"ns":   {20, 20, []paramRange{{"nu", 8e-4, 12e-4}}},
	"heat": {2, 20, []paramRange{{"kappa", 0.002, 0.01}}},
}

type paramRange struct {
	name      string
	low, high float64
}

func newRand(i int) *rand.Rand { return random.NewKey(1, "test").At(i).Rand() }

// draw returns the ith random trajectory of a benchmark, ready to simulate.
func draw(t testing.TB, name string, i int) (p Params, start, times []float64) {
	t.Helper()
	rng, b := newRand(i), benchmarks[name]
	p = table[name].Defaults()
	for _, r := range b.ranges {
		p[r.name] = r.low + (r.high-r.low)*rng.Float64()
	}
	start, err := table[name].Start(p, rng)
	if err != nil {
		t.Fatal(err)
	}
	times = []float64{0, b.span}
	for len(times) < b.times {
		times = append(times, b.span*rng.Float64())
	}
	slices.Sort(times)
	return p, start, times
}

func simulate(t testing.TB, name string, p Params, start, times []float64) []float64 {
	t.Helper()
	states, err := table[name].Simulate(p, start, times)
	if err != nil {
		t.Fatal(err)
	}
	return states
}

func distance(a, b []float64) float64 { return floats.Distance(a, b, math.Inf(1)) }

// onUnitSquare samples f, whose arguments run from 0 to 2π.
func onUnitSquare(f func(x, y float64) float64) []float64 {
	values := make([]float64, points)
	for p := range values {
		values[p] = f(2*math.Pi*float64(p/side)/side, 2*math.Pi*float64(p%side)/side)
	}
	return values
}

func TestTighterSolveAgrees(t *testing.T) {
	const tight = 1e-13
	for name, c := range map[string]struct {
		draws int
		solve func(p Params, start, times []float64) ([]float64, error)
	}{
		"lv": {200, func(p Params, start, times []float64) ([]float64, error) {
			return solve(lotkaVolterra{}.field(p), tight, start, times)
		}},
		"go": {200, func(p Params, start, times []float64) ([]float64, error) {
			return solve(glycolysis{}.field(p), tight, start, times)
		}},
		"gs": {2, func(p Params, start, times []float64) ([]float64, error) {
			return solve(grayScott{}.field(p), tight, start, times)
		}},
		"ns": {2, func(p Params, start, times []float64) ([]float64, error) {
			return navierStokes{}.solve(p, fullBasis(), tight, start, times)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			worst := 0.0
			for i := range c.draws {
				p, start, times := draw(t, name, i)
				want, err := c.solve(p, start, times)
				if err != nil {
					t.Fatal(err)
				}
				worst = max(worst, distance(simulate(t, name, p, start, times), want))
			}
			t.Logf("largest error %.1e", worst)
			if !(worst <= promised) {
				t.Errorf("the error exceeds %g", promised)
			}
		})
	}
}

// The library's operators and the simulators' are written apart, so each checks the other.
func TestTruthGivesTheSimulatedRates(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			s := table[name]
			p, start, _ := draw(t, name, 0)
			times := sindy.Plan([]float64{0}, benchmarks[name].span*1e-4)
			state, rates, err := sindy.Bursts{}.Differentiate(sindy.Trajectory{Times: times, States: simulate(t, name, p, start, times)})
			if err != nil {
				t.Fatal(err)
			}
			library := sindy.NewLibrary(s.Channels(), s.Grid(), 0)
			names, n := library.Terms(), library.Points()
			values := make([]float64, len(names)*n)
			library.Evaluate(values, state)
			for c, truth := range s.Truth(p) {
				if truth.Channel != s.Channels()[c] {
					t.Fatalf("truth %d is for %s", c, truth.Channel)
				}
				if truth.Inexpressible {
					continue
				}
				sum := make([]float64, n)
				for _, term := range truth.Terms {
					j := slices.Index(names, term.Name)
					if j < 0 {
						t.Fatalf("the library has no %s", term.Name)
					}
					floats.AddScaled(sum, term.Coefficient, values[j*n:][:n])
				}
				if d := distance(sum, rates[c*n:][:n]); !(d < 1e-7) {
					t.Errorf("%s: the true terms miss the rate by %g", truth.Channel, d)
				}
			}
		})
	}
}

func TestTrajectoriesRepeatAndBeginAtTheStart(t *testing.T) {
	for _, name := range Names() {
		p, start, times := draw(t, name, 0)
		first := simulate(t, name, p, start, times[:3])
		_, other, _ := draw(t, name, 1)
		_, again, _ := draw(t, name, 0)
		if slices.Equal(start, other) || !slices.Equal(first, simulate(t, name, p, again, times[:3])) {
			t.Errorf("%s: a trajectory must depend on its key, and on nothing else", name)
		}
		if !slices.Equal(first[:len(start)], start) {
			t.Errorf("%s: the first state is not the start", name)
		}
		floats.AddConst(100, times)
		if d := distance(first, simulate(t, name, p, start, times[:3])); !(d < promised) {
			t.Errorf("%s: a later origin moves the states by %g", name, d)
		}
		if states := simulate(t, name, p, start, nil); len(states) != 0 {
			t.Errorf("%s: %d values at no times", name, len(states))
		}
	}
}

func TestFailuresHaveNames(t *testing.T) {
	for _, c := range []struct {
		name    string
		changes Params
		want    error
	}{
		{"lv", Params{"beta": -1}, ode.ErrDiverged},
		{"go", Params{"k4": 1e12}, ode.ErrMaxSteps},
		{"heat", Params{"kappa": -1}, ode.ErrDiverged},
	} {
		_, start, times := draw(t, c.name, 0)
		p, err := Resolve(table[c.name], c.changes)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := table[c.name].Simulate(p, start, times); !errors.Is(err, c.want) {
			t.Errorf("%s with %v: got %v, want %v", c.name, c.changes, err, c.want)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	second := func(_ any, err error) error { return err }
	for _, name := range Names() {
		s := table[name]
		p, start, times := draw(t, name, 0)
		for want, err := range map[string]error{
			strings.Join(Names(), ", "): second(Lookup("lorenz")),
			`parameter "zeta"`:          second(Resolve(s, Params{"zeta": 1})),
			"is NaN":                    second(Resolve(s, Params{benchmarks[name].ranges[0].name: math.NaN()})),
			"has no value":              second(s.Simulate(nil, start, times)),
			"a state has":               second(s.Simulate(p, start[1:], times)),
			"start must be finite":      second(s.Simulate(p, append([]float64{math.Inf(1)}, start[1:]...), times)),
			"ascend":                    second(s.Simulate(p, start, []float64{1, 0})),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want an error with %q", name, err, want)
			}
		}
	}
}

// BenchmarkTrajectory draws a start and simulates it.
func BenchmarkTrajectory(b *testing.B) {
	for _, name := range Names() {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				p, start, times := draw(b, name, i)
				simulate(b, name, p, start, times)
			}
		})
	}
}
