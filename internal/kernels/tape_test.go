package kernels

import (
	"math"
	"testing"
)

func TestATapeComputesInEachLane(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		var tape Tape
		tape.MulAdd(3, 0, 1, 2)
		tape.Div(4, 3, 1)
		tape.MulAdd(0, 4, 4, 0)
		registers := make([]Register, 5)
		for lane := range Lanes {
			registers[0][lane], registers[1][lane], registers[2][lane] = float64(lane), math.Ldexp(1, lane), 3
		}
		tape.Run(registers, Lanes)
		for lane, got := range registers[0] {
			quotient := float64(lane) + math.Ldexp(3, -lane)
			if want := quotient*quotient + float64(lane); got != want {
				t.Errorf("lane %d has %v, and not %v", lane, got, want)
			}
		}
		if !panics(func() { tape.Run(registers[:4], Lanes) }) {
			t.Error("it ran without its last register")
		}
	})
}
