package ude

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/flat"
	"condp/model/internal/nlme"
	"condp/model/internal/scaling"
	"condp/model/internal/stored"
	"condp/numerics/random"
)

// Options are those of [Fit]. The zero value searches from the law's own starting values.
type Options struct {
	// Starts holds, for each environment, a value for each of the law's parameters;
	// a shared one takes their mean. The fit then descends from these alone.
	Starts    [][]float64
	Logged    []bool // as in model.Equations
	DoseOrder string // as in model.Settings
	// Effort multiplies the budgets; 0 means 1. Below that, a fit from Starts is a quick one, for comparing
	// laws: it chooses no error model and no order at a dose, and has no likelihood and no profiles.
	Effort float64
	Seed   uint64

	Unprofiled bool   // spares the profiles of the likelihood, so that intervals are symmetric
	Objective  string // as in model.Settings
	// Noise, with Starts, promises that those are near the optimum, and gives each channel's error model to begin with.
	Noise []model.Noise
	// Budget, unless zero, is the work after which a fit ends as it stands. Spent, unless nil, gets
	// the work done, even by a fit that fails. Both are about nanoseconds in the solver, counted so as to be repeatable.
	Budget float64
	Spent  *float64
}

// A Fitted is a law fitted to some environments. It serves one goroutine.
type Fitted struct {
	Inspector
	Codes     []model.Code       // of each environment, for queries
	Estimates [][]model.Estimate // of each environment, in the order of the law's parameters
	// Means holds the shared parameters, and the mean of each other one over the environments.
	Means []model.Estimate

	Residuals [][]model.Residual // of each environment

	Lost int // the environments that could not be solved, which the rest leaves out
	// Misfit is the negative log-likelihood at the estimates, and Evidence the same with
	// all unknowns integrated out, under a prior on each parameter that is about as wide
	// as its size. Both are in nats, over all the values.
	Misfit, Evidence float64
	Noise            []float64 // each channel's standard deviation about its predictions
	ProcessNoise     bool      // as in model.Fit

	predictor *predictor
}

// Trained returns what a checkpoint needs: the model of the same law and these data, with these
// weights, predicts as f does.
func (f *Fitted) Trained() (data model.Summary, weights []float32) {
	return f.predictor.data, flat.Pack(f.predictor.parts()...)
}

// Units returns those that give the weights their meaning.
func (f *Fitted) Units() *stored.Units {
	t := model.Trained{Description: stored.Description{Units: scaling.Choose(f.predictor.data)}}
	f.predictor.Record(&t, nil)
	return t.Description.Units
}

// Fit fits a law to all of each environment's trajectories, on the calling goroutine.
func Fit(law *language.Law, envs [][]model.Trajectory, o Options) (*Fitted, error) {
	if o.Starts != nil && (len(o.Starts) != len(envs) || slices.ContainsFunc(o.Starts, func(start []float64) bool { return len(start) != len(law.Parameters) })) {
		return nil, fmt.Errorf("the starts must give %d parameters for each of %d environments", len(law.Parameters), len(envs))
	}
	var data model.Summary
	for _, env := range envs {
		summary := model.Summarise(model.Shape{Channels: len(law.Channels)}, env)
		if summary.Spans.Count == 0 {
			return nil, errors.New("an environment has no measurement")
		}
		data.Merge(summary)
	}
	if data.Gaps.Count == 0 {
		return nil, errors.New("no trajectory has measurements at two different times")
	}
	m, err := build(law, o.Logged, model.Settings{Effort: o.Effort, DoseOrder: o.DoseOrder, Objective: o.Objective}, data)
	if err != nil {
		return nil, err
	}
	m.unprofiled = o.Unprofiled
	t, key := m.newTrial(m.newFilter(), envs), random.NewKey(o.Seed, "weights")
	quick := o.Starts != nil && m.effort < 1
	t.filter.Budget = cmp.Or(o.Budget, math.Inf(1))
	if o.Spent != nil {
		defer func() { *o.Spent = t.filter.Work }()
	}
	var best candidate
	switch {
	case o.Starts == nil:
		best = t.find(key)
	case o.Noise != nil:
		best = t.descend(t.startFrom(o.Starts, key), o.Noise, quick)
	default:
		best = t.descendFrom(t.startFrom(o.Starts, key), quick)
	}
	t.filter.Budget = t.filter.Work + cmp.Or(o.Budget, math.Inf(1)) // and as much again to sum it up
	defer func() { t.filter.Budget = math.Inf(1) }()
	if !best.solved() {
		return nil, unsolvable(t.filter.Failure)
	}
	result := t.record(best.Fit, t.orderOf(best.dosesFirst, envs))
	if !quick {
		result = t.finish(best)
	}
	return m.newPredictor(t.filter, result).report(envs, t.subjectsOf(best.dosesFirst), best.Fit), nil
}

