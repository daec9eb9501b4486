package identify

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/formula"
	"condp/internal/pool"
	"condp/model"
	"condp/model/internal/weak"
)

const (
	// trialEffort shortens the fits of a comparison, most of which are of wrong laws.
	trialEffort = 0.3
	// sweeps is how often each part is revisited, as a wrong formula for one misleads the others.
	sweeps = 2
	// trialWork, in the units of [ude.Options.Budget], ends the trying of other formulas, for up to fewVariables lines.
	// Pruning and tying go on for half as long again, as they need few fits and gain most.
	trialWork = 4e9
	// A law within so many nats of the best is worth improving.
	contending = 6
)

// A comparison tries structures on a sample.
type comparison struct {
	*Problem
	envs    []Environment
	data    model.Summary
	priors  []*prior  // of each hole
	lines   []*line   // of each hole, the last that was searched; nil but for a population of a small system
	spreads []float64 // of each channel
	values  float64
	// In a population, a constant has a mean and a spread, and laws are judged by their evidence. Sparse
	// environments are always one, as they have too few values to fit a small structure each by itself.
	population, sparse bool
	freedom            float64 // the values, less what the starts take

	// Unless dense is nil, laws have no process noise, and the trajectories are stretches.
	dense   *weak.Data
	nodes   [][][][]float64 // each hole's columns in each environment
	chaotic bool

	trials     []trial // that could be solved
	untied     []trial // those of them whose ties are still to be tried
	tried      map[string]bool
	closest    trial   // the one with the least misfit
	pattern    Pattern // of its residuals
	work       float64 // spent so far
	exhausted  bool
	unprofiled bool // no one will read the intervals

	each func(n int, do func(i int)) // does nothing once there is an error
	err  error
}

func (p *Problem) newComparison(ctx context.Context, envs []Environment) *comparison {
	c := &comparison{Problem: p, envs: envs, tried: map[string]bool{}, pattern: Pattern{Found: true, Excess: math.Inf(1), dependence: 1}}
	c.each = func(n int, do func(int)) {
		if c.err == nil {
			c.err = pool.Each(ctx, n, func(i int) error { do(i); return nil })
		}
	}
	for part := range p.Holes {
		var tables [][][]float64
		for _, env := range envs {
			if env.Tables != nil {
				tables = append(tables, env.Tables[part].Columns)
			}
		}
		c.priors = append(c.priors, newPrior(&p.Holes[part], tables))
	}
	c.measure()
	return c
}

// measure sums up the environments.
func (c *comparison) measure() {
	c.data, c.spreads = model.Summary{}, nil
	for _, env := range c.envs {
		c.data.Merge(model.Summarise(model.Shape{Channels: len(c.Law.Channels)}, env.Trajectories))
	}
	for _, moments := range c.data.Channels {
		c.spreads = append(c.spreads, moments.SD())
	}
	c.values = float64(c.data.Values())
	c.countFreedom()
}

func (c *comparison) budget() float64 {
	if len(c.Holes) > fewVariables {
		return trialWork * max(c.Effort, 1) * float64(len(c.Holes)) / 2
	}
	work := trialWork * c.Effort
	if c.dense == nil { // whose fits must each find their way through process noise
		work *= 3
	}
	if c.population { // whose promising laws are fitted twice
		work *= 2
	}
	return work
}

// affords reports whether the work is still within a share of the budget.
func (c *comparison) affords(share float64) bool {
	c.exhausted = c.exhausted || c.work > share*c.budget()
	return c.work <= share*c.budget()
}

// lost reports that no solution follows the states of a large system, whose every further fit would be dear.
func (c *comparison) lost() bool {
	return c.dense != nil && len(c.Holes) > fewVariables && c.trials != nil && c.pattern.Found && c.pattern.Excess > disturbed/4
}

// run starts from some structures, and then tries the formulas on offer for one part at a time.
func (c *comparison) run(openings []Structure, offers [][]offer) {
	var known []map[string]float64
	for _, env := range c.envs {
		known = append(known, env.Parameters)
	}
	c.improve(known, openings)
	if c.trials == nil { // the known terms alone can nearly always be solved
		c.work = 0
		c.improve(known, []Structure{make(Structure, len(c.Holes))})
	}
	for sweep := 0; sweep < sweeps && c.trials != nil; sweep++ {
		for part, own := range offers {
			best := c.best()
			var rivals []Structure
			for _, o := range own {
				rival := slices.Clone(best.structure)
				rival[part] = o.formula
				if c.mayWin(rival, o.behind, best) {
					rivals = append(rivals, rival)
				}
			}
			c.improve(best.known, rivals)
			if c.population && c.lines != nil && c.lines[part] != nil {
				c.reconsider(part, own)
			}
		}
	}
	c.tryFluxes()
	c.tieContenders()
	c.tryPaces()
}

// An offer is a formula for a hole, and how many nats it was behind the best in its regression.
type offer struct {
	formula formula.Formula
	behind  float64
}

// mayWin reports whether a rival is worth a fit. An exact law is beaten only by a cheaper one, and one that leaves only noise hardly by
// a dearer one that was far behind.
func (c *comparison) mayWin(rival Structure, behind float64, best trial) bool {
	const far = 10
	dearer := c.price(rival) - c.price(best.structure)
	if c.exact(c.closest) {
		return c.price(rival) < c.cost(best)-c.misfit(c.closest)/c.pattern.dependence+contending
	}
	return c.pattern.Found || dearer < 0 || behind < far
}

// ranked returns the trials from the best on.
func (c *comparison) ranked() []trial { return c.sorted(c.trials) }

// best returns the first of those.
func (c *comparison) best() trial { return slices.MinFunc(c.trials, c.byCost) }

