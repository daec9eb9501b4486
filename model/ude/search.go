package ude

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/internal/sampling"
	"condp/internal/syntax"
	"condp/model"
	"condp/model/internal/mechanism"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
	"condp/numerics/equation"
	"condp/numerics/random"
)

const (
	// The search sees about so many values, of at least so many environments.
	searchValues, searchEnvironments = 600, 12
	// A search may spend searchWork on further tries, in the filter's units, and makes at most maxTries. Once it
	// has spent a share of either, it ends when so many agree on the best score to within so many nats.
	searchWork, maxTries, leastShare, agreeingTries, agreement = 4e9, 64, 0.15, 4, 0.5
	// maxNetworkTries is lower, as networks never agree, and differ little.
	maxNetworkTries = 3
	// trySpread is that of the logarithms of a try's parameters about their first guesses. Later tries have two and three times it.
	trySpread = 1.2
)

var errUnsolvable = errors.New("the equations cannot be solved from any starting values that were tried: they blow up, or are not finite\n" +
	"Give the parameters starting values or bounds, as in: parameter k = 0.1 in [0, inf]")

// unsolvable is errUnsolvable, with the last failure that a dose caused, if there was one.
func unsolvable(last sde.Failure) error {
	if last == 0 {
		return errUnsolvable
	}
	return fmt.Errorf("the equations cannot be solved from any starting values that were tried: %v\n"+
		"Check the equations against the doses, or give the parameters starting values or bounds, as in: parameter k = 0.1 in [0, inf]", last)
}

// sample returns about a budget of values: the first environments, and at least so many, with a part of some of their trajectories.
func (m *ude) sample(envs [][]model.Trajectory, budget, fewest int) (sample [][]model.Trajectory) {
	const fewestPoints = 100
	values := countValues(slices.Concat(envs...))
	if values <= budget {
		return envs
	}
	envs = envs[:min(len(envs), max(budget*len(envs)/values, fewest))]
	for _, env := range envs {
		share := min(float64(budget)/float64(len(envs)*max(countValues(env), 1)), 1)
		kept := slices.Clone(sampling.Trajectories(env, int(math.Ceil(share*float64(len(env))))))
		for i, t := range kept {
			kept[i] = m.shortened(t, max(int(share*float64(len(env)/len(kept)*len(t.Times))), fewestPoints))
		}
		sample = append(sample, kept)
	}
	return sample
}

// shortened returns a trajectory at about so many of its times. They are its first ones, as a thinned oscillation is lost. But
// where the clock, doses or inputs drive the law, half of them spread over all the rest, which may show what the beginning does not.
func (m *ude) shortened(t model.Trajectory, points int) model.Trajectory {
	t = t.Measured()
	if len(t.Times) <= points || !m.uses(equation.Var(syntax.Time).Equal) && len(t.DoseTimes)+len(t.InputTimes) == 0 {
		return t.Slice(0, min(points, len(t.Times)))
	}
	first := t.Slice(0, points/2)
	first.Times, first.Values = slices.Clone(first.Times), slices.Clone(first.Values)
	for k := range points / 2 {
		row := points/2 + (k+1)*(len(t.Times)-1-points/2)/(points/2)
		first.Times, first.Values = append(first.Times, t.Times[row]), append(first.Values, t.At(row)...)
	}
	return first
}

func countValues(env []model.Trajectory) (count int) {
	for _, t := range env {
		for _, v := range t.Values {
			if censor.Recorded(v) {
				count++
			}
		}
	}
	return count
}

// draw returns coordinates to start from. The first try has each parameter's first guess. Later ones stray from those, or from
// the guesses that another time scale gives. A parameter that is set against the time is put within the data's.
func (m *ude) draw(r *rand.Rand, try int) []float64 {
	const flipShare, firstFlip = 0.2, 4 // most parameters are written so as to be positive
	time, x := m.units.Time, make([]float64, m.globals)
	if shortest := m.data.Gaps.Min; try > 1 && r.IntN(2) == 0 {
		time = shortest * math.Pow(m.data.Durations.Max/shortest, r.Float64())
	}
	guesses, spread := mechanism.Guesses(m.Law, m.data, m.logged, time), trySpread*float64(1+r.IntN(min(1+try/4, 3)))
	for i, k := range m.order {
		p, stray := m.Parameters[k], spread*r.NormFloat64()
		given := !math.IsNaN(p.Start)
		switch {
		case try <= 1 && given:
			stray = 0
		case try <= 1:
			stray /= 10 // only enough to tell like parameters apart
		case try >= firstFlip && !given && p.Lower < -guesses[k] && -guesses[k] < p.Upper && r.Float64() < flipShare:
			guesses[k] = -guesses[k]
		}
		if late := m.data.Times.Min > m.data.Durations.Max; m.isMoment(p.Name) && (!given && (late || try > 1) || try > 1 && r.IntN(2) == 0) {
			moment := m.data.Times.Min + (m.data.Times.Max-m.data.Times.Min)*math.Pow(r.Float64(), float64(1+r.IntN(2)))
			guesses[k], stray = min(max(moment, p.Lower), p.Upper), 0
		}
		x[i] = m.axis(i).Stray(guesses[k], stray)
	}
	for _, n := range m.networks {
		n.draw(x, r)
	}
	return x
}

