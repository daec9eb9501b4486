package sde

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"condp/model/internal/dense"
	"condp/model/internal/timeline"
)

// A chain passes a dose from each state to the next, at the rates x. The last state is measured.
// With an input u, the first also gains u.
type chain struct {
	x                 []float64
	input             float64
	linear            bool // it says that it is
	widest, evaluated int
	inflow            Inflow
}

func (c *chain) Layout() Layout {
	return Layout{States: len(c.x), Channels: 1, Paths: 1, Gap: 0.1, Tries: 300, Runaway: 1e60, Linear: c.linear, Widest: c.widest}
}
func (c *chain) Set(x []float64) float64                                    { c.x = x; return 1 }
func (c *chain) Tolerance(*Noise) (relative, floor float64)                 { return 1e-7, 0.1 }
func (c *chain) Begin(line *timeline.Timeline, _ []float64, _ dense.Matrix) { c.Hold(line.Inputs[0]) }
func (c *chain) Hold(inputs []float64)                                      { c.input = inputs[0] }
func (c *chain) Infuse(inflow Inflow)                                       { c.inflow = inflow }

func (c *chain) Dose(_, _ int, amount, _ float64, _ []float64, d Delivery) bool {
	d.Values[Available], d.Values[Amounts] = amount, amount
	return true
}

func (c *chain) Rates(rates, jacobian, z []float64, _ float64, slopes dense.Matrix) {
	n := len(z)
	clear(rates)
	rates[0] = c.input
	c.evaluated++
	for j, k := range c.x {
		for i, sign := j, -1.0; i < min(j+2, n); i, sign = i+1, 1 {
			rates[i] += sign * k * z[j]
			if jacobian != nil {
				jacobian[i*n+j] += sign * k
			}
			if slopes.Cols > 0 {
				slopes.Row(i)[j] += sign * z[j]
			}
		}
	}
	c.inflow.AddTo(rates, slopes)
}

func (c *chain) Observe(_ int, z []float64, _ float64, byState, _ []float64) float64 {
	if byState != nil {
		byState[len(z)-1] = 1
	}
	return z[len(z)-1]
}

// dosed has a measurement every 0.1 up to 10, doses of 1 at 0 and 4.05, and an input of 0.5 from 7.05.
func dosed() *Trace {
	t := &Trace{Timeline: timeline.Timeline{Inputs: [][]float64{{0}, {0.5}}, Events: []timeline.Event{{Kind: timeline.Dose, Value: 1}}}}
	for i := 1; i <= 100; i++ {
		t.Events = append(t.Events, timeline.Event{Kind: timeline.Measurement, Time: float64(i) / 10})
		switch i {
		case 40:
			t.Events = append(t.Events, timeline.Event{Kind: timeline.Dose, Time: 4.05, Value: 1})
		case 70:
			t.Events = append(t.Events, timeline.Event{Kind: timeline.Input, Time: 7.05, Index: 1})
		}
	}
	t.Known = len(t.Events)
	return t
}

// bateman is the closed form of a chain's last state under dosed, if its rates all differ.
func bateman(x []float64, time float64) (level float64) {
	for i, k := range x {
		weight := 1 / x[len(x)-1]
		for j, other := range x {
			weight *= other
			if j != i {
				weight /= other - k
			}
		}
		level += weight * (math.Exp(-k*time) - 0.5*math.Expm1(-k*max(time-7.05, 0))/k)
		if time > 4.05 {
			level += weight * math.Exp(-k*(time-4.05))
		}
	}
	return level
}

func newChainFilter(c *chain, process float64) *Filter {
	f, noise := NewFilter(c), &Noise{Variances: NewVariances(len(c.x))}
	noise.Variances[Residual][0], noise.Variances[Process][len(c.x)-1] = 1, process
	f.SetNoise(noise)
	f.Set(c.x)
	return f
}

