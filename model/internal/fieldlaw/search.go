// Package fieldlaw finds and fits the partial differential equation of a field, and forecasts with it.
//
// A weak form proposes terms. A filter through the solver gives their likelihood, which then chooses the terms, the
// edges and the kind of derivative. The law fits if, left to itself, it misses by no more than the noise explains.
// docs/discovery.md describes the method.
package fieldlaw

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/pde"
	"condp/internal/spectral"
	"condp/model"
	"condp/model/internal/stored"
)

const (
	// While laws are compared, the noise is taken to be this share of the motion at least. Precise data would
	// otherwise be given terms for the errors of whatever solver made them.
	searchCoarseness = 0.01
	// A search revises its law so often at most, and not once it has done the work of so many passes.
	mostRevisions, mostPasses = 10, 250
	// However large the grid, a pass takes so many steps in each environment. It may take stiffest times its due.
	fewestSteps, stiffest = 6, 8
	// The iterations of a fit that only has to be compared, and of the last.
	roughly, fully = 5, 25
	defaultDegree  = 3
	// The last fit cannot mend a law that misses by so many times what is allowed.
	hopeless = 25
)

// Options steer a search. The zero value is that of a fit.
type Options struct {
	Degree      int // of the monomials
	Add, Forbid []Wish
	Effort      float64 // multiplies the budgets; 0 means 1
	// Smooth has each environment's trajectories as some model forecasts them, at close times. They may suggest a law where the measurements are too far apart.
	Smooth [][]model.Trajectory
	// Share gives a parameter one value for all the environments if they agree on it.
	Share bool

	replaceable bool // a law that is far from fitting is not wanted
	lawless     bool // only the edges are wanted, as the settings size the fallback
}

// A search is the work on one sample of environments.
type search struct {
	Options
	sample [][]model.Trajectory
	guess  spectral.Boundary // of the edges, at first sight; empty if they are given
	// undecided has the other edges that do as well as the chosen ones.
	undecided []spectral.Boundary
	screen    *screen // nil if the law is written
	rivals    []rival // the chosen law first
	exhausted bool    // no revision has left the law as it is
}

// newSearch returns one, and a trial that has no law yet. The environments must each have a trajectory that moves.
func newSearch(f field, guess spectral.Boundary, envs [][]model.Trajectory, o Options) (*search, trial) {
	o.Effort = cmp.Or(o.Effort, 1)
	s, all := &search{Options: o, sample: envs}, slices.Concat(envs...)
	t := trial{filter: filter{field: f, scales: f.scales(all), coarseness: searchCoarseness}, comparing: true, work: new(atomic.Int64)}
	if f.Boundary == "" {
		s.guess, t.Boundary = guess, guess
	}
	span := lo.SumBy(all, func(t model.Trajectory) float64 { return t.Times[len(t.Times)-1] - t.Times[0] })
	const wary = 1e-3 // a share of each mode's power in a gap, at which a rough law does not lose the data
	t.process = wary * float64(countGaps(all)) / span
	return s, t
}

// resolved returns t in a space that has the waves of the sample.
func (s *search) resolved(t trial) trial {
	return t.inSpace(t.Grid, t.resolve(t.scales, slices.Concat(s.sample...)), t.space != nil && t.space.Stencil)
}