// isMoment reports whether a parameter is compared with the time, or taken from it.
func (m *ude) isMoment(name string) bool {
	return m.uses(func(e *equation.Expr) bool {
		return (e.Op == syntax.Sub || e.Op == syntax.Less || e.Op == syntax.LessEq) &&
			slices.ContainsFunc(e.Args, equation.Var(name).Equal) && slices.ContainsFunc(e.Args, equation.Var(syntax.Time).Equal)
	})
}

// search fits the sample from many starts. It returns the two best fits, the one from the user's own start, and the
// best without process noise, which an outlier may have spoilt, as far as those differ and were solved.
func (t *trial) search(key random.Key) (rivals []candidate) {
	var all []candidate
	var best candidate
	anneals := true
	tries, agreeing, began, budget := maxTries, 0, t.filter.Work, searchWork*t.effort
	if len(t.networks) > 0 {
		tries = maxNetworkTries
	}
	for try := range maxTries {
		spent := max((t.filter.Work-began)/budget, float64(try)/float64(tries))
		if best.solved() && try > 1 && (spent >= 1 || spent > leastShare && agreeing >= agreeingTries || t.globals == 0) {
			break
		}
		before := t.filter.Work
		c := t.try(key.At(try).Rand(), try, best, anneals)
		// Process noise that ends far behind whole trajectories, as on a few values of each subject, is not worth its cost again.
		anneals = anneals && !(t.brief() && try%ways == annealed && best.solved() && t.score(c) > t.score(best)-agreement)
		anneals = anneals && !(best.solved() && best.ratio == 0 && c.solved() && c.ratio > 0 && t.score(c) > t.hopeless(best))
		if t.score(c) < t.score(best)-agreement {
			agreeing = 0
		}
		// A fit with process noise may be a trap that all tries share.
		best = t.better(best, c, 0)
		if c.solved() && c.ratio == 0 && t.score(c) < t.score(best)+agreement && try%ways != fromBest {
			agreeing++
		}
		all = append(all, c)
		if t.costly() {
			t.bar = t.hopeless(best)
		}
		if t.costly() && best.solved() && best.ratio < 1 && len(t.networks) == 0 && white(&best.Fit) {
			break
		}
		if best.solved() { // a try that strays into wild equations could cost more than all the others
			t.filter.Budget = t.filter.Work + max(min(2*(t.filter.Work-before), budget), budget/10)
		}
	}
	t.filter.Budget, t.bar = math.Inf(1), math.Inf(1)
	own := all[0]
	all = t.ranked(all)
	if len(all) == 0 {
		return nil
	}
	plain := all[max(slices.IndexFunc(all, func(c candidate) bool { return c.ratio == 0 }), 0)]
	return slices.DeleteFunc(t.ranked(append(all[:min(len(all), 2)], own, plain)), func(c candidate) bool {
		const astray = 0.5 // a correlation of successive residuals that no outlier leaves
		// A population that one optimum follows to within its noise has no use for another that is half way to hopeless.
		beaten := len(t.envs) >= searchEnvironments && best.ratio == 0 && white(&best.Fit) && t.score(c) > (t.score(best)+t.hopeless(best))/2
		return (beaten || t.costly() && t.score(c) > t.hopeless(best)) && c.All().Lagged > astray*c.All().Squares
	})
}

// costly reports whether the sample could not be cut to size, as with tens of channels. The budget then allows few
// tries. So the surest way comes first, and ends the search if it leaves only noise. Later ones give up if they are hopeless.
func (t *trial) costly() bool { return t.values > 4*searchValues }

