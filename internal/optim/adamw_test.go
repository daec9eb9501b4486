package optim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"condp/numerics/random"
)

// A stepper is AdamW or SOAP.
type stepper interface {
	Step(weights, grad, rates, decays []float32, rate float64) bool
}

func normals(r *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.NormFloat64())
	}
	return values
}

func filled(n int, v float32) []float32 { return slices.Repeat([]float32{v}, n) }

func requireNear(t *testing.T, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("element %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func TestAdamWFollowsTheFormula(t *testing.T) {
	const n, rate = 37, 0.01
	r := random.NewKey(1, "adamw").Rand()
	a, weights, rates, decays := NewAdamW(n), normals(r, n), make([]float32, n), make([]float32, n)
	for i := range n {
		rates[i], decays[i] = float32(i%3)/2, float32(i%4)/4
	}
	want, first, second := slices.Clone(weights), make([]float64, n), make([]float64, n)
	for step := 1.0; step <= 30; step++ {
		grad := normals(r, n) // of nearly equal norms, so that none is clipped
		if !a.Step(weights, grad, rates, decays, rate) {
			t.Fatal("a finite gradient was skipped")
		}
		for i, g := range grad {
			first[i] = beta1*first[i] + (1-beta1)*float64(g)
			second[i] = beta2*second[i] + (1-beta2)*float64(g*g)
			move := first[i] / (1 - math.Pow(beta1, step)) / (math.Sqrt(second[i]/(1-math.Pow(beta2, step))) + epsilon)
			want[i] -= rate * rates[i] * (float32(move) + decays[i]*want[i])
		}
		requireNear(t, weights, want, 1e-5)
	}
}

func TestAdamWClipsAnOutlier(t *testing.T) {
	after := func(outlier float32) []float32 {
		a, weights := NewAdamW(2), make([]float32, 2)
		for _, grad := range [][]float32{{1, 0}, {1, 0}, {0.6 * outlier, -0.8 * outlier}, {0, 1}, {0, 1}} {
			a.Step(weights, grad, filled(2, 1), filled(2, 0), 0.1)
		}
		return weights
	}
	requireNear(t, after(1e6), after(clipFactor), 1e-6)
	if slices.Equal(after(0.9*clipFactor), after(clipFactor)) {
		t.Error("a gradient below the cap was clipped")
	}
}

func TestStepSkipsANonFiniteGradient(t *testing.T) {
	const n = 6
	adam, soap := NewAdamW(n), NewSOAP(n, []Matrix{{0, 2, 3}})
	for name, c := range map[string]struct {
		stepper
		state []float32
	}{"AdamW": {adam, adam}, "SOAP": {soap, soap.State}} {
		r := random.NewKey(1, "skip").Rand()
		weights, ones := normals(r, n), filled(n, 1)
		c.Step(weights, normals(r, n), ones, ones, 0.1)
		before := slices.Concat(weights, c.state)
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			grad := normals(r, n)
			grad[3] = float32(bad)
			if c.Step(weights, grad, ones, ones, 0.1) || !slices.Equal(slices.Concat(weights, c.state), before) {
				t.Errorf("%s took a step with %v in the gradient", name, bad)
			}
		}
	}
}

func TestWarmCosineRisesAndThenFalls(t *testing.T) {
	shares := make([]float64, 201)
	for i := range shares {
		shares[i] = WarmCosine(float64(i) / 200)
	}
	peak := slices.Index(shares, slices.Max(shares))
	if shares[0] != 0 || shares[200] > 1e-12 || shares[peak] < 0.9 || shares[peak] > 1 {
		t.Errorf("starts at %v, peaks at %v and ends at %v", shares[0], shares[peak], shares[200])
	}
	slices.Reverse(shares[peak:])
	if !slices.IsSorted(shares[:peak]) || !slices.IsSorted(shares[peak:]) {
		t.Error("there is more than one peak")
	}
}