// run returns the best law that it finds, or the written one, fitted in full.
func (s *search) run(t trial, written *law) (trial, exam) {
	t = s.resolved(t).within(s.sample, 4*finalWork) // A weak form takes no steps.
	each := float64(t.stepWork() * len(s.sample))
	due := max(searchWork, fewestSteps*each) * s.Effort
	t.mostWork = mostPasses * due
	if written != nil {
		t = s.opened(guessed(t, written)...)
	} else {
		t.mostSteps = stiffest * due / (fewestGaps * each)
		t = s.opened(s.proposals(t)...)
	}
	// Without a law, a rough field passes for noise. Each time that the residuals show less, the search goes on.
	const mostTimes, clearly = 4, 0.7
	var e exam
	for range mostTimes {
		t = t.within(s.sample, searchWork*s.Effort).polished(roughly)
		if math.IsInf(t.cost, 1) {
			return t, exam{failed: true}
		}
		t = s.revised(s.settled(t))
		before, quieter := t.scales, false
		e = t.examine()
		t.scales = t.quietened(before, e)
		for c, scale := range t.scales {
			quieter = quieter || scale.Noise < clearly*before[c].Noise && before[c].Noise > searchCoarseness*scale.Motion/2
		}
		t = s.resolved(t)
		if !quieter || t.spent() {
			break
		}
	}
	if s.replaceable && e.misfits(t.scales, hopeless) != nil {
		return trial{}, e
	}
	t.comparing, t.mostSteps, t.mostWork = false, 0, 0
	if slices.ContainsFunc(t.scales, func(c stored.FieldChannel) bool { return c.Noise < searchCoarseness*c.Motion }) {
		t.steps *= 3 // about, once less noise is assumed
	}
	if s.screen != nil {
		t = s.signed(t)
	}
	t = likeliestScheme(t.within(s.sample, finalWork*s.Effort).polished(fully))
	if t.normals == nil {
		return t, exam{failed: true}
	}
	t.echoes = 8
	_, t.normals = t.evaluate(t.values, math.Inf(1))
	if s.Share && s.screen != nil {
		t = t.shared()
	}
	return t, t.examine()
}

// guessed returns t with a written law, once at the weak form's values of its parameters and once at their own starts.
func guessed(t trial, l *law) []opening {
	var starts [][]float64
	for _, size := range []float64{1, t.scales[0].Motion, 0.01} {
		var start []float64
		for _, p := range l.parameters {
			if inset := min(size, (p.Upper-p.Lower)/2); math.IsNaN(p.Start) {
				p.Start = min(max(size, p.Lower+inset), p.Upper-inset)
			}
			start = append(start, p.Start)
		}
		if !slices.ContainsFunc(starts, func(other []float64) bool { return slices.Equal(other, start) }) {
			starts = append(starts, start)
		}
	}
	t.law, t.values = l, make([][]float64, len(t.envs))
	for env := range slices.Backward(t.envs) { // so that the first has the last word on what is shared
		t.values[env], t.sizes = t.newWeakForm(t.envs[env], wide).guess(l, starts...)
	}
	for _, values := range t.values {
		for j, p := range l.parameters {
			if p.Shared {
				values[j] = t.values[0][j]
			}
		}
	}
	own := t
	own.values = slices.Repeat(starts[:1], len(t.envs))
	return []opening{{trial: t}, {trial: own}}
}

// An opening is a law from which a search may start.
type opening struct {
	trial
	chosen []int
}

// proposals returns the weak form's picks, and no terms at all, which can always be solved.
func (s *search) proposals(t trial) (all []opening) {
	library := t.wished(t.library(cmp.Or(s.Degree, defaultDegree)), s.Add, s.Forbid)
	s.screen = t.newScreen(library, t.envs, wide)
	screens := []*screen{s.screen, t.newScreen(library, t.envs, narrow)}
	if s.Smooth != nil {
		screens = append(screens, t.newScreen(library, t.on(s.Smooth).envs, narrow))
	}
	for _, screen := range screens {
		var picks []opening
		for _, taste := range []taste{usual, strict, lenient} {
			chosen, values := screen.pick(taste)
			if !slices.ContainsFunc(picks, func(o opening) bool { return slices.Equal(o.chosen, chosen) }) {
				picks = append(picks, opening{s.screen.with(t, chosen, values), chosen})
			}
			s.screen.proposed = lo.Union(s.screen.proposed, chosen)
		}
		all = append(all, picks...)
	}
	s.exhausted = true
	return append(all, opening{s.screen.with(t, nil, make([][]float64, len(t.envs))), nil})
}

// opened returns the opening that does best on a few gaps, and so learns how many steps a gap takes.
func (s *search) opened(openings ...opening) trial {
	const share = 8
	few := openings[0].within(s.sample, searchWork/share)
	best, least := openings[0], math.Inf(1)
	price := math.Log(few.count()) * float64(len(few.envs)) // of a term; the revisions will ask more
	for _, o := range openings {
		o.envs, o.steps = few.envs, best.steps
		o.trial, _ = o.costed()
		if cost := o.cost + price*float64(len(o.chosen)); cost < least {
			best, least = o, cost
		}
	}
	s.rivals = []rival{{chosen: best.chosen}}
	return best.trial
}

