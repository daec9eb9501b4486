package newton

import (
	"math"
	"testing"
)

func TestMoveFollowsThePlannedEffectiveWeights(t *testing.T) {
	// With as many environments as W₀ and W₁ can tell apart, the plan is met.
	s := Structure{Controlled: 1, CodeSize: 1}
	weights, codes := []float32{2, 3}, []float32{1, -1}
	weightStep, codeStep := []float32{0.5, 1}, []float32{0.4, -0.2}
	planned := []float64{5 + 0.5 + 1 + 3*0.4, -1 + 0.5 - 1 - 3*0.2}
	s.Move(weights, codes, weightStep, codeStep, 1)
	for env, want := range planned {
		if got := float64(weights[0] + weights[1]*codes[env]); math.Abs(got-want) > 1e-3 {
			t.Errorf("environment %d has the effective weight %g, want %g", env, got, want)
		}
	}
}
