package nlme

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

// A Tuner fits one subject's code and starts, with all else held. The coordinates are Origin, plus Basis·code in the first ones.
type Tuner struct {
	Family *Family
	Filter *sde.Filter
	Origin []float64
	Basis  dense.Matrix
	Prior  Gaussian // of the code
	// Tails, unless zero, is the penalty beyond which the prior's grows only as a logarithm, as that of Student's t does.
	Tails      float64
	Iterations int
}

// A Tuning is where a search for a code ended.
type Tuning struct {
	Gaussian // the code's posterior, or its prior if there is no solution
	Starts   []float64
	Cost     float64 // the negative log of the likelihood and the prior; infinite if there is no solution
	Totals   ChannelTotals
	// Smooth means that every step did as it promised, until none promised more.
	Smooth bool
}

// Coordinates returns those of a code.
func (t *Tuner) Coordinates(code []float64) []float64 {
	x := slices.Clone(t.Origin)
	dense.AddScaled(x[:t.Basis.Rows], 1, dense.MulVec(t.Basis, code))
	return x
}

// Tune descends from a code and some starts, which may be nil. It leaves the subject's traces at the result.
func (t *Tuner) Tune(s *Subject, code, starts []float64) Tuning {
	var region Region
	best := Tuning{Gaussian: t.Prior, Cost: math.Inf(1)}
	for i := 0; ; i++ {
		v := s.survey(t.Filter, t.Coordinates(code), starts, t.Basis.Rows)
		if !kernels.Finite(v.Cost) {
			return best
		}
		penalty, grip := t.Prior.Penalty(code), 1.0
		if t.Tails > 0 && penalty > t.Tails {
			penalty, grip = t.Tails*(1+math.Log(penalty/t.Tails)), t.Tails/penalty
		}
		d := descent{
			quadratic: quadratic{dense.Moved(dense.TMulVec(t.Basis, v.gradient), grip, t.Prior.score(code)), dense.TMul(t.Basis, dense.Mul(v.curvature, t.Basis))},
			least:     negligible,
			move:      func(step []float64) []float64 { return dense.MulVec(t.Basis, step) },
			penalty:   func(step []float64) float64 { return grip * t.Prior.Penalty(dense.Moved(code, 1, step)) },
		}
		dense.Add(d.curvature, grip, t.Prior.Precision)
		best = Tuning{Gaussian{code, d.curvature}, v.starts, v.Cost + penalty, v.All(), false}
		if i == t.Iterations {
			return best
		}
		d.metric = t.Family.metric(d.quadratic, code, v.Weight)
		step, to := v.descend(t.Filter, t.Family, d, &region)
		if slices.Equal(to.x, v.x) && slices.Equal(to.starts, v.starts) {
			best.Smooth = region.Radius == 0
			return best
		}
		code, starts = dense.Moved(code, 1, step), to.starts
	}
}
