package ude

import (
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/nlme"
	"condp/model/internal/residual"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
)

const (
	// A fit takes at most so many iterations: at a level of process noise, in a try of the search, and
	// as the last. A network takes networkPatience times the first two.
	passingIterations, tryIterations, finalIterations, networkPatience = 15, 45, 180, 3
	// tolerance, in nats, is a step of about a tenth of a standard error.
	tolerance = 0.005
	// A fit keeps process noise only if that gains so many nats, and so many more for each
	// value. Without it, its parameters are those of plain least squares.
	noiseHandicap, noiseHandicapEach = 10, 0.1
	// lostPenalty is what an environment without a solution adds to a score.
	lostPenalty = 1e9
)

// A candidate is a fit with the choices that it was made under.
type candidate struct {
	nlme.Fit
	dosesFirst bool
	ratio      float64 // that ties the process noise; 0 if that is free or absent
	young      bool    // its environments have only just got parameters of their own
}

func (c candidate) clone() candidate {
	c.Fit = c.Clone()
	return c
}

func (c candidate) solved() bool { return c.Stop != nlme.Running && c.Stop != nlme.Unsolvable }

// A trial fits candidates to some environments, on the calling goroutine.
type trial struct {
	*ude
	filter   *sde.Filter
	envs     [][]model.Trajectory
	subjects map[bool][]*nlme.Subject // by whether doses come first
	values   int
	levels   []levels // of each channel
	bar      float64  // the score above which a fit is of no use
}

func (m *ude) newTrial(f *sde.Filter, envs [][]model.Trajectory) *trial {
	t := &trial{ude: m, filter: f, envs: envs, bar: math.Inf(1), subjects: map[bool][]*nlme.Subject{}, values: countValues(slices.Concat(envs...))}
	for c := range m.Channels {
		t.levels = append(t.levels, m.levelsOf(t.subjectsOf(false), c))
	}
	return t
}

// levels describe a channel's values and limits, in its unit. They leave out spikes, and the zeros before a trajectory's first other value.
type levels struct {
	least, most float64 // sizes, of those that are not zero
	positive    bool
	// rounding is the standard deviation of the error of writing them down, if successive ones are often the same.
	// No noise can be less, or a tail of zeros would outweigh all the other values.
	rounding float64
}

// wide reports whether the values' range is such that their logarithms tell another story.
func (l levels) wide() bool {
	const ratio = 30
	return l.most > ratio*l.least
}

func (m *ude) levelsOf(subjects []*nlme.Subject, c int) levels {
	const fewestTies, faint = 2, 0.1
	l, ties, zeros := levels{least: 1, positive: true}, 0, 0
	var values []float64
	for _, s := range subjects {
		for _, trace := range s.Traces {
			var last timeline.Event
			for _, e := range trace.Events {
				if e.Kind != timeline.Measurement || e.Index != c || e.Spike || e.Value == 0 && last.Kind != timeline.Measurement {
					continue
				}
				if last.Kind == timeline.Measurement && e.Value == last.Value && e.Time > last.Time {
					ties++
				}
				last, values = e, append(values, censor.Number(e.Value))
			}
		}
	}
	slices.Sort(values)
	step := math.Inf(1)
	for i, v := range values {
		if i > 0 && v > values[i-1] {
			step = min(step, v-values[i-1])
		}
		if m.logged[c] {
			v, ties = math.Exp(v), 0
		}
		l.positive = l.positive && v > 0
		if v == 0 {
			zeros++
		} else {
			l.least, l.most = min(l.least, math.Abs(v)), max(l.most, math.Abs(v))
		}
	}
	if ties >= fewestTies && step < faint*(values[len(values)-1]-values[0]) {
		l.rounding = step / math.Sqrt(12)
	}
	if zeros > fewestTies && l.least < faint*l.most && values[0] == 0 { // as all under some limit may be written as zero
		l.rounding = max(l.rounding, l.least/math.Sqrt(12))
	}
	return l
}

