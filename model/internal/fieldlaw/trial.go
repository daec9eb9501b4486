package fieldlaw

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/samber/lo"

	"condp/internal/pde"
	"condp/model"
	"condp/numerics/random"
)

// Work counts steps of the solver times their nodes, of which a core does about four million a second.
const (
	// A pass over the data takes about searchWork while laws are compared, and finalWork when one is fitted.
	searchWork, finalWork = 400_000, 1_500_000
	// stiffer is how many times the steps of the trial in hand another may take, with those that check them.
	stiffer = 24
	// checking is how many steps it takes to settle on one.
	checking = 3.5
)

// A trial is a law fitted to some environments through a filter. Its methods return changed copies.
type trial struct {
	filter
	envs  [][]*track
	law   *law
	sizes []float64 // of the parameters
	estimate
	damping   [][]float64 // of each environment
	steps     float64     // of the solver, in the mean gap
	comparing bool        // laws are, so the coarseness stays as it is
	echoes    int         // see [trial.noisier]
	work      *atomic.Int64
	// A law that takes more than mostSteps in a gap is too stiff to try, and nothing is refined after mostWork. Zero is no limit.
	mostSteps, mostWork float64
}

func (t trial) spent() bool { return t.mostWork > 0 && float64(t.work.Load()) > t.mostWork }

// on returns t on other data, or with the same data in another space.
func (t trial) on(envs [][]model.Trajectory) trial {
	t.envs = make([][]*track, len(envs))
	each(len(envs), func(env int) {
		for _, trajectory := range envs[env] {
			t.envs[env] = append(t.envs[env], t.newTrack(t.space, t.scales, trajectory))
		}
	})
	return t
}

// within returns t on as much of some environments as a pass of so much work covers.
func (t trial) within(envs [][]model.Trajectory, work float64) trial {
	gaps := int(work / (max(t.steps, 1) * float64(t.stepWork()*len(envs))))
	some := lo.Map(envs, func(env []model.Trajectory, _ int) []model.Trajectory { return stretches(env, gaps) })
	return t.on(some)
}

func (t trial) trajectories() (envs [][]model.Trajectory) {
	for _, tracks := range t.envs {
		var env []model.Trajectory
		for _, track := range tracks {
			env = append(env, track.Trajectory)
		}
		envs = append(envs, env)
	}
	return envs
}

// count returns how many values the likelihood is of.
func (t trial) count() (values float64) {
	for _, track := range slices.Concat(t.envs...) {
		for _, v := range track.Values[len(track.At(0)):] {
			if !math.IsNaN(v) {
				values++
			}
		}
	}
	return values
}

// passes filters one environment's tracks, in the steps of some earlier passes if there are any. Its cost is their sum.
func (t trial) passes(env int, values []float64, earlier []pass, keep bool) (all []pass, cost float64) {
	solver := t.space.NewSolver(t.law.at(values))
	for i := 0; i < len(t.envs[env]) && cost < math.Inf(1); i++ {
		how := course{damping: t.damping[env], budget: math.MaxInt, keep: keep}
		if t.steps > 0 {
			how.budget = int(stiffer * t.steps * float64(len(t.envs[env][i].Times)+stiffer))
		}
		if t.mostSteps > 0 {
			how.budget = min(how.budget, int(checking*t.mostSteps)*len(t.envs[env][i].Times))
		}
		if earlier != nil {
			how.steps = earlier[i].steps
		}
		all = append(all, t.run(solver, t.envs[env][i], how))
		cost += all[i].cost
	}
	t.work.Add(int64(solver.Steps * t.stepWork()))
	return all, cost
}

// all is passes for every environment.
func (t trial) all(values [][]float64, earlier [][]pass) (all [][]pass, cost float64) {
	all, costs := make([][]pass, len(t.envs)), make([]float64, len(t.envs))
	if earlier == nil {
		earlier = make([][]pass, len(t.envs))
	}
	each(len(t.envs), func(env int) { all[env], costs[env] = t.passes(env, values[env], earlier[env], false) })
	for _, c := range costs {
		cost += c
	}
	if math.IsNaN(cost) {
		cost = math.Inf(1)
	}
	return all, cost
}

func residualsOf(passes []pass) (all []float64) {
	if len(passes) == 1 {
		return passes[0].residuals
	}
	for _, p := range passes {
		all = append(all, p.residuals...)
	}
	return all
}

