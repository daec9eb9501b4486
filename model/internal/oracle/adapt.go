package oracle

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/model"
	"condp/model/internal/selection"
	"condp/numerics/random"
)

const (
	// groupSize is how many trajectories are fitted together. A fit's cost grows with
	// its cube, and one group's result is a good prior for the next.
	groupSize = 8
	// retries is how many other first guesses follow an implausible fit. A field's
	// solves are too slow for more than fieldRetries.
	retries, fieldRetries = 8, 1
)

// Adapt fits each environment's parameters.
func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		var moving []model.Trajectory
		for _, traj := range env.Trajectories {
			traj = traj.Measured()
			if len(traj.Times) > 1 {
				moving = append(moving, traj)
			}
		}
		code, cost := p.update(p.belief(env.Prior), moving)
		adapted[i].Code = code
		if env.Prior != nil {
			// Their own fit gains half a nat for each parameter on average, and is allowed twice that.
			_, own := p.update(p.belief(nil), moving)
			adapted[i].Contradicts = selection.Contradicts(cost, own, float64(len(p.names)))
		}
	}
	return adapted
}

// update returns a belief in the light of trajectories, and the least negative log-posterior.
func (p *predictor) update(code model.Code, trajectories []model.Trajectory) (updated model.Code, cost float64) {
	for group := range slices.Chunk(trajectories, groupSize) {
		f := p.search(code, group)
		code, cost = p.marginal(f, code), cost+f.Cost
	}
	return code, cost
}

// search fits trajectories from the prior's mean, and while the result is
// implausible, from other points in the ranges.
func (p *predictor) search(prior model.Code, trajectories []model.Trajectory) fit {
	best, tries := p.approach(prior, trajectories, prior.Mean), retries
	if p.data.Shape.IsField() {
		tries = fieldRetries
	}
	r, params := random.NewKey(0, "guesses").Rand(), make([]float64, len(p.names))
	for ; tries > 0 && len(params) > 0 && !best.plausible(); tries-- {
		for k, bounds := range p.ranges {
			params[k] = bounds[0] + (bounds[1]-bounds[0])*r.Float64()
		}
		if f := p.approach(prior, trajectories, params); f.Cost < best.Cost {
			best = f
		}
	}
	return best
}

// approach fits the shorter half of the gaps, and then all of them, before it
// fits whole trajectories: over several periods, a wrong frequency is a trap.
func (p *predictor) approach(prior model.Code, trajectories []model.Trajectory, params []float64) fit {
	hops := lo.FlatMap(trajectories, func(t model.Trajectory, _ int) []shot { return p.hops(t) })
	hops = slices.DeleteFunc(hops, func(s shot) bool { return s.span() == 0 })
	slices.SortStableFunc(hops, func(a, b shot) int { return cmp.Compare(a.span(), b.span()) })
	params = p.solve(problem{prior: prior, shots: hops[:(len(hops)+1)/2]}, params).x
	shots := p.shots(trajectories)
	if slices.ContainsFunc(shots, func(s shot) bool { return s.free }) {
		params = p.solve(problem{prior: prior, shots: hops}, params).x
	}
	return p.solve(problem{prior: prior, shots: shots}, params)
}

// marginal returns f's parameters with the starts integrated out, or fallback if
// f has failed.
func (p *predictor) marginal(f fit, fallback model.Code) model.Code {
	size, n := len(p.names), len(f.x)
	if math.IsInf(f.Cost, 1) {
		return fallback
	}
	starts := n - size
	factor := make([]float64, starts*starts)
	for i := range starts {
		copy(factor[i*starts:][:starts], f.Curvature[(size+i)*n+size:])
	}
	if !linear.Cholesky(factor, starts) {
		return fallback
	}
	code, links := model.Code{Mean: slices.Clone(f.x[:size])}, make([][]float64, size)
	for k := range links {
		links[k] = slices.Clone(f.Curvature[k*n+size:][:starts])
		linear.SolveLower(factor, starts, links[k])
	}
	for i, a := range links {
		for j, b := range links {
			code.Precision = append(code.Precision, f.Curvature[i*n+j]-kernels.Dot(a, b))
		}
	}
	return code
}