func (t *trial) subjectsOf(dosesFirst bool) []*nlme.Subject {
	if t.subjects[dosesFirst] == nil {
		for i, env := range t.envs {
			if s := t.newSubject(i, env, dosesFirst); len(s.Traces) > 0 {
				t.subjects[dosesFirst] = append(t.subjects[dosesFirst], s)
			}
		}
	}
	return t.subjects[dosesFirst]
}

// newCandidate starts at some coordinates, with spikes set aside. Its errors are additive, or where asked and possible, in the logarithm.
func (t *trial) newCandidate(x []float64, dosesFirst, logs bool) candidate {
	c := candidate{Fit: t.newFit(x, len(t.envs)), dosesFirst: dosesFirst}
	c.Noise.SkipSpikes = true
	for channel := range t.Channels {
		kind := "additive"
		if given := t.givenKind(channel); given == "log" || given != "additive" && t.levels[channel].positive && (logs || given == "proportional") {
			kind = "log"
		}
		t.setKind(&c.Noise, channel, kind, startNoise*startNoise, startNoise*startNoise)
	}
	return c
}

// givenKind returns the error model that the user chose for a channel, if any.
func (m *ude) givenKind(c int) string {
	switch {
	case m.logged[c]:
		return "log"
	case m.Noise == nil:
		return ""
	}
	return m.Noise[c]
}

// setKind gives a channel an error model, with whichever of two variances that has.
func (t *trial) setKind(n *sde.Noise, c int, kind string, additive, proportional float64) {
	const below = 1e-3 // the floor, as a share of the least value
	n.Forms[c] = residual.Form{Log: kind == "log", Logged: t.logged[c], SkipZeros: true, Floor: t.levels[c].rounding}
	switch kind {
	case "additive":
		proportional = 0
	case "proportional":
		additive, n.Forms[c].Floor = 0, max(below*t.levels[c].least, t.levels[c].rounding)
	case "log":
		additive, n.Forms[c].Floor = 0, below*t.levels[c].least
	}
	n.Variances[sde.Residual][c], n.Variances[sde.ProportionalResidual][c] = additive, proportional
}

// plan returns that of a fit of so many iterations at full effort. Short of the last, and where it could creep on for ever, it is content with less.
func (m *ude) plan(iterations int, values float64, stochastic bool) nlme.Plan {
	const youth, patience, idleGain = 2, 4, 3e-4 // for each value
	p := nlme.Plan{VariationAfter: youth, PriorsAfter: nlme.Never, Tolerance: tolerance, Progress: tolerance / 2, Patience: patience}
	if iterations < finalIterations {
		p.Tolerance, p.Progress = 10*p.Tolerance, 10*p.Progress
	}
	if len(m.networks) > 0 || stochastic {
		p.Progress = max(p.Progress, idleGain*values)
	}
	if stochastic && iterations == passingIterations && len(m.networks) == 0 {
		p.Tolerance = p.Progress
	}
	if len(m.networks) > 0 && iterations < finalIterations {
		iterations *= networkPatience
	}
	p.Iterations = max(int(float64(iterations)*m.effort), 2*patience)
	return p
}

// fit goes on from a candidate.
func (t *trial) fit(c candidate, iterations int) candidate {
	return t.challenge(c, iterations, math.Inf(1))
}

// challenge is fit, but soon gives up if it gains too slowly to get below a score.
func (t *trial) challenge(c candidate, iterations int, score float64) candidate {
	plan := t.plan(iterations, float64(t.values), c.Noise.Stochastic())
	score = min(score, t.bar)
	if len(t.networks) == 0 && score < lostPenalty/2 {
		plan.Rival = score - t.handicap(&c.Noise)
	}
	return t.estimate(c, plan)
}

func (t *trial) estimate(c candidate, plan nlme.Plan) candidate {
	switch {
	case c.Own == 0:
		plan.VariationAfter = nlme.Never
	case !c.young:
		plan.VariationAfter = 0
	}
	c.Fit, c.young = t.family(c.ratio, -1).Estimate(t.filter, t.subjectsOf(c.dosesFirst), c.Fit, plan), false
	return c
}

// at returns a candidate at a level of process noise. The variance of a gap and a measurement together stays the same.
func (m *ude) at(c candidate, ratio float64) candidate {
	c = c.clone()
	for _, row := range c.Noise.Variances[sde.Residual:] {
		kernels.Scale(row, (1+c.ratio)/(1+ratio), row)
	}
	c.ratio = ratio
	m.tie(&c.Noise, ratio)
	return c
}