func TestEachStepperFollowsAClosedFormAndItsSlopes(t *testing.T) {
	var long []float64
	for i := range 20 {
		long = append(long, 0.5*math.Pow(1.35, float64(i)))
	}
	for name, c := range map[string]struct {
		chain
		miss float64
		most int // evaluations of the rates
	}{
		"explicit":           {chain{x: []float64{1.5, 0.3}}, 1e-8, 2000},
		"implicit":           {chain{x: []float64{1e6, 0.3}}, 1e-8, 8000},
		"explicit in a lane": {chain{x: []float64{1.5, 0.3}, widest: 8}, 1e-8, 10},
		"explicit by stages": {chain{x: []float64{1.5, 0.3}, widest: 1}, 1e-8, 2000},
		"implicit in lanes":  {chain{x: []float64{1e6, 0.3}, widest: 8}, 1e-8, 1000},
		"sparse":             {chain{x: long}, 1e-8, 20000},
		"exact":              {chain{x: []float64{1.5, 0.3, 7}, linear: true}, 1e-11, 8},
		"exact and stiff":    {chain{x: []float64{1e12, 0.3}, linear: true}, 1e-11, 6},
	} {
		t.Run(name, func(t *testing.T) {
			f, trace := newChainFilter(&c.chain, 0), dosed()
			if !f.Run(trace, nil, len(c.x)) || c.evaluated > c.most {
				t.Fatalf("%d values were reached, in %d evaluations", len(trace.Innovations), c.evaluated)
			}
			for r, in := range trace.Innovations {
				if want := bateman(c.x, in.Time); !(math.Abs(in.Predicted-want) < c.miss) {
					t.Fatalf("at %g the level is %.12g, and should be %.12g", in.Time, in.Predicted, want)
				}
				for k, rate := range c.x {
					above, below := slices.Clone(c.x), slices.Clone(c.x)
					above[k], below[k] = rate*(1+1e-4), rate*(1-1e-4)
					if got, want := -rate*trace.Rows.Row(r)[k], (bateman(above, in.Time)-bateman(below, in.Time))/2e-4; !(math.Abs(got-want) < 1e-6) {
						t.Fatalf("at %g the slope by rate %d is %g, and should be %g", in.Time, k, got, want)
					}
				}
			}
		})
	}
}

func TestEqualRatesAreExact(t *testing.T) {
	trace := dosed()
	newChainFilter(&chain{x: []float64{2, 2}, linear: true}, 0).Run(trace, nil, 2)
	for r, in := range trace.Innovations[:40] {
		decay := math.Exp(-2 * in.Time)
		if got := -trace.Rows.Row(r)[1]; !(math.Abs(in.Predicted-2*in.Time*decay) < 1e-11 && math.Abs(got+in.Time*in.Time*decay) < 1e-10) {
			t.Fatalf("at %g the level is %g, and its slope %g", in.Time, in.Predicted, got)
		}
	}
}

// The last state is an Ornstein–Uhlenbeck process, and the mean is at rest, so that its error cannot guide the steps.
func TestProcessNoiseReachesItsStationaryVariance(t *testing.T) {
	for _, rate := range []float64{1, 5, 30} {
		trace := &Trace{Timeline: timeline.Timeline{Inputs: [][]float64{{0}}, Events: []timeline.Event{{Kind: timeline.Question, Time: 20}}}}
		got := math.NaN()
		newChainFilter(&chain{x: []float64{1, rate}}, 3).Answer(trace, nil, 0, []int{0}, func(a Answer) { got = a.Variance })
		if want := 3 / (2 * rate); !(math.Abs(got/want-1) < 0.02) {
			t.Errorf("at the rate %g the variance is %g, and should be %g", rate, got, want)
		}
	}
}

func TestAPassDependsOnNothingBeforeIt(t *testing.T) {
	for _, process := range []float64{0, 0.1} {
		for _, linear := range []bool{false, true} {
			t.Run(fmt.Sprint(process, linear), func(t *testing.T) {
				x := []float64{300, 0.3}
				f, first, again := newChainFilter(&chain{x: x, linear: linear}, process), dosed(), dosed()
				f.Run(first, nil, 2)
				f.Set([]float64{1e7, 2})
				f.Run(again, nil, 0)
				f.Set(x)
				f.Run(again, nil, 2)
				cost := 0.0
				for _, in := range first.Innovations {
					cost += in.Cost
				}
				if !slices.Equal(first.Innovations, again.Innovations) || !slices.Equal(first.Rows.Data, again.Rows.Data) {
					t.Error("the second pass differs from the first")
				}
				if replayed := f.Replay(again, nil); !(math.Abs(replayed-cost) < 1e-12*cost) {
					t.Errorf("the replay costs %v, and the pass %v", replayed, cost)
				}
			})
		}
	}
}
