package sde

import (
	"math"
	"slices"
	"testing"

	"condp/internal/lanes"
)

// A chain is a formula too.

func (c *chain) Givens() []float64 { return append(slices.Clone(c.x), c.input) }
func (c *chain) Twin() System      { return &chain{x: c.x, widest: c.widest} }

func (c *chain) Record(r *lanes.Recorder, givens, z []lanes.Value, _ lanes.Value) (rates []lanes.Value, byState, byCoordinate [][]lanes.Value) {
	n := len(z)
	for i := range n {
		gain := givens[n]
		byState, byCoordinate = append(byState, make([]lanes.Value, n)), append(byCoordinate, make([]lanes.Value, n))
		if i > 0 {
			gain, byState[i][i-1], byCoordinate[i][i-1] = r.Mul(givens[i-1], z[i-1]), givens[i-1], z[i-1]
		}
		byState[i][i], byCoordinate[i][i] = r.Mul(lanes.MinusOne, givens[i]), r.Mul(lanes.MinusOne, z[i])
		rates = append(rates, r.MulAdd(byState[i][i], z[i], gain))
	}
	return rates, byState, byCoordinate
}

// The subjects differ in their steps and in their columns. Some are stiff, and one has no solution.
func TestASubjectsBitsDoNotDependOnItsNeighbours(t *testing.T) {
	const subjects = 19
	pass := func(f *Filter, i int) *Trace {
		x, trace := []float64{math.Pow(2, float64(i)/2), 0.3}, dosed()
		if i == 5 {
			x[1] = math.NaN()
		}
		f.Set(x)
		f.Run(trace, nil, min(i%4, 1)*len(x))
		return trace
	}
	for _, process := range []float64{0, 0.1} {
		newFilter := func() *Filter { return newChainFilter(&chain{x: make([]float64, 2), widest: 8}, process) }
		together := slices.Collect(Each(newFilter(), subjects, pass))
		if len(together) != subjects {
			t.Fatalf("there are %d results", len(together))
		}
		for i, got := range together {
			want := pass(newFilter(), i)
			if !slices.Equal(got.Innovations, want.Innovations) || !slices.Equal(got.Rows.Data, want.Rows.Data) || (len(got.Innovations) == 0) != (i == 5) {
				t.Errorf("with a process noise of %g, subject %d differs from itself alone", process, i)
			}
		}
		for trace := range Each(newFilter(), subjects, pass) {
			if len(trace.Innovations) == 0 {
				break
			}
		}
	}
}

func TestAForeseenRunSolvesNothing(t *testing.T) {
	x := []float64{1.5, 0.3}
	f, trace, fresh := newChainFilter(&chain{x: []float64{1, 1}, widest: 8}, 0), dosed(), dosed()
	f.Run(trace, nil, 2)
	f.Set(x)
	replayed, foreseen := f.Replay(trace, nil), f.Foresee(trace, nil)
	f.Work = 0
	f.Run(trace, nil, 2)
	work := f.Work
	f.Run(fresh, nil, 2)
	if foreseen != replayed || work != 0 || !slices.Equal(trace.Innovations, fresh.Innovations) || !slices.Equal(trace.Rows.Data, fresh.Rows.Data) {
		t.Errorf("it foresaw a cost of %v for %v, and then ran in %g", foreseen, replayed, work)
	}
}
