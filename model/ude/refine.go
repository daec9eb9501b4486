package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

// find searches a sample of the trial's environments, and refines what it found on them all. The result may be unsolved.
func (t *trial) find(key random.Key) (best candidate) {
	sample := t.newTrial(t.filter, t.sample(t.envs, searchValues, searchEnvironments))
	rivals := sample.search(key)
	for i, c := range rivals {
		if i > 0 {
			t.bar = t.hopeless(rivals[0])
		}
		if sample.values < t.values {
			c.Locals = slices.Concat(c.Locals, make([]nlme.Local, len(t.envs)-len(c.Locals)))
			for _, s := range t.subjectsOf(c.dosesFirst) {
				c.Locals[s.Index] = t.localOf(t.filter, &c.Fit, s)
			}
			c = t.fit(c, tryIterations)
		}
		rivals[i] = t.judgeOutliers(c, tryIterations)
	}
	rivals, t.bar = t.ranked(rivals), math.Inf(1)
	for i, c := range rivals {
		if i == 0 || len(t.networks) == 0 && t.score(c) < t.hopeless(rivals[0]) {
			best = t.better(best, t.chooseErrors(c), 0)
		}
	}
	if !best.solved() {
		return best
	}
	return t.conclude(t.chooseDoseOrder(best))
}

// chooseDoseOrder tries the other order, if that is open. The measurement comes first unless the likelihood says otherwise.
func (t *trial) chooseDoseOrder(c candidate) candidate {
	if t.doseOrder != "" || !timeline.Coincide(t.envs) {
		return c
	}
	other := c
	other.dosesFirst = !c.dosesFirst
	other = t.fit(other, tryIterations)
	if c.dosesFirst {
		c, other = other, c
	}
	return t.better(c, other, nlme.Clearly)
}

// chooseErrors fits each error model in all the channels that are open, and then the one that each channel likes best.
func (t *trial) chooseErrors(from candidate) candidate {
	const exact = 1e-4 // a noise under this share may be the rounding of the data
	kinds := []string{"additive", "proportional", "log", "combined"}
	var tried [][]string
	var best candidate
	lowest, costs, liked := math.Inf(1), slices.Repeat([]float64{math.Inf(1)}, len(t.Channels)), make([]string, len(t.Channels))
	worth := 1 / dependence(&from.Fit) // of a nat
	try := func(kindOf func(c int) string) {
		c, chosen, price := from.clone(), make([]string, len(t.Channels)), 0.0
		for channel := range chosen {
			chosen[channel] = kindOf(channel)
			if old := from.Noise.Error(channel); t.givenKind(channel) != "" {
				chosen[channel] = t.givenKind(channel)
			} else if chosen[channel] == "log" && !t.levels[channel].positive || old.Variance(1) < exact*exact {
				chosen[channel] = "additive"
			} else if chosen[channel] == "proportional" && t.swings(channel) {
				chosen[channel] = "combined"
			}
			t.convert(&c.Noise, channel, chosen[channel])
			price += t.price(channel, chosen[channel])
		}
		if slices.ContainsFunc(tried, func(other []string) bool { return slices.Equal(other, chosen) }) {
			return
		}
		tried = append(tried, chosen)
		t.tie(&c.Noise, c.ratio)
		c = t.challenge(c, tryIterations, (lowest-price)/worth)
		if !c.solved() {
			return
		}
		if score := worth*t.score(c) + price; score < lowest {
			best, lowest = c, score
		}
		for channel, totals := range c.Channels {
			if cost := worth*totals.Cost + t.price(channel, chosen[channel]); cost < costs[channel] {
				costs[channel], liked[channel] = cost, chosen[channel]
			}
		}
	}
	for _, kind := range kinds {
		try(func(int) string { return kind })
	}
	if best.solved() {
		try(func(c int) string { return liked[c] })
	}
	return best
}

// price returns what an error model must gain in a channel. The plain one is additive, or proportional for positive values of a wide range.
func (t *trial) price(c int, kind string) float64 {
	plain := "additive"
	if l := t.levels[c]; l.positive && l.wide() {
		plain = "proportional"
	}
	switch kind {
	case plain:
		return 0
	case "log", "combined":
		return nlme.Clearly + 1
	}
	return nlme.Clearly
}

// convert changes a channel's error model to one that is as wide at a typical level, and wider elsewhere.
func (t *trial) convert(n *sde.Noise, c int, kind string) {
	old, level := n.Error(c), square(t.units.Mean[c]/t.sizes[c])+1
	if old.Kind() != kind {
		t.setKind(n, c, kind, old.Variance(level), min(old.Proportional+10*old.Additive/level, startNoise*startNoise))
	}
}

// conclude frees the process noise, and fits to the end.
func (t *trial) conclude(c candidate) candidate {
	c = c.clone()
	c.ratio = 0
	for channel := range c.Noise.Forms {
		c.Noise.Forms[channel].SkipZeros = c.Noise.Error(channel).Additive == 0
	}
	return t.judgeOutliers(c, finalIterations)
}