// evaluate returns the cost at some values, and the normal equations if that is under a bar.
func (t trial) evaluate(values [][]float64, bar float64) (cost float64, normals []normal) {
	base, cost := t.all(values, nil)
	for env := 0; env < len(base) && cost < bar; env++ {
		normals = append(normals, linearise(values[env], t.sizes, residualsOf(base[env]), func(moved []float64) []float64 {
			if passes, cost := t.passes(env, moved, base[env], false); cost < math.Inf(1) {
				return residualsOf(passes)
			}
			return nil
		}, t.noisier(env, values[env], base[env])...))
	}
	return cost, normals
}

// noisier returns the residuals of t.echoes copies of an environment, each with the noise added once more. They show how far that moves an
// estimate. The curvature misses some of it: an error in a soliton's height, say, turns into one of its place, which is in other modes.
func (t trial) noisier(env int, values []float64, base []pass) (all [][]float64) {
	all = make([][]float64, t.echoes)
	each(t.echoes, func(echo int) {
		other, r := t, random.NewKey(0, "echoes").At(env).At(echo).Rand()
		other.envs = make([][]*track, env+1)
		for _, own := range t.envs[env] {
			noisy := *own
			noisy.seen = lo.Map(own.seen, func(seen []float64, _ int) []float64 {
				return lo.Map(seen, func(a float64, k int) float64 {
					return a + lo.Ternary(t.space.IsHeld(k), 0, t.scales[k/t.space.Modes()].Noise*r.NormFloat64())
				})
			})
			other.envs[env] = append(other.envs[env], &noisy)
		}
		if passes, cost := other.passes(env, values, base, false); cost < math.Inf(1) {
			all[echo] = residualsOf(passes)
		}
	})
	return slices.DeleteFunc(all, func(residuals []float64) bool { return residuals == nil })
}

// damped returns t with the filter's damping from its own law.
func (t trial) damped() trial {
	t.damping = nil
	for _, values := range t.values {
		t.damping = append(t.damping, t.space.NewSolver(t.law.at(values)).Damping())
	}
	return t
}

// costed returns t with its cost and its steps, and the passes that found those.
func (t trial) costed() (trial, [][]pass) {
	t = t.damped()
	base, cost := t.all(t.values, nil)
	t.cost, t.normals = cost, nil
	if math.IsInf(cost, 1) {
		return t, nil
	}
	var steps model.Tally
	for _, p := range slices.Concat(base...) {
		for _, n := range p.steps {
			steps.Add(model.Tally{Sum: float64(n), Count: 1})
		}
	}
	t.steps = steps.Mean()
	return t, base
}

// tuned returns t with the noises that its parameters make likeliest. Each is sought by factors, from where it was.
func (t trial) tuned() trial {
	const ofCoarseness, ofProcess = 2.5, 8
	t, base := t.costed()
	if !t.comparing { // A misfit in faint modes would otherwise raise the process noise of all.
		t = t.moved(base, ofCoarseness, func(t *trial) *float64 { return &t.coarseness })
	}
	return t.moved(base, ofProcess, func(t *trial) *float64 { return &t.process })
}

// moved divides one of t's noises by a factor for as long as that pays, or else multiplies it. The passes give the solver's steps.
func (t trial) moved(base [][]pass, factor float64, noise func(*trial) *float64) trial {
	const mostMoves, worthwhile = 12, 1
	for _, by := range []float64{1 / factor, factor} {
		moves := 0
		for ; moves < mostMoves && base != nil && !t.spent(); moves++ {
			next := t
			*noise(&next) *= by
			_, next.cost = next.all(t.values, base)
			if !(next.cost < t.cost-worthwhile) {
				break
			}
			t = next
		}
		if moves > 0 {
			break
		}
	}
	return t
}

func (f filter) tunedLike(other filter) bool {
	return f.process == other.process && f.coarseness == other.coarseness
}

// fitted returns t with the likeliest parameters that so many iterations find.
func (t trial) fitted(iterations int) trial {
	const tolerance = 0.1 // nats
	if t.spent() {
		iterations = 1
	}
	t.estimate = minimise(t.law.parameters, t.values, iterations, tolerance, t.evaluate)
	return t
}

// polished tunes the filter and fits the parameters in turn, until the first no longer changes.
func (t trial) polished(iterations int) trial {
	const mostTurns = 3
	for turn := range mostTurns {
		next := t.tuned()
		if math.IsInf(next.cost, 1) && turn == 0 {
			return next
		} else if turn > 0 && (next.tunedLike(t.filter) || t.spent() || math.IsInf(next.cost, 1)) {
			break
		}
		t = next.fitted(iterations)
	}
	return t
}

// inSpace returns t with other edges, waves or derivatives. Its tracks are still those of the old space.
func (t trial) inSpace(g pde.Grid, waves [2]int, stencil bool) trial {
	t.Grid, t.space = g, pde.NewSpace(g, t.channels, waves)
	t.space.Stencil = stencil
	return t
}
