package mechanism

import (
	"math"
	"testing"

	"condp/numerics/autodiff"
)

func TestEachLaneOfATapeTakesItsOwnBranch(t *testing.T) {
	m := sized(t, "x' = if(x > 0, 1/x + exp(-100*x), 3*x) + (x <= 0)*5 + sign(-x)*x", 1, 1)
	var tape autodiff.Tape[float32]
	x, values := tape.Input(1, 3)
	copy(values, []float32{-1, 0, 1})
	out := RecordRate(&tape, m, 0, 1, []Row{{x, -2}}, tape.Filled(1, 3, 1))
	copy(tape.Grad(out), []float32{1, 1, 1})
	tape.Backward()
	for lane, want := range [][2]float64{{0.5 - 2, -0.25 - 1}, {5, 3}, {-6 + 5 - 2, 3 + 1}} {
		value, slope := float64(tape.Value(out)[lane]), float64(tape.Grad(x)[lane]/-2)
		if !(math.Abs(value-want[0]) < 1e-5 && math.Abs(slope-want[1]) < 1e-5) {
			t.Errorf("at %g the rate and its slope are %g and %g, want %v", -2*values[lane], value, slope, want)
		}
	}
}
