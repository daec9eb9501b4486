package identify

import (
	"context"
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/dosing"
	"condp/internal/formula"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/weak"
	"condp/numerics/equation"
	"condp/numerics/symbolic"
)

const (
	// Rival laws are fitted to about trialValues values for each two channels. Dense ones are cheaper, and get denseTimes times, or denseTimesEach for each environment.
	trialValues, denseTimes, denseTimesEach = 600, 1000, 100
	// If the best solution of a dense recording misses by over this share of a spread, beyond the noise, something disturbs the states.
	disturbed = 0.1
)

// MostValues returns about how many values of so many channels a search can use.
func MostValues(channels int) int { return max(16_000, denseTimes*channels) }

// A Result is the outcome of a search.
type Result struct {
	Refit        *Refit        // nil if no law can be solved
	Alternatives []Alternative // the refit first
	Exhausted    bool          // the budget ran out while there were still laws to try
}

// Identify finds the law of some environments, on all cores. Fronts has, for each hole, the formulas that explain a
// model's values of it. With no model it is nil, as the environments' tables are.
func (p *Problem) Identify(ctx context.Context, envs []Environment, fronts [][]symbolic.Front) (Result, error) {
	seeds := make([][]formula.Formula, len(p.Holes))
	for part := range fronts {
		seeds[part] = shortlist(fronts[part])
	}
	c, shelves := p.simulate(ctx, envs, seeds)
	if c == nil || c.err == nil && (c.pattern.Excess > disturbed || c.lost()) {
		c = p.filter(ctx, envs, fronts, seeds, shelves)
	}
	if c.err != nil {
		return Result{}, c.err
	}
	return c.result(envs), c.err
}

// simulate compares laws by their solutions over stretches of dense recordings. It returns nil if the data are not such, or if part of the law is known.
func (p *Problem) simulate(ctx context.Context, envs []Environment, seeds [][]formula.Formula) (*comparison, []shelf) {
	if p.Known.Text != "" {
		return nil, nil
	}
	c := p.newComparison(ctx, p.trimAll(envs, max(denseTimes, denseTimesEach*len(envs))*len(p.Law.Channels)))
	c.dense = p.smooth(c.envs)
	if c.dense == nil {
		return nil, nil
	}
	for part := range p.Holes {
		var tables [][][]float64
		for _, curves := range c.dense.Environments {
			tables = append(tables, p.columnsAt(&p.Holes[part], curves))
		}
		c.nodes, c.priors[part] = append(c.nodes, tables), newPrior(&p.Holes[part], tables)
	}
	shelves := c.propose(seeds, c.weakLine)
	if c.err != nil {
		return c, nil
	}
	// With many lines a fit is costly, and the weak form, which sees many values for each, is trusted further.
	openings, rivals, within := int(math.Ceil(12*math.Sqrt(p.Effort))), int(math.Ceil(12*math.Sqrt(p.Effort))), float64(hopeless)
	wide := len(p.Holes) > fewVariables
	if wide {
		openings, rivals, within = 2, 0, hopeless/5
	}
	structures := c.assemble(shelves, openings, within)
	c.cut(structures[0])
	offers := make([][]offer, len(shelves))
	for part, s := range shelves {
		offers[part] = s.shortlist(rivals, 2*within)
		if c.population {
			offers[part] = append(offers[part], s.larger(rivals/2, c.sharingGain())...)
		}
	}
	c.run(structures, offers)
	return c, shelves
}

// filter compares laws with process noise where they need it. It takes any data, and formulas from a model's rates and from some shelves.
func (p *Problem) filter(ctx context.Context, envs []Environment, fronts [][]symbolic.Front, seeds [][]formula.Formula, shelves []shelf) *comparison {
	const offered = 3
	c := p.newComparison(ctx, p.trimAll(envs, trialValues*max(len(p.Law.Channels)/2, 1)))
	// A hidden state starts at zero, and would be left there without the first doses.
	if (c.sparse || c.population && slices.Equal(p.Law.States, p.Law.Channels)) && !p.givesStarts() {
		c.envs = fromFirstMeasurements(c.envs)
	}
	var openings []Structure
	offers := make([][]offer, len(p.Holes))
	take := func(shelves []shelf) {
		openings = append(openings, c.assemble(shelves, 1, hopeless)...)
		for part, s := range shelves {
			offers[part] = append(offers[part], s.shortlist(offered, hopeless)...)
		}
	}
	if shelves != nil {
		take(shelves)
	}
	if fronts != nil {
		shelves = c.propose(seeds, c.modelLine)
		if c.err != nil {
			return c
		}
		take(shelves)
		first, last := Structure{}, Structure{}
		for part, own := range fronts {
			first, last = append(first, Knee(own[0]).Formula), append(last, Knee(own[len(own)-1]).Formula)
			for _, f := range seeds[part] {
				offers[part] = append(offers[part], offer{formula: f})
			}
		}
		openings = append(openings, first, last)
	}
	c.run(append(openings, make(Structure, len(p.Holes))), offers) // the last is the known terms alone
	return c
}

