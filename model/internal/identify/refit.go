package identify

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/model"
	"condp/numerics/equation"
)

const (
	// sharingChance is the level of the test that a parameter differs between environments.
	sharingChance = 0.001
	// sharingError is the largest standard error, as a share of the value, at which a parameter that
	// is not seen to differ is taken to be the same. Vaguer estimates would hide any difference.
	sharingError = 0.1
)

// A Refit is one structure for all environments, fitted to the measurements: a trained ude model
// with no network.
type Refit struct {
	Settings model.Settings
	Data     model.Summary
	Weights  []float32
	// Text is the same equations with each shared parameter written as its number.
	Text string
}

// conclude fits a trial in full to some environments, and shares the parameters that they agree on, if they are at least so many.
// Where a step fails, the last fit stands.
func (c *comparison) conclude(best trial, envs []Environment, fewestSharing int) trial {
	whole := c.widened(envs)
	judge, effort := whole, 1.0
	if c.dense != nil { // whose trials have enough values to tell
		judge, effort = c, trialEffort
	} else if t := whole.fit(c.write(best.structure, best.known, best.ties), 1); t.fitted != nil {
		best = t
	}
	pooled, saved, saving := best, 0.0, judge.separatePrice()*float64(len(envs)-1)/float64(len(envs))
	if c.population { // whose evidence has the saving in it
		saving = 0
	}
	pooled.system = new(*best.system)
	pooled.system.Parameters = slices.Clone(best.law.Parameters)
	for k, p := range best.law.Parameters {
		if !p.Shared && len(envs) >= fewestSharing && best.agrees(k) {
			pooled.system.Parameters[k].Shared, saved = true, saved+saving
		}
	}
	if len(envs) >= fewestSharing {
		pooled = judge.fit(pooled, effort)
		if pooled.fitted != nil && (len(envs) == 1 || c.cost(pooled) < c.cost(best)+saved) {
			best = pooled
		}
	}
	if c.dense != nil {
		best = whole.follow(best)
	}
	if c.flipped(best) != nil {
		if t := whole.fit(c.rewritten(best), 1); t.fitted != nil && c.misfit(t) < c.misfit(best)+1 {
			best = t
		}
	}
	return best
}

// follow fits a trial of stretches to whole trajectories. If one solution loses them, process noise holds on to them.
func (c *comparison) follow(best trial) trial {
	const lost = 1.5 // times the noise
	for _, chaotic := range slices.Compact([]bool{c.chaotic, true}) {
		c.chaotic = chaotic
		t := c.fit(c.rewritten(best), 1)
		held := t.fitted != nil
		for i := 0; held && !chaotic && i < len(c.spreads); i++ {
			held = t.fitted.Noise[i] < lost*best.fitted.Noise[i]+roundingError*c.spreads[i]
		}
		if held {
			return t
		}
	}
	return best
}

func (c *comparison) refitOf(best trial) *Refit {
	refit := &Refit{Settings: model.Settings{Name: "ude", Equations: new(c.Known)}, Text: c.freeze(best, false).String()}
	refit.Settings.Equations.Text = best.system.String()
	refit.Data, refit.Weights = best.fitted.Trained()
	return refit
}

// widened returns a comparison like c, of more of its environments' values.
func (c *comparison) widened(envs []Environment) *comparison {
	whole := *c
	whole.envs = envs
	whole.measure()
	return &whole
}

// rewritten returns a trial with its constants' present signs and sizes, and the same ones shared.
func (c *comparison) rewritten(t trial) trial {
	next := c.write(t.structure, t.known, t.ties)
	for k, p := range next.system.Parameters {
		next.system.Parameters[k].Shared = t.law.Parameters[t.place(p.Name)].Shared
	}
	return next
}

// agrees reports whether the environments' estimates of a parameter are of one value, by Cochran's test.
func (t trial) agrees(parameter int) bool {
	if len(t.fitted.Estimates) == 1 {
		return true
	}
	var values, weights, errors []float64
	for _, estimates := range t.fitted.Estimates {
		e := estimates[parameter]
		sd := math.Hypot(e.SD, roundingError*e.Value)
		values, weights, errors = append(values, e.Value), append(weights, 1/(sd*sd)), append(errors, sd)
	}
	mean, squares := stat.Mean(values, weights), 0.0
	for i, v := range values {
		squares += weights[i] * (v - mean) * (v - mean)
	}
	slices.Sort(errors)
	return kernels.Finite(squares) && errors[len(errors)/2] < sharingError*math.Abs(mean) &&
		distuv.ChiSquared{K: float64(len(values) - 1)}.Survival(squares) > sharingChance
}

// flipped returns those of t's parameters that a fit has taken through zero.
func (c *comparison) flipped(t trial) (names []string) {
	next := c.rewritten(t)
	for part, constants := range t.constants {
		for i, k := range constants {
			if k.ratio != "" {
				if k.offset == "" && t.fitted.Means[t.place(k.ratio)].Value < 0 {
					names = append(names, k.ratio)
				}
			} else if k.sign != next.constants[part][i].sign {
				names = append(names, k.name)
			}
		}
	}
	return names
}

// freeze returns t's equations with numbers for the shared parameters, and the others' means as their starts. A rival's signs are those of its
// estimates, and with one environment it has only numbers. The refit's signs are those of its model, which the tables of constants go by.
func (c *comparison) freeze(t trial, rival bool) *language.System {
	shared, system, flipped := map[string]float64{}, t.system, []string(nil)
	if rival {
		system, flipped = c.rewritten(t).system, c.flipped(t)
	}
	var own []language.Parameter
	for k, p := range t.law.Parameters {
		p.Start = t.fitted.Means[k].Value
		if slices.Contains(flipped, p.Name) {
			p.Start = -p.Start
		}
		if p.Shared || rival && len(c.envs) == 1 {
			shared[p.Name] = p.Start
		} else {
			own = append(own, p)
		}
	}
	frozen := c.Pin(system, shared)
	frozen.Parameters = own
	return frozen
}

// Pin fixes some parameters. One that the user named keeps its name, on a line of its own.
func (p *Problem) Pin(system *language.System, values map[string]float64) *language.System {
	var named []language.Line
	inline := maps.Clone(values)
	for _, own := range p.Law.Parameters {
		if value, ok := values[own.Name]; ok {
			named = append(named, language.Line{Name: own.Name, Expr: equation.Num(value)})
			delete(inline, own.Name)
		}
	}
	system = system.Substituted(inline)
	system.Definitions = append(system.Definitions, named...)
	system.Parameters = slices.DeleteFunc(system.Parameters, func(p language.Parameter) bool { _, ok := values[p.Name]; return ok })
	return system
}
