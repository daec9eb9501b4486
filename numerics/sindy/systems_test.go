package sindy_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"condp/internal/recovery"
	"condp/numerics/random"
	"condp/numerics/sindy"
	"condp/numerics/systems"
)

// A benchmark says how to sample one system.
type benchmark struct {
	name                  string
	span, scale           float64
	trajectories, anchors int
}

var (
	lv         = benchmark{"lv", 10, 1.0 / 3, 10, 10}
	benchmarks = []benchmark{lv, {"go", 1, 1.0 / 30, 40, 20}, {"gs", 400, 40, 2, 4}, {"ns", 10, 1, 2, 4}, {"heat", 1, 0.1, 2, 4}}
)

func newRand(i int) *rand.Rand { return random.NewKey(1, "test").At(i).Rand() }

// forecasts stands in for a float32 model: it simulates, adds relative noise, and rounds.
func (b benchmark) forecasts(t testing.TB, noise float64, rng *rand.Rand) (systems.System, []sindy.Trajectory) {
	t.Helper()
	s, err := systems.Lookup(b.name)
	if err != nil {
		t.Fatal(err)
	}
	times := sindy.Plan(sindy.Anchors(0, b.span, b.anchors), b.scale)
	trajectories := make([]sindy.Trajectory, b.trajectories)
	for i := range trajectories {
		start, err := s.Start(s.Defaults(), rng)
		if err != nil {
			t.Fatal(err)
		}
		states, err := s.Simulate(s.Defaults(), start, append([]float64{0}, times...))
		if err != nil {
			t.Fatal(err)
		}
		states = states[len(start):]
		for j, value := range states {
			states[j] = float64(float32(value * (1 + noise*rng.NormFloat64())))
		}
		trajectories[i] = sindy.Trajectory{Times: times, States: states}
	}
	return s, trajectories
}

func discover(t testing.TB, s systems.System, trajectories []sindy.Trajectory, d sindy.Differentiator) []sindy.Equation {
	t.Helper()
	found, err := sindy.Discover(trajectories, d, sindy.NewLibrary(s.Channels(), s.Grid(), 0), sindy.STLSQ{})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// worstError returns the largest relative error of a coefficient: 1 for a missed term, and infinite
// for a false one.
func worstError(s systems.System, found []sindy.Equation) float64 {
	worst := 0.0
	for _, row := range recovery.Compare(found, s.Truth(s.Defaults())) {
		if row.Known {
			worst = max(worst, row.AbsError/math.Abs(row.Truth))
		}
	}
	return worst
}

func TestFindsEverySystem(t *testing.T) {
	limits := map[string]float64{"lv": 2e-5, "go": 1e-3, "gs": 1e-3, "ns": 1e-4, "heat": 1e-4}
	for _, b := range benchmarks {
		t.Run(b.name, func(t *testing.T) {
			for i, noise := range []float64{0, 1e-6} {
				s, trajectories := b.forecasts(t, noise, newRand(i))
				found := discover(t, s, trajectories, sindy.Bursts{})
				worst := worstError(s, found)
				t.Logf("noise %g: largest relative error %.1e", noise, worst)
				for _, e := range found {
					t.Logf("%s: %d terms leave %.1e", e.Channel, len(e.Terms), e.Residual)
				}
				if !(worst < limits[b.name]) {
					t.Errorf("found %v", found)
				}
			}
		})
	}
}

// biased adds to each channel's rate a smooth function of the state, as a learnt model's error is.
type biased struct {
	share            float64 // of the rates' root mean square
	channels, points int
	seed             int
}

func (b biased) Differentiate(t sindy.Trajectory) (states, rates []float64, err error) {
	states, rates, err = sindy.Bursts{}.Differentiate(t)
	rng, size := newRand(b.seed), b.channels*b.points
	for c := range b.channels {
		weights := make([]float64, b.channels)
		for k := range weights {
			weights[k] = 2 * rng.NormFloat64()
		}
		offset := 2 * math.Pi * rng.Float64()
		var square, count float64
		for i, rate := range rates {
			if i%size/b.points == c {
				square, count = square+rate*rate, count+1
			}
		}
		for i := range rates {
			if i%size/b.points == c {
				phase := offset
				for k, weight := range weights {
					phase += weight * states[i+(k-c)*b.points]
				}
				rates[i] += b.share * math.Sqrt(2*square/count) * math.Sin(phase)
			}
		}
	}
	return states, rates, err
}

func TestStaysSparseUnderModelError(t *testing.T) {
	// Gray–Scott's background is uniform, so that much of its error is a true constant term. The
	// large terms of the glycolytic s4' nearly cancel, so that others can mimic them to within 1%.
	exactUpTo := map[string]float64{"lv": 0.01, "go": 0.001, "gs": 0.003, "ns": 0.01, "heat": 0.01}
	for _, b := range benchmarks {
		s, trajectories := b.forecasts(t, 1e-6, newRand(0))
		for _, share := range []float64{0.001, 0.003, 0.01} {
			for seed := range 4 {
				found := discover(t, s, trajectories, biased{share, len(s.Channels()), s.Grid().Points(), seed})
				if share <= exactUpTo[b.name] && !(worstError(s, found) < 5*share) {
					t.Errorf("%s with an error of %g: found %v", b.name, share, found)
				}
				for c, truth := range s.Truth(s.Defaults()) {
					if n := len(found[c].Terms); !truth.Inexpressible && n > 3*len(truth.Terms) {
						t.Errorf("%s with an error of %g: %s has %d terms", b.name, share, truth.Channel, n)
					}
				}
			}
		}
	}
}

func BenchmarkDiscover(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			s, trajectories := c.forecasts(b, 1e-6, newRand(0))
			for b.Loop() {
				discover(b, s, trajectories, sindy.Bursts{})
			}
		})
	}
}
