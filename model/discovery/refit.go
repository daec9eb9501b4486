package discovery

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

// conclude shares the parameters that the environments agree on, and fits the winner in full.
func (c *comparison) conclude(best trial) *Refit {
	if best.fitted == nil {
		return nil
	}
	best = c.fit(c.write(best.structure, best.known), 1)
	if best.fitted == nil {
		return nil
	}
	pooled, saved := best, 0.0
	pooled.system = new(*best.system)
	pooled.system.Parameters = slices.Clone(best.law.Parameters)
	for k, p := range best.law.Parameters {
		if !p.Shared && best.agrees(k) {
			pooled.system.Parameters[k].Shared, saved = true, saved+float64(len(c.envs)-1)*c.numberCost()
		}
	}
	if pooled = c.fit(pooled, 1); pooled.fitted != nil && (len(c.envs) == 1 || pooled.cost < best.cost+saved) {
		best = pooled
	}
	refit := &Refit{Settings: model.Settings{Name: "ude", Equations: new(c.Known)}, Text: c.freeze(best).String()}
	refit.Settings.Equations.Text = best.system.String()
	refit.Data, refit.Weights = best.fitted.Trained()
	return refit
}

// agrees reports whether the environments' estimates of a parameter are of one value, by Cochran's test.
func (t trial) agrees(parameter int) bool {
	if len(t.fitted.Estimates) == 1 {
		return true
	}
	var values, weights, errors []float64
	for _, estimates := range t.fitted.Estimates {
		e := estimates[parameter]
		sd := math.Hypot(e.SD, exactNoise*e.Value)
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

// freeze returns t's equations with numbers for the shared parameters, and the others' means as their starts.
func (c *comparison) freeze(t trial) *language.System {
	shared := map[string]float64{}
	var own []language.Parameter
	for k, p := range t.law.Parameters {
		if p.Start = t.fitted.Means[k].Value; p.Shared {
			shared[p.Name] = p.Start
		} else {
			own = append(own, p)
		}
	}
	frozen := c.pin(t.system, shared)
	frozen.Parameters = own
	return frozen
}

// pin fixes some parameters. One that the user named keeps its name, on a line of its own.
func (s *Search) pin(system *language.System, values map[string]float64) *language.System {
	var named []language.Line
	inline := maps.Clone(values)
	for _, p := range s.law.Parameters {
		if value, ok := values[p.Name]; ok {
			named = append(named, language.Line{Name: p.Name, Expr: equation.Num(value)})
			delete(inline, p.Name)
		}
	}
	system = system.Substituted(inline)
	system.Definitions = append(system.Definitions, named...)
	system.Parameters = slices.DeleteFunc(system.Parameters, func(p language.Parameter) bool { _, ok := values[p.Name]; return ok })
	return system
}
