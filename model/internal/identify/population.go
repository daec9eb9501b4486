package identify

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/formula"
	"condp/internal/language"
	"condp/internal/stats"
)

// The regressions give each environment its own constants, and a model of sparse data bends its rates. So in a population they
// overlook laws that the measurements would favour, and give others absurd starts. These steps make up for that.

// reconsider tries a population's best law with a shared term more in one part, then with plainer terms there, and then with commoner
// formulas. It leaves most of the budget to their offers.
func (c *comparison) reconsider(part int, offers []offer) {
	const added = 2
	if c.work > c.budget()/4 {
		return
	}
	best := c.best()
	c.improve(best.known, best.structure.with(part, c.lines[part].growShared(best.structure[part], added)))
	best = c.best()
	c.improve(best.known, best.structure.with(part, c.plainer(part, best.structure[part], offers)))
	best = c.best()
	c.improve(best.known, best.structure.with(part, c.lines[part].commoner(best.structure[part])))
}

// with returns a copy of s for each of some formulas of a part.
func (s Structure) with(part int, formulas []formula.Formula) (all []Structure) {
	for _, f := range formulas {
		changed := slices.Clone(s)
		changed[part] = f
		all = append(all, changed)
	}
	return all
}

// plainer returns a part's formula with one term replaced by a cheaper one of the same variables, in each way that some offers allow.
func (c *comparison) plainer(part int, f formula.Formula, offers []offer) (all []formula.Formula) {
	prior := c.priors[part]
	for i, old := range f {
		for _, o := range offers {
			for _, term := range o.formula {
				if prior.price(term) >= prior.price(old) || !slices.Equal(formula.Formula{term}.Columns(), formula.Formula{old}.Columns()) {
					continue
				}
				changed := slices.Clone(f)
				changed[i] = term
				if normal, ok := changed.Clone().Normalise(len(c.envs)); ok {
					all = append(all, normal)
				}
			}
		}
	}
	return all
}

// growShared returns a formula with each of the few plain terms that promise most if all the regressions share
// its coefficient, and with its state's decay, which is the commonest. That finds a term too weak for any one of them to show.
func (l *line) growShared(f formula.Formula, count int) (all []formula.Formula) {
	// With the term's score u and information h summed over the regressions, its coefficient is u/h and it gains u²/h.
	u, h, squares := make([]float64, len(l.terms)), make([]float64, len(l.terms)), 0.0
	for _, r := range l.regressions {
		scores, left, own := r.scores(f)
		for j, length := range r.lengths {
			if left[j] > independent {
				u[j] += length * scores[j]
				h[j] += length * length * left[j]
			}
		}
		squares += own
	}
	var order []int
	for j, t := range l.terms {
		if h[j] > 0 && len(formula.Formula{t}.Constants()) == 1 {
			order = append(order, j)
		}
	}
	cost := func(j int) float64 { return l.misfit(squares-u[j]*u[j]/h[j]) + l.formPrice(l.terms[j]) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cost(a), cost(b)) })
	decay := product(power(l.own, 1)).Key()
	for rank, j := range order {
		if rank >= count && (l.own < 0 || l.terms[j].Key() != decay) {
			continue
		}
		term := formula.Term{Coefficient: slices.Repeat([]float64{u[j] / h[j]}, len(l.regressions)), Factors: l.terms[j].Factors}
		if grown, ok := append(slices.Clone(f), term).Clone().Normalise(len(l.regressions)); ok {
			all = append(all, grown)
		}
	}
	return all
}