// startFrom returns a candidate in which each environment has its starting values.
func (t *trial) startFrom(starts [][]float64, key random.Key) candidate {
	x, locals := t.draw(key.Rand(), 0), make([]nlme.Local, len(starts))
	clear(x[:len(t.order)])
	for env, values := range starts {
		for i, k := range t.order {
			u := t.Axes[k].Coordinate(values[k])
			x[i] += u / float64(len(starts))
			if i < t.own {
				locals[env].Own = append(locals[env].Own, u)
			}
		}
	}
	c := t.newCandidate(x, t.doseOrder == "after", false)
	c.Locals = locals
	return c
}

// descend fits a candidate that is near its optimum. Its noise starts out wider than is known, as the first misfit is.
func (t *trial) descend(c candidate, noise []model.Noise, quick bool) candidate {
	const leastShare, fewChannels = 0.02, 8
	for channel, n := range noise {
		kind, additive := "additive", square(max(n.Additive/t.sizes[channel], leastShare))
		if n.Proportional > leastNetworkNoise {
			kind = "combined"
		}
		if t.givenKind(channel) == "" {
			t.setKind(&c.Noise, channel, kind, additive, square(n.Proportional))
		}
	}
	switch t.objective {
	case "simulation":
		start := t.released(c)
		c = t.fit(start, finalIterations)
		if !c.solved() || !white(&c.Fit) && t.far(c, noise) {
			c = t.better(c, t.lengthen(start), 0)
		}
	case "prediction":
		c = t.fit(t.released(t.at(c, ratios[len(ratios)-2])), passingIterations)
	default:
		c = t.anneal(c, ratios[len(ratios)-2:], false)
	}
	switch {
	case quick || !c.solved():
		return c
	case len(noise) > fewChannels: // for which each error model's fit is dear
		return t.conclude(c)
	}
	return t.settle(c)
}

// far reports whether a fit misses some channel by a good part of its spread, and by several times its noise.
func (t *trial) far(c candidate, noise []model.Noise) bool {
	const goodPart, several = 0.05, 2
	for channel, n := range noise {
		known := math.Hypot(n.Additive, n.Proportional*math.Hypot(t.units.Mean[channel], t.sizes[channel])) / t.sizes[channel]
		if totals := c.Channels[channel]; totals.Variance > square(max(goodPart, several*known))*totals.Values {
			return true
		}
	}
	return false
}

// lengthen fits the first quarter of each trajectory, the first half, and then all. A noisy start can send an unstable solution the wrong way for good.
func (t *trial) lengthen(c candidate) candidate {
	const fewestPoints = 6
	for _, part := range []int{4, 2} {
		short := make([][]model.Trajectory, len(t.envs))
		for i, env := range t.envs {
			for _, whole := range env {
				short[i] = append(short[i], whole.Slice(0, min(max(len(whole.Times)/part, fewestPoints), len(whole.Times))))
			}
		}
		fitted := t.newTrial(t.filter, short).fit(c, passingIterations)
		if !fitted.solved() {
			return fitted
		}
		c = c.clone()
		c.Fixed, c.Expected, c.Priors, c.Locals = fitted.Fixed, fitted.Expected, fitted.Priors, fitted.Locals
	}
	return t.fit(c, finalIterations)
}

