package latent

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/model"
)

// Carry makes the predictor a [model.Carrier]. A Past is (z, u) under the code, and then under none. The second
// gives the trajectory's opinion of the code, which a later one replaces.
func (p *predictor) Carry(t model.Trajectory, code model.Code) (past []float64) {
	own := p.path(t, nil)
	p.solve([]path{own, own}, []*model.Code{&code, nil}, func(int, *tick, func(int) belief) {})
	ends := p.Value(p.Stack(p.z, p.u))
	for lane := range 2 {
		for i := lane; i < len(ends); i += 2 {
			past = append(past, float64(ends[i]))
		}
	}
	if !p.sound(past) || own.cut {
		return nil
	}
	return past
}

// sound reports whether a Past is one of this field.
func (f *Field) sound(past []float64) bool {
	return len(past) == 2*(f.States+f.Controls) && kernels.Finite(floats.Sum(past))
}

// resume puts each open path that has a Past at that. A damaged one is NaN, and so is all that follows from it.
func (p *predictor) resume(codes []*model.Code) {
	lanes := len(p.paths)
	for lane, path := range p.paths {
		if path.past == nil {
			continue
		}
		at, sound := 0, p.sound(path.past)
		if codes[lane] == nil {
			at = p.States + p.Controls
		}
		for _, v := range []autodiff.Var{p.z, p.u} {
			for i, values := lane, p.Value(v); i < len(values); i, at = i+lanes, at+1 {
				values[i] = float32(math.NaN())
				if sound {
					values[i] = float32(path.past[at])
				}
			}
		}
	}
	p.gains = p.apply(&p.hyper, p.u)
}

// outdated returns the summed opinions that some trajectories had at their Pasts.
func (p *predictor) outdated(env []model.Trajectory) []float64 {
	var pasts []model.Trajectory
	for _, t := range env {
		if t.Past != nil {
			pasts = append(pasts, t.Slice(0, 0))
		}
	}
	return p.audit(pasts, nil).sums
}