// smooth returns the curves of some environments, in the channels' own units. It is nil unless they are dense, and show every state.
func (p *Problem) smooth(envs []Environment) *weak.Data {
	if p.Law.Dosed || !slices.Equal(p.Law.States, p.Law.Channels) {
		return nil
	}
	var all [][]model.Trajectory
	for _, env := range envs {
		trajectories := slices.Clone(env.Trajectories)
		for i, t := range trajectories {
			trajectories[i].Values = slices.Clone(t.Values)
			for j, v := range t.Values {
				if censor.Is(v) { // which a curve could only leave out
					return nil
				}
				if p.logged(j % len(p.Law.Channels)) {
					trajectories[i].Values[j] = math.Exp(v)
				}
			}
		}
		all = append(all, trajectories)
	}
	return weak.Smooth(all, len(p.Law.Channels))
}

func (p *Problem) logged(channel int) bool {
	return channel < len(p.Known.Logged) && p.Known.Logged[channel]
}

// Knee returns the formula that says most for its size. As with STLSQ, an error of 2% is always good
// enough, since a large formula could fit a model's own smooth error, and past that only a decisive gain counts.
func Knee(front symbolic.Front) symbolic.Candidate {
	const modestGain, modelError, decisiveGain = 1.05, 0.02, 1.6
	first := front.Ranked(modestGain, modelError)[0]
	return slices.DeleteFunc(slices.Clone(front), func(c symbolic.Candidate) bool { return c.Error > first.Error }).Ranked(decisiveGain, roundingError)[0]
}

// shortlist returns the formulas that explain the model best for their size, under a lenient and a
// strict view of how exact the model is.
func shortlist(fronts []symbolic.Front) (formulas []formula.Formula) {
	const lenientPicks, strictPicks = 4, 2
	for _, front := range fronts {
		lenient, strict := front.Ranked(1.08, 0.03), symbolic.Front(front.Pareto(1.2)).Ranked(1.03, roundingError)
		for _, c := range slices.Concat(lenient[:min(len(lenient), lenientPicks)], strict[:min(len(strict), strictPicks)]) {
			formulas = append(formulas, c.Formula)
		}
	}
	return formulas
}

// Trim returns about so many of an environment's values, from all of its span where the law may start anywhere.
func (p *Problem) Trim(env []model.Trajectory, values int) []model.Trajectory {
	if p.Law.Dosed || !slices.Equal(p.Law.States, p.Law.Channels) || p.givesStarts() {
		return sampling.Trim(env, values)
	}
	return sampling.Spread(env, values)
}

func (p *Problem) givesStarts() bool {
	return slices.ContainsFunc(p.Law.Initials, func(e *equation.Expr) bool { return e != nil })
}

// trimAll returns the environments with about so many values among them.
func (p *Problem) trimAll(envs []Environment, values int) (trimmed []Environment) {
	for _, env := range envs {
		env.Trajectories = p.Trim(env.Trajectories, values/len(envs))
		trimmed = append(trimmed, env)
	}
	return trimmed
}

// fromFirstMeasurements drops the doses before each trajectory's first measurement. An unknown
// start can stand in for those, and the evidence would favour any law that forgets it by then.
func fromFirstMeasurements(envs []Environment) []Environment {
	envs = slices.Clone(envs)
	for i, env := range envs {
		envs[i].Trajectories = nil
		for _, t := range env.Trajectories {
			t.DoseTimes, t.Doses, t.Regimens = dosing.ScheduleOf(t.DoseTimes, t.Doses, t.Regimens).From(t.Times[0]).Parts()
			envs[i].Trajectories = append(envs[i].Trajectories, t)
		}
	}
	return envs
}
