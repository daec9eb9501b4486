package ude

import (
	"math"
	"slices"
	"testing"

	"condp/model"
	"condp/numerics/equation"
	"condp/numerics/random"
)

func TestSlopesMatchFiniteDifferences(t *testing.T) {
	traj := model.Trajectory{
		Times: []float64{0.3, 1, 1, 1.6, 2.5}, Values: []float64{1, 0.5, 1.4, math.NaN(), 1.5, 0.8, math.NaN(), 0.7, 0.9, 0.2},
		DoseTimes: []float64{0, 1}, Doses: []float64{1, 0.5}, InputTimes: []float64{0, 1.2}, Inputs: []float64{1, 3}, Covariates: []float64{2},
	}
	known := &model.Equations{
		Text:    "x' = -a*x*nn(x, t) + h + nn()\nh' = u*nn() - b*h\ny = h + x^2*nn(w)\nh(0) = c*w\nF*dose -> x\nshared b in [0, inf]\nparameter F in [0, 1]",
		Columns: equation.Columns{Channels: []string{"x", "y"}, Inputs: []string{"u"}, Covariates: []string{"w"}, Dosed: true},
	}
	for name := range activations {
		built, err := New(model.Settings{Equations: known, Activation: name, Width: 3}, model.Summarise(model.Shape{Channels: 2}, []model.Trajectory{traj}))
		if err != nil {
			t.Fatal(err)
		}
		m := built.(*ude)
		f, s, b := m.newFilter(), m.newShot(traj), m.newBelief(m.draw(random.NewKey(1, "test"), 0))
		// With drift, the gains depend on the unknowns, and the slopes hold only while they are kept.
		for _, b.drift = range []float64{0, 1} {
			f.setNoise(b.noise)
			f.solver.RelTol, f.solver.AbsTol, s.gains = 1e-11, 1e-11, nil
			cost := func(x []float64) (float64, gram) {
				g, sum := newGram(len(x)), m.newMisfit()
				f.setUnknowns(x[1:], x[1:])
				return f.follow(&s, x[:1], g, &sum), g
			}
			x := append([]float64{0.1}, b.global...)
			_, g := cost(x)
			for i := range x {
				if i > len(m.order) && i%7 != 0 { // some of the weights of each layer
					continue
				}
				above, below := slices.Clone(x), slices.Clone(x)
				above[i], below[i] = x[i]+1e-5, x[i]-1e-5
				high, _ := cost(above)
				low, _ := cost(below)
				if got, want := g.row(i)[len(x)-i], (high-low)/2e-5; !(math.Abs(got-want) < 1e-5*(1+math.Abs(want))) {
					t.Errorf("%s, drift %g: slope %d is %g, want %g", name, b.drift, i, got, want)
				}
			}
		}
	}
}
