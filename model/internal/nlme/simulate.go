package nlme

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/censor"
	"condp/internal/goodness"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

// A Placing says where a subject lies in its population.
type Placing struct {
	Typical, Own []float64 // its coordinates without and with its random effects
	Starts       []float64
	// Moves are independent random effects on the first coordinates, of a standard deviation each: Ω = MovesᵀMoves.
	Moves dense.Matrix
	// Restore takes a channel's value to the scale of the data.
	Restore func(channel int, v float64) float64
}

// Simulate sets a subject, which has env's trajectories, against its population. Each draw solves the equations under
// new random effects, from the subject's own unknown starts. It is nil if the subject has no solution, or few draws have.
func (s *Subject) Simulate(f *sde.Filter, env []model.Trajectory, at Placing, plan goodness.Plan) *goodness.Simulation {
	const valueWork = 150 // to draw one, beside the solver's
	view := s.View(f, at.Own, at.Starts, at.Moves.Cols)
	if !view.Solved {
		return nil
	}
	at.Starts = view.survey.starts
	out := &goodness.Simulation{Residuals: s.Residuals(env, at.Restore)}
	out.Weighted = s.weighted(out.Residuals, f.Starts(), at)
	out.Population = s.simulate(f, at.Typical, at, nil)
	if out.Population == nil {
		out.Population = slices.Repeat([]float64{math.NaN()}, len(out.Residuals))
	}
	f.Work = 0 // so that its rounding does not depend on what the filter did before
	normals := make([]float64, at.Moves.Rows)
	for k := 0; k < plan.Fewest || k < plan.Most && f.Work < plan.Work; k++ {
		r, x := plan.Key.At(k).Rand(), slices.Clone(at.Typical)
		for i := range normals {
			normals[i] = r.NormFloat64()
		}
		dense.AddScaled(x[:at.Moves.Cols], 1, dense.TMulVec(at.Moves, normals))
		if draw := s.simulate(f, x, at, r); draw != nil {
			out.Draws = append(out.Draws, draw)
		} else {
			out.Failed++
		}
		f.Work += valueWork * float64(len(out.Residuals))
	}
	if 2*len(out.Draws) < plan.Fewest {
		return nil
	}
	return out
}

// simulate returns a value for each of the subject's at some coordinates, or nil if there is no solution.
func (s *Subject) simulate(f *sde.Filter, x []float64, at Placing, r *rand.Rand) (values []float64) {
	f.Set(x)
	for i := range s.Traces {
		take := func(channel int, v float64) { values = append(values, at.Restore(channel, v)) }
		if !f.Simulate(&s.Traces[i], at.Starts[i*f.Starts():][:f.Starts()], r, take) {
			return nil
		}
	}
	if !kernels.Finite(floats.Sum(values)) {
		return nil
	}
	return values
}

// weighted returns the conditional weighted residuals of the last filtering (Hooker, Staatz and Karlsson, Pharmaceutical
// Research 24, 2007). Linearised at the subject's own effects η̂, with R the slopes of its standardised residuals z,
//
//	w = z − R·η̂ ~ N(0, I + R·Ω·Rᵀ).
//
// Recursive least squares whitens w by that covariance's Cholesky factor, without forming it. A censored value has the z that was drawn for it.
func (s *Subject) weighted(residuals []model.Residual, starts int, at Placing) (all []float64) {
	effects := dense.Moved(at.Own, -1, at.Typical)[:at.Moves.Cols]
	mean, covariance := make([]float64, len(effects)), dense.TMul(at.Moves, at.Moves) // of η, given the values so far
	for i := range s.Traces {
		t := &s.Traces[i]
		for k, in := range t.Innovations {
			if !in.Counts() && !in.Outlier {
				all = append(all, math.NaN())
				continue
			}
			row, z := slices.Clone(t.Rows.Row(k)[starts:]), residuals[len(all)].Z
			if censor.Is(in.Value) && in.Counts() { // whose row is its stand-in's
				dense.Rescale(row, 1/math.Sqrt(in.Weight()*in.Variance()))
			}
			cross := dense.MulVec(covariance, row)
			miss, variance := z-dense.Dot(row, effects)+dense.Dot(row, mean), 1+dense.Dot(row, cross)
			dense.AddScaled(mean, -miss/variance, cross)
			dense.AddOuter(covariance, -1/variance, cross)
			all = append(all, miss/math.Sqrt(variance))
		}
	}
	return all
}