// commoner returns the proposals whose forms are cheaper than a formula's and fit about as well as the best, however many constants
// they have. Each fits better than all of its kind that are cheaper still. Those with no inner constant are a kind of their own, as the
// others can be bent through any environment.
func (l *line) commoner(f formula.Formula) (all []formula.Formula) {
	price := func(f formula.Formula) float64 { return lo.SumBy(f, l.price) }
	proposals := l.ranked(-1, len(l.found))
	if len(proposals) == 0 {
		return nil
	}
	bar := l.misfit(proposals[0].squares) + hopeless
	bars := map[bool]float64{false: bar, true: bar}
	slices.SortStableFunc(proposals, func(a, b *proposal) int { return cmp.Compare(price(a.formula), price(b.formula)) })
	for _, p := range proposals {
		misfit, plain := l.misfit(p.squares), len(p.formula.Constants()) == len(p.formula)
		if misfit < bars[plain] && price(p.formula) < price(f) {
			all, bars[plain] = append(all, p.formula), misfit
		}
	}
	return all
}

// tryFluxes tries the best few laws of a population with one line as a multiple of another, where their rates are about
// that already. Lines are searched one at a time, so each may have found another approximation of one flux.
func (c *comparison) tryFluxes() {
	const few = 3
	if !c.population || c.lines == nil {
		return
	}
	for _, t := range lo.Slice(c.ranked(), 0, few) {
		var structures []Structure
		for part := range t.structure {
			for source := range t.structure {
				if f, ok := c.multiple(t.structure, part, source); ok {
					structures = append(structures, t.structure.with(part, []formula.Formula{f})...)
				}
			}
		}
		c.improve(t.known, structures)
	}
}

// multiple returns the formula of a source, scaled to the rates of another part, if the two are nearly parallel in a typical environment.
func (c *comparison) multiple(s Structure, part, source int) (_ formula.Formula, ok bool) {
	const parallel = 0.9 // as a cosine
	foreign := func(t formula.Term) bool { return !c.Holes[part].has(t, c.Holes[source].key(t)) }
	if part == source || c.lines[part] == nil || len(s[part]) == 0 || len(s[source].Columns()) == 0 || slices.ContainsFunc(s[source], foreign) {
		return nil, false
	}
	var ratios, cosines []float64
	for env, r := range c.lines[part].regressions {
		e := formula.Evaluator{Data: r.Data, Table: env}
		own, other := make([]float64, len(r.Data[0])), make([]float64, len(r.Data[0]))
		if e.Sum(own, s[part]) && e.Sum(other, s[source]) {
			product := floats.Dot(own, other)
			ratios, cosines = append(ratios, product/floats.Dot(other, other)), append(cosines, product/floats.Norm(own, 2)/floats.Norm(other, 2))
		}
	}
	f := s[source].Clone()
	for _, term := range f {
		floats.Scale(stats.Median(ratios), term.Coefficient)
	}
	return f, math.Abs(stats.Median(cosines)) > parallel
}

// rescued fits a population's trial that could not be solved again, with each constant at its median.
// An environment that moves little can give a regression any constants.
func (c *comparison) rescued(t trial) trial {
	if !c.population || t.fitted != nil {
		return t
	}
	structure := t.structure.clone()
	for _, f := range structure {
		for _, values := range f.Constants() {
			copy(values, slices.Repeat([]float64{stats.Median(values)}, len(values)))
		}
	}
	next := c.fit(c.write(structure, t.known, t.ties), trialEffort)
	next.work += t.work
	return next
}

// recentred fits a promising trial of a population again from its estimates, if those are far from where it started. The priors
// of the evidence are as wide as the starts, and one environment's regression can make those absurd.
func (c *comparison) recentred(t trial) trial {
	const far = 1.5 // as a factor
	if !c.population || t.fitted == nil || c.trials != nil && c.cost(t) > c.cost(c.best())+hopeless/2 {
		return t
	}
	next := c.write(t.structure, t.known, t.ties)
	near := func(a, b language.Parameter) bool { return !(math.Abs(math.Log(a.Start/b.Start)) > math.Log(far)) }
	if slices.EqualFunc(t.system.Parameters, next.system.Parameters, near) {
		return t
	}
	next = c.fit(next, trialEffort)
	t.work += next.work
	if c.cost(next) < c.cost(t) {
		next.work = t.work
		return next
	}
	return t
}