func (c *comparison) sorted(trials []trial) []trial {
	return slices.SortedStableFunc(slices.Values(trials), c.byCost)
}

func (c *comparison) byCost(a, b trial) int { return cmp.Compare(c.cost(a), c.cost(b)) }

// improve fits the rivals that have not been tried, and prunes the best two, or the best of a large system.
func (c *comparison) improve(known []map[string]float64, rivals []Structure) {
	pruned := 2
	if len(c.Holes) > fewVariables {
		pruned = 1
	}
	trials := c.try(known, rivals, 1)
	for _, t := range trials[:min(len(trials), pruned)] {
		// A population's fits are dear, and no cut makes up for a misfit that is over the best law's whole cost.
		if !c.population || c.misfit(t)/c.pattern.dependence < c.cost(c.best())+hopeless {
			c.prune(t)
		}
	}
}

// try fits the structures that are new, within a share of the budget. It returns those that can be solved, from best to worst.
func (c *comparison) try(known []map[string]float64, structures []Structure, share float64) (all []trial) {
	const atOnce = 2
	structures = slices.DeleteFunc(slices.Clone(structures), func(s Structure) bool { return c.tried[s.key()] })
	for some := range slices.Chunk(structures, atOnce) {
		if c.lost() || !c.affords(share) {
			break
		}
		var trials []trial
		for _, s := range some {
			if !c.tried[s.key()] {
				c.tried[s.key()], trials = true, append(trials, c.write(s, known, nil))
			}
		}
		c.each(len(trials), func(i int) { trials[i] = c.recentred(c.rescued(c.fit(trials[i], trialEffort))) })
		all = append(all, c.enter(trials)...)
	}
	all = c.sorted(all)
	c.untied = append(c.untied, all...)
	if !c.population { // in which so many laws are close that only the finalists are worth it
		c.tieContenders()
	}
	return all
}

// tieContenders tries the ties of each untied trial that they could bring near the best.
func (c *comparison) tieContenders() {
	for _, t := range c.sorted(c.untied) {
		saving := 0.0
		for _, group := range c.possibleTies(t) {
			saving += float64(len(group)) * (c.separatePrice() - tiePrice)
		}
		tied, gain := c.possibleSharing(t)
		if saving > 0 && c.mayGain(t, saving+gain) {
			t = slices.MinFunc(append(c.enter(c.tie(t)), t), c.byCost)
			tied, gain = c.possibleSharing(t)
		}
		if gain > 0 && c.mayGain(t, gain) {
			c.tryTies(t, tied)
		}
	}
	c.untied = nil
}

// mayGain reports whether a saving of so many nats would bring a trial near the best, and can still be tried.
func (c *comparison) mayGain(t trial, saving float64) bool {
	return !c.lost() && c.cost(t)-saving < c.cost(c.best())+contending && c.affords(1.5)
}

// enter takes note of some fits, and returns those that were solved.
func (c *comparison) enter(trials []trial) (solved []trial) {
	closest := c.closest.fitted
	for _, t := range trials {
		c.work += t.work
		if t.fitted == nil {
			continue
		}
		c.trials, solved = append(c.trials, t), append(solved, t)
		c.leavePopulationIfExact(t)
		if c.closest.fitted == nil || c.misfit(t) < c.misfit(c.closest)-1 {
			c.closest = t
		}
	}
	if c.dense != nil && c.closest.fitted != closest {
		c.pattern = PatternOf(c.closest.fitted.Residuals, c.spreads)
	}
	return solved
}

// prune takes out what the measurements do not support, one constant at a time.
func (c *comparison) prune(t trial) {
	// Wald's approximation only spares the fits that have no chance.
	const noChance, atOnce = 3, 2
	type cut struct {
		structure Structure
		part      int
		harm      float64 // over the saving
	}
	var cuts []cut
	whole := c.price(t.structure)
	for part, f := range t.structure {
		for _, simpler := range f.Simplifications() {
			k, structure := t.constants[part][simpler.Constant], slices.Clone(t.structure)
			structure[part] = simpler.Formula
			harm := c.waldMisfit(t, k.name, k.sign*simpler.Value) / c.pattern.dependence / max(whole-c.price(structure), 1)
			if harm < noChance || c.dense == nil && c.exact(t) {
				cuts = append(cuts, cut{structure, part, harm})
			}
		}
	}
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(a.harm, b.harm) })
	// In a large system each fit is dear, so each line's surest cut is first made together with the others'.
	together, parts := slices.Clone(t.structure), map[int]bool{}
	for _, cut := range cuts {
		if cut.harm < 1 && !parts[cut.part] && len(c.Holes) > fewVariables {
			together[cut.part], parts[cut.part] = cut.structure[cut.part], true
		}
	}
	if trials := c.try(t.known, []Structure{together}, 1.5); len(trials) > 0 && c.cost(trials[0]) < c.cost(t) {
		c.prune(trials[0])
		return
	}
	for some := range slices.Chunk(cuts, atOnce) {
		var structures []Structure
		for _, cut := range some {
			structures = append(structures, cut.structure)
		}
		trials := c.try(t.known, structures, 1.5)
		if len(trials) > 0 && c.cost(trials[0]) < c.cost(t) {
			c.prune(trials[0])
			return
		} else if some[0].harm >= noChance {
			return
		}
	}
}

// freeConstants counts those that are not equal to another.
func (s Structure) freeConstants(tied ties) (count int) {
	for _, f := range s {
		count += len(f.Constants())
	}
	return count - lo.CountBy(lo.Values(tied), func(t tie) bool { return t.kind == equal })
}

func (s Structure) key() (key string) {
	for _, f := range s {
		key += f.Key() + "\n"
	}
	return key
}