// released returns a candidate in which each environment has its own parameters, if there are several.
func (t *trial) released(c candidate) candidate {
	if c.Own == 0 && len(t.envs) > 1 {
		c = c.clone()
		c.Own, c.young = t.own, true
		t.openSpreads(&c.Fit, len(t.envs))
	}
	return c
}

// anneal fits a candidate at each of some levels of process noise, and returns the best. If pooled, its environments are all alike at first.
func (t *trial) anneal(c candidate, levels []float64, pooled bool) (best candidate) {
	if t.objective == "prediction" {
		levels = ratios[:len(ratios)-1]
	}
	if pooled && len(t.envs) > 1 && t.own > 0 {
		c = t.fit(t.at(c, levels[0]), passingIterations)
	}
	for _, ratio := range levels {
		iterations := passingIterations
		if ratio == 0 {
			iterations = tryIterations
		}
		// A solution that strays even from a fit with little process noise is chaotic.
		if ratio == 0 && best.solved() && t.costly() && t.objective != "simulation" && !t.follows(t.at(c, 0)) {
			break
		}
		c = t.challenge(t.released(t.at(c, ratio)), iterations, t.score(best))
		if !c.solved() {
			break
		}
		// Where less process noise fits far worse, as with chaos, still less will not help.
		if t.score(c) > t.score(best)+t.handicap(&c.Noise) {
			break
		}
		best = t.better(best, c, 0)
	}
	return best
}

// follows reports whether the solutions of a candidate without process noise stay within twice its
// noise, or within a share of the channels' spreads.
func (t *trial) follows(c candidate) bool {
	const share = 0.3
	var all nlme.ChannelTotals
	t.filter.SetNoise(&c.Noise)
	for _, s := range t.subjectsOf(c.dosesFirst) {
		v := s.View(t.filter, c.Coordinates(s), c.Locals[s.Index].Starts, 0)
		if !v.Solved {
			return false
		}
		all = all.Plus(v.Totals)
	}
	return all.Squares <= square(2)*all.Values || all.Squares*all.Variance <= square(share*all.Values)
}

// white reports whether a fit has left nothing in its residuals for process noise to explain: they are
// too small to tell from the solver's error, or successive ones are not alike.
func white(fit *nlme.Fit) bool {
	const enough = 50                                           // values, to tell by
	significant := 2.5 + math.Log(float64(len(fit.Channels)))/2 // standard errors, which one channel of so many seldom passes
	return !slices.ContainsFunc(fit.Channels, func(c nlme.ChannelTotals) bool {
		exact := c.Variance < square(2*leastNoise)*c.Values
		return !exact && (c.Values < enough || c.Lagged > significant*c.Squares/math.Sqrt(c.Values))
	})
}

// score ranks candidates; less is better.
func (t *trial) score(c candidate) float64 {
	if !c.solved() || c.Noise.Stochastic() && t.objective == "simulation" {
		return math.Inf(1)
	}
	const wildPenalty = 8 // makes a wild value under process noise cost what an outlier does without
	score := c.Integrated() + lostPenalty*c.Lost
	if len(t.networks) > 0 {
		score = c.Evidence + lostPenalty*c.Lost
	}
	if c.Noise.Stochastic() {
		score += t.handicap(&c.Noise) + wildPenalty*c.All().Wild
	}
	return score
}

// hopeless returns the score that no error model makes up for, beside a candidate: a nat more in every value.
func (t *trial) hopeless(beside candidate) float64 { return t.score(beside) + float64(t.values) }

// handicap returns what a fit must make up for if it has process noise.
func (t *trial) handicap(n *sde.Noise) float64 {
	if !n.Stochastic() {
		return 0
	}
	return noiseHandicap + noiseHandicapEach*float64(t.values)
}

// better returns the first candidate, unless the second gains more than a margin.
func (t *trial) better(first, second candidate, margin float64) candidate {
	if t.score(second) < t.score(first)-margin {
		return second
	}
	return first
}
