package curve

import (
	"math"
	"testing"
)

// sawtooth is a sine that gains 2 at the time 3, in pieces of 0.1.
func sawtooth() (p Path) {
	for i := range 60 {
		for k := range 3 {
			time := 0.1*float64(i) + 0.05*float64(k)
			p.Times, p.Values = append(p.Times, time), append(p.Values, math.Sin(time)+2*float64(i/30))
		}
	}
	return p
}

func TestMeasuresMatchTheClosedForms(t *testing.T) {
	between := func(from, to, level float64) Arcs {
		return Arcs{}.Append(sawtooth(), from, to, func(_ float64, values []float64) float64 { return values[0] - level })
	}
	peak, when := between(0.33, 3, 0).Extreme(1)
	trough, _ := between(3, 4.02, 0).Extreme(-1)
	for name, pair := range map[string][2]float64{
		"peak before a jump":  {peak, 1},
		"its time":            {when, math.Pi / 2},
		"trough after a jump": {trough, 2 + math.Sin(4.02)},
		"area":                {between(0.33, 4.02, 0).Area(), math.Cos(0.33) - math.Cos(4.02) + 2*1.02},
		"time above":          {between(0, 4.02, 0.5).TimeAboveZero(), 2*math.Pi/3 + 1.02},
	} {
		if !(math.Abs(pair[0]-pair[1]) < 1e-4) {
			t.Errorf("the %s is %v, and should be %v", name, pair[0], pair[1])
		}
	}
	if !between(1, 6, 0).Cover(1, 6) || between(1, 7, 0).Cover(1, 7) || between(1, 6, math.NaN()).Cover(1, 6) {
		t.Error("only a path that has numbers up to the end covers a span")
	}
}

func TestASumKeepsTheJumpsOfBoth(t *testing.T) {
	ramp := Path{Times: []float64{1.03, 2, 2.97, 2.97, 3.5, 4.03}, Values: []float64{0, 0.97, 1.94, -1, -1, -1}}
	sum := Arcs{}.Append(sawtooth().Plus(ramp, Path{}), 0, 6, func(_ float64, values []float64) float64 { return values[0] })
	peak, when := sum.Extreme(1)
	for name, pair := range map[string][2]float64{
		"area":     {sum.Area(), 1 - math.Cos(6) + 2*3 + 1.94*1.94/2 - 1.06},
		"peak":     {peak, 1.94 + math.Sin(2.97)},
		"its time": {when, 2.97},
	} {
		if !(math.Abs(pair[0]-pair[1]) < 1e-4) {
			t.Errorf("the %s is %v, and should be %v", name, pair[0], pair[1])
		}
	}
}