// settled chooses the edges and the derivatives in turn, as a wrong choice of one can mislead the other.
func (s *search) settled(t trial) trial {
	const mostTurns = 3
	for range mostTurns {
		before := t.space
		t = likeliestScheme(s.likeliestEdges(t))
		if t.space == before {
			break
		}
	}
	return t
}

// margin returns a lead in cost that is clear: so many nats against chance, and some for each mode and gap against the filter's own errors.
func (t trial) margin(nats, perMode float64) float64 {
	return nats*t.dispersion() + perMode*float64(t.space.Size()*countGaps(slices.Concat(t.trajectories()...)))
}

// likeliestEdges tries t's law with other edges. Those that the data allowed at first sight stay unless others do clearly better.
func (s *search) likeliestEdges(t trial) trial {
	if s.guess == "" {
		return t
	}
	envs, margin := t.trajectories(), t.margin(10, 0.01) // The filter is not equally good in every basis.
	var tried []trial
	for _, edges := range lo.Uniq([]spectral.Boundary{s.guess, spectral.Walls, spectral.Fixed}) {
		other := t
		if g := t.Grid; edges != t.Boundary {
			g.Boundary = edges
			other = t.inSpace(g, t.space.Waves, t.space.Stencil).on(envs).tuned()
		}
		tried = append(tried, other)
	}
	least := slices.MinFunc(tried, func(a, b trial) int { return cmp.Compare(a.cost, b.cost) }).cost
	tried = slices.DeleteFunc(tried, func(other trial) bool { return other.cost > least+margin })
	s.undecided = lo.Map(tried[1:], func(other trial, _ int) spectral.Boundary { return other.Boundary })
	if tried[0].Boundary == t.Boundary {
		return t
	}
	return s.resolved(tried[0]).on(envs).polished(roughly)
}

// likeliestScheme gives t the derivatives of a three-point stencil if those are clearly likelier than a continuum's, and else the latter.
func likeliestScheme(t trial) trial {
	const iterations = 3
	if t.normals == nil || t.spent() {
		return t
	}
	other := t.inSpace(t.Grid, t.space.Waves, !t.space.Stencil).fitted(iterations)
	lead, clearly := t.cost-other.cost, t.margin(3, 2e-4)
	if other.space.Stencil && lead > clearly || !other.space.Stencil && lead > -clearly {
		return other.polished(fully)
	}
	return t
}

// revised changes t's terms for as long as that pays, and tries the edges again if it did.
func (s *search) revised(t trial) trial {
	for revision := 0; s.screen != nil; revision++ {
		if revision == mostRevisions || t.spent() {
			break
		}
		if old := s.screen; old.edges != t.Boundary {
			s.screen = t.newScreen(old.library, t.envs, wide)
			s.screen.proposed = old.proposed
		}
		before := s.rivals[0].chosen
		t, s.rivals = s.screen.revise(t, before)
		s.exhausted = !slices.Equal(s.rivals[0].chosen, before)
		if s.exhausted {
			t = t.polished(roughly)
			continue
		}
		if revision == 0 {
			break
		}
		next := s.settled(t)
		if next.space == t.space {
			break
		}
		t = next
	}
	return t
}

// signed returns t with each coefficient's sign in its equations, so that its parameters are positive on average.
func (s *search) signed(t trial) trial {
	t.law, t.values = s.screen.signed(t.field, rival{chosen: s.rivals[0].chosen, values: t.values})
	return t
}

func (s *screen) signed(f field, r rival) (l *law, values [][]float64) {
	negative := lo.Map(means(r.values), func(mean float64, _ int) bool { return mean < 0 })
	for _, own := range r.values {
		values = append(values, lo.Map(own, func(v float64, j int) float64 { return lo.Ternary(negative[j], -v, v) }))
	}
	return f.write(picked(s.library, r.chosen), negative), values
}

// means returns each parameter's over the environments.
func means(values [][]float64) []float64 {
	all := make([]float64, len(values[0]))
	for _, own := range values {
		floats.AddScaled(all, 1/float64(len(values)), own)
	}
	return all
}

// newField returns that of a model's settings and data.
func newField(s model.Settings, shape model.Shape) field {
	return field{pde.Grid{Points: shape.Grid, Spacing: s.Field.Spacing, Boundary: spectral.Boundary(s.Field.Boundary)}, s.Field.Channels}
}