// brief reports whether trajectories have so few values that restarts at each can hardly lead out of a trap.
func (t *trial) brief() bool {
	const fewValues = 4
	return t.values <= fewValues*len(slices.Concat(t.envs...))
}

// ranked returns the candidates that were solved and differ, from the best on. Process noise is dropped where a fit without it is better.
func (t *trial) ranked(all []candidate) (kept []candidate) {
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(t.score(a), t.score(b)) })
	for _, c := range all {
		if !math.IsInf(t.score(c), 1) && (kept == nil || t.score(c) > t.score(kept[len(kept)-1])+agreement && (c.ratio == 0 || kept[0].ratio > 0)) {
			kept = append(kept, c)
		}
	}
	return kept
}

// The tries take turns at these ways in, as each has traps of its own.
const (
	direct   = iota // whole trajectories, with each environment free at once
	annealed        // through the levels of process noise
	growing         // through ever longer beginnings
	fromBest        // whole trajectories, from the best so far with some parameters drawn anew
	ways
)

func (t *trial) try(r *rand.Rand, number int, best candidate, anneals bool) candidate {
	dosesFirst, logs := t.doseOrder == "after", false
	if t.doseOrder == "" && timeline.Coincide(t.envs) {
		dosesFirst = number/2%2 == 1
	}
	for _, l := range t.levels {
		logs = logs || l.wide() && len(t.networks) == 0 && (number+number/ways)%2 == 1
	}
	c, way, last := t.screen(r, number, dosesFirst, logs), number%ways, ratios[len(ratios)-1:]
	if t.costly() && number <= annealed {
		way = annealed - number
	}
	switch {
	case len(t.networks) > 0:
		return t.anneal(t.warmUp(c), ratios, true)
	case way == annealed && anneals:
		return t.anneal(c, ratios, true)
	case way == growing:
		return t.anneal(t.growHorizon(c), last, true)
	case way == fromBest && best.solved():
		for i, u := range best.Fixed {
			if r.IntN(3) > 0 {
				c.Fixed[i] = u
			}
		}
		t.centrePriors(&c.Fit, -1)
	}
	return t.anneal(c, last, number > 0 && r.IntN(2) == 0)
}

// warmUp fits each gap under a small noise, which it holds. The noise that a network's first
// misfit suggests would let the prior shrink all its weights to zero, where they have no slopes.
func (t *trial) warmUp(c candidate) candidate {
	const share = 0.01 // of the first variances
	c = c.clone()
	for _, row := range c.Noise.Variances {
		kernels.Scale(row, share, row)
	}
	c = t.at(c, ratios[0])
	plan := t.plan(passingIterations/networkPatience, float64(t.values), true)
	plan.NoiseAfter, plan.VariationAfter = nlme.Never, nlme.Never
	return t.estimate(c, plan)
}

// screen returns the best of a few draws, by one solve each.
func (t *trial) screen(r *rand.Rand, try int, dosesFirst, logs bool) (best candidate) {
	draws, lowest := 1, math.Inf(1)
	if try > 1 && len(t.networks) == 0 {
		draws += r.IntN(3) * 4
	}
	for k := range draws {
		c, cost := t.newCandidate(t.draw(r, try), dosesFirst, logs), 0.0
		t.filter.SetNoise(&c.Noise)
		for _, s := range t.subjectsOf(dosesFirst) {
			if v := s.View(t.filter, c.Fixed, nil, 0); v.Solved {
				cost += v.Totals.Cost
			} else {
				cost = math.Inf(1)
				break
			}
		}
		if k == 0 || cost < lowest {
			best, lowest = c, cost
		}
	}
	return best
}

// growHorizon fits ever longer beginnings of the trajectories, with all environments alike. Over a short
// time even a frequency in t, which no restart corrects, has one wide minimum.
func (t *trial) growHorizon(c candidate) candidate {
	const shortest, fewestPoints = 16, 6 // the first horizon is that part of a trajectory
	for part := shortest; part > 1; part /= 2 {
		short, cut := make([][]model.Trajectory, len(t.envs)), false
		for i, env := range t.envs {
			for _, traj := range env {
				if points := len(traj.Times) / part; points >= fewestPoints {
					traj, cut = traj.Slice(0, points), true
				}
				short[i] = append(short[i], traj)
			}
		}
		if !cut {
			continue
		}
		if fitted := t.newTrial(t.filter, short).fit(c, passingIterations); fitted.solved() {
			c.Fixed, c.Expected, c.Priors = fitted.Fixed, fitted.Expected, fitted.Priors
		}
	}
	return c
}