// descendFrom fits from given starts. A quick fit keeps its first error models and its process noise's level.
func (t *trial) descendFrom(start candidate, quick bool) candidate {
	c, enough := t.direct(t.released(start))
	if !enough {
		c = t.better(t.anneal(start, ratios, false), c, 0)
		if quick && c.solved() {
			c = t.fit(c, finalIterations)
		}
	}
	if quick || !c.solved() {
		return c
	}
	return t.settle(c)
}

// settle ends a full fit from given starts.
func (t *trial) settle(c candidate) candidate {
	c = t.chooseErrors(c)
	if !c.solved() {
		return c
	}
	return t.conclude(t.chooseDoseOrder(c))
}

// direct fits whole trajectories at once, if a start already follows them or they are the objective. That is enough if it soon leaves residuals like noise.
func (t *trial) direct(start candidate) (c candidate, enough bool) {
	const iterations = 10
	simulates := t.objective == "simulation"
	if t.objective == "prediction" || len(t.networks) > 0 || !simulates && !t.follows(start) {
		return c, false
	}
	plan := t.plan(finalIterations, float64(t.values), false)
	plan.Iterations = lo.Ternary(simulates, tryIterations, iterations)
	c = t.estimate(start, plan)
	judged := c.Fit
	if simulates { // Process noise could then only lead out of a trap, which shows in all the channels together.
		judged.Channels = []nlme.ChannelTotals{c.All()}
	}
	return c, c.Stop == nlme.Converged && c.Lost == 0 && white(&judged)
}

func (p *predictor) report(envs [][]model.Trajectory, subjects []*nlme.Subject, fit nlme.Fit) *Fitted {
	out := &Fitted{Inspector: p, predictor: p, ProcessNoise: fit.Noise.Stochastic(), Lost: int(fit.Lost), Means: make([]model.Estimate, len(p.order))}
	out.Misfit = fit.All().Cost + fit.All().Values*math.Log(2*math.Pi)/2 + fit.UnitCost(p.convention.Channels)
	out.Evidence = fit.Evidence + fit.UnitCost(p.convention.Channels)
	for c, scale := range p.convention.Channels {
		out.Noise = append(out.Noise, scale.Size*math.Sqrt(fit.Channels[c].Variance/fit.Channels[c].Values))
	}
	covariance := dense.Inverse(fit.Precision)
	for i, k := range p.order {
		value, slope := p.Axes[k].Value(p.fixed[i])
		variance := covariance.Row(i)[i]
		out.Means[k] = model.Estimate{Name: p.Parameters[k].Name, Value: value, SD: math.Abs(slope) * math.Sqrt(variance), Lower: math.NaN(), Upper: math.NaN(), Shared: i >= p.own}
		// The fit's vague prior costs more than one as wide as the parameter's size.
		vague := 1 / fit.Priors[0].Variances[i]
		told, size := max(1/variance-vague, 0), p.size(i, p.fixed[i])
		out.Evidence -= (math.Log1p(told/vague) - math.Log1p(told*size*size)) / 2
	}
	prior := p.vague()
	p.filter.SetNoise(&p.fit.Noise)
	for _, s := range subjects {
		s.View(p.filter, fit.Coordinates(s), fit.Locals[s.Index].Starts, 0)
		out.Residuals = append(out.Residuals, s.Residuals(envs[s.Index], p.present))
		local, code := fit.Locals[s.Index], slices.Clone(prior.Mean)
		copy(code[:fit.Own], local.Own)
		t := p.discount(s, p.tuner(p.filter, p.fixed, scaled(prior, p.dependence)).Tune(s, code, local.Starts), prior)
		out.Codes, out.Estimates = append(out.Codes, t.Code()), append(out.Estimates, p.estimates(s, t, p.likelihood.Values > 0 && !p.unprofiled))
	}
	return out
}