// judgeOutliers fits a candidate with each value set aside by its distance alone.
func (t *trial) judgeOutliers(c candidate, iterations int) candidate {
	if !c.solved() {
		return c
	}
	c = c.clone()
	c.Noise.SkipSpikes, c.Noise.OutlierLimit = false, nlme.OutlierLimit
	best := t.fit(c, iterations)
	if !best.solved() {
		return best
	}
	best = t.hopAll(best, iterations)
	const mostRounds = 4
	subjects := t.subjectsOf(c.dosesFirst)
	refit := func(without []nlme.Suspect) (improved bool) {
		c = best.clone()
		c.Noise.SkipSpikes = without != nil
		if without == nil {
			c.Noise.OutlierLimit = 0
		}
		nlme.Without(without, func() { c = t.fit(c, passingIterations) })
		if !c.solved() || without != nil && without[0].Z() < nlme.OutlierLimit {
			return false
		}
		c.Noise.SkipSpikes, c.Noise.OutlierLimit = false, nlme.OutlierLimit
		c = t.fit(c, iterations)
		improved = t.score(c) < t.score(best)-1
		best = t.better(best, c, 1)
		return improved
	}
	// An outlier can hide, so the fit is tried without each suspect, and without them all. That
	// would change nothing of a wide sample, whose environments the rounds place again.
	sampled := choiceEnvironments <= len(t.envs) && len(t.envs) < t.data.Environments
	for round := 0; round < mostRounds && !sampled && len(t.networks) == 0 && !best.Noise.Stochastic(); round++ {
		t.filter.SetNoise(&best.Noise)
		for _, s := range subjects {
			s.View(t.filter, best.Coordinates(s), best.Locals[s.Index].Starts, 0)
		}
		if !slices.ContainsFunc(groups(nlme.Suspects(subjects, t.suspicious(&best.Fit))), refit) {
			break
		}
	}
	if best.All().Outliers > 0 { // and a value that was set aside may only need a closer fit
		refit(nil)
	}
	return best
}

// suspicious returns how many standard deviations make a value a suspect. Among few values an outlier hides well.
// Where each unknown has many, it cannot, and the limit is what the largest of so many Gaussian values seldom passes.
func (t *trial) suspicious(fit *nlme.Fit) float64 {
	const usual, fewValues, manyEach, margin = 3, 100, 20, 0.3
	values := float64(t.values)
	if unknowns := fit.Starts + float64(fit.Own*len(t.envs)+t.globals-fit.Own); values > max(manyEach*unknowns, fewValues) {
		return math.Sqrt(2*math.Log(values)) + margin
	}
	return min(usual, usual*values/fewValues)
}

// groups returns each suspect alone, and then the worst two.
func groups(suspects []nlme.Suspect) [][]nlme.Suspect {
	all := slices.Collect(slices.Chunk(suspects, 1))
	if len(suspects) > 1 {
		all = append(all, suspects[:2])
	}
	return all
}

// finish returns what is stored of a fit to all the data, with its likelihood, its fixed effects' intervals and its population table.
func (t *trial) finish(c candidate) *trained {
	subjects, jobs := t.subjectsOf(c.dosesFirst), closing{Job: strict}
	t.next(&jobs, c.Fit)
	for jobs.Job != closed {
		t.next(&jobs, t.plain.Run(t.filter, subjects, jobs.Estimator))
	}
	out := t.recordClosing(&jobs, t.orderOf(c.dosesFirst, t.envs))
	covariance := dense.Inverse(c.Precision)
	for i := 0; i < len(t.order) && t.profiled(); i++ {
		// An environment's own parameter needs that of its mean only where this is open, as beside a bound.
		if i < t.own && (c.Own == 0 || covariance.Row(i)[i] < square(t.size(i, c.Fixed[i]))+c.Variation.Variances[i]) {
			continue
		}
		family, plan := t.family(0, i), t.plan(passingIterations, float64(t.values), false)
		plan.NoiseAfter, plan.VariationAfter = nlme.Never, nlme.Never
		ends := t.profile(t.filter, i, c.Fixed, c.Precision, out, func(x []float64) float64 {
			pinned := c.Clone()
			pinned.Fixed = x
			if c.All().Outliers == 0 { // or a value that the first step leaves far off would be set aside for good
				pinned.Noise.OutlierLimit = 0
			}
			t.centrePriors(&pinned, i)
			pinned = family.Estimate(t.filter, subjects, pinned, plan)
			if pinned.Stop == nlme.Unsolvable || pinned.Lost > c.Lost {
				return math.Inf(1)
			}
			return pinned.Cost - c.Cost
		})
		shift := out.fixed[i] - c.Fixed[i] // as the profile holds the volume
		out.intervals[2*i], out.intervals[2*i+1] = ends[0]+shift, ends[1]+shift
	}
	t.tabulate(out, &jobs.Free)
	return out
}

// orderOf returns the order at a dose as it is stored.
func (m *ude) orderOf(dosesFirst bool, envs [][]model.Trajectory) float64 {
	switch {
	case dosesFirst:
		return 1
	case m.doseOrder != "" || timeline.Coincide(envs):
		return -1
	}
	return 0
}
