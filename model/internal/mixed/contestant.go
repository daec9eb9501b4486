package mixed

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
)

const (
	// A fit takes at most so many iterations: before the priors are learned, and in all. A fold takes fewer,
	// from a fresh start if there are no more than fewEnvironments.
	firstIterations, fitIterations  = 12, 70
	freshIterations, foldIterations = 40, 8
	fewEnvironments                 = 32
	// fullWork is the work of an iteration, in multiplications, beyond which a fit takes fewer.
	fullWork, leastEffort = 4e7, 0.2
)

// try fits contestant number i, and gives it the trials. The incumbent has seen their targets.
func (j judge) try(i int, folds []fold, weights []float32) (e entry) {
	var predictorFor func(fold) model.Predictor
	switch {
	case i < len(j.forms):
		e.member, predictorFor = j.train(j.forms[i].ordered(j.order))
	case !math.IsNaN(float64(weights[0])):
		predictorFor = func(fold) model.Predictor { return j.incumbent.Predictor(weights) }
	}
	for _, f := range folds {
		var p model.Predictor
		if predictorFor != nil {
			p = predictorFor(f)
		}
		e.guesses = append(e.guesses, j.attempt(p, f.trials)...)
	}
	return e
}

// ordered returns f with an order at a dose.
func (f *form) ordered(doseOrder string) *form {
	twin := *f
	twin.doseOrder = doseOrder
	return &twin
}

// findDoseOrder returns the given order at a dose, or else the one that the simplest form finds far likelier.
func (j judge) findDoseOrder() string {
	const clearly = 2 // nats
	switch {
	case j.doseOrder != "":
		return j.doseOrder
	case !timeline.Coincide(j.envs):
		return ""
	}
	evidence := func(order string) float64 {
		f := j.forms[0].ordered(order)
		subjects := j.subjects(f, j.envs)
		return j.estimate(f, subjects, f.start(subjects, len(j.envs)), firstIterations, freshIterations).Evidence
	}
	if evidence("after") < evidence("before")-clearly {
		return "after"
	}
	return "before"
}

// subjects returns the environments that have a measurement.
func (j judge) subjects(f *form, envs [][]model.Trajectory) (all []*nlme.Subject) {
	for k, env := range envs {
		if s := f.newSubject(env, j.envs[k][0].Covariates); len(s.Traces) > 0 {
			s.Index, all = k, append(all, s)
		}
	}
	return all
}

// estimate goes on from a fit. For the first iterations, if there are any, the priors stay. A simulator then loses its process noise.
func (j judge) estimate(f *form, subjects []*nlme.Subject, from nlme.Fit, first, iterations int) nlme.Fit {
	const youth, tolerance, progress, patience = 2, 0.01, 0.3, 10
	plan := nlme.Plan{
		Iterations: iterations, VariationAfter: min(youth, first), PriorsAfter: first,
		Tolerance: tolerance, Progress: progress, Patience: patience, ByEvidence: true,
	}
	family, filter := f.estimation(subjects), f.newFilter()
	fit := family.Estimate(filter, subjects, from, plan)
	if j.simulates && first > 0 && fit.Stop != nlme.Unsolvable {
		clear(fit.Noise.Variances[sde.Process])
		clear(fit.Noise.Variances[sde.ProportionalProcess])
		fit = family.Estimate(filter, subjects, fit, plan)
	}
	return fit
}

// train fits a form to the whole sample, and returns a function that fits it to a fold. Any of the three may be nil.
func (j judge) train(f *form) (*member, func(fold) model.Predictor) {
	subjects := j.subjects(f, j.envs)
	work := f.work(subjects)
	effort := max(j.effort*min(fullWork/work, 1), leastEffort)
	iterations := func(full int) int { return int(math.Ceil(float64(full) * effort)) }
	whole := j.estimate(f, subjects, f.start(subjects, len(j.envs)), iterations(firstIterations), iterations(fitIterations))
	fitted := f.finish(whole, subjects, j.codeSize)
	if fitted == nil {
		return nil, nil
	}
	return fitted, func(fo fold) model.Predictor {
		seen := j.subjects(f, fo.training)
		// Going on from the whole fit is quick, but remembers what was held out. That flatters
		// a flexible form, and the more so the fewer the environments.
		var part nlme.Fit
		if len(subjects) <= fewEnvironments && work <= fullWork/4 {
			part = j.estimate(f, seen, f.start(seen, len(j.envs)), iterations(firstIterations), iterations(freshIterations))
		} else {
			part = j.estimate(f, seen, whole, 0, iterations(foldIterations))
		}
		m := f.finish(part, seen, j.codeSize)
		if m == nil {
			return nil
		}
		return j.newEnsemble([]*member{m}, []float64{1}, slices.Repeat([]float64{1}, len(j.channels)))
	}
}

// work estimates that of an iteration.
func (f *form) work(subjects []*nlme.Subject) (sum float64) {
	n, p := float64(f.states), float64(f.weights)
	for _, s := range subjects {
		sum += 5 * p * p * p
		for _, t := range s.Traces {
			events := float64(len(t.Events))
			sum += events*p*p + max(events/float64(len(f.channels)), t.Events[len(t.Events)-1].Time/f.gap)*(2000+150*n*n*n+10*n*n*p)
		}
	}
	return sum + math.Pow(p*float64(1+len(f.data.Covariates)), 3)
}

// estimation returns how the form is fitted to some subjects.
func (f *form) estimation(subjects []*nlme.Subject) *nlme.Family {
	const mostChange = 3
	return &nlme.Family{LongestStep: 1, MostChange: mostChange, Directions: f.directions, Constrain: func(fit *nlme.Fit, _ dense.Matrix) {
		const leastResidual, mostNoise, widestSpread = 1e-10, 10, 9
		const floorShare = 0.003 // of the proportional variance, so that no value near zero counts as exact
		v := fit.Noise.Variances
		for c := range f.channels {
			v[sde.Residual][c] = max(v[sde.Residual][c], leastResidual, floorShare*v[sde.ProportionalResidual][c])
		}
		for _, row := range v {
			limit(row, mostNoise)
		}
		for _, s := range append(fit.Priors, fit.Variation) {
			limit(s.Variances, widestSpread)
		}
		f.centrePace(fit, subjects)
	}}
}

func limit(values []float64, most float64) {
	for i, v := range values {
		values[i] = min(v, most)
	}
}

// centrePace moves the subjects' mean pace into the rates, which leaves the solutions about as they were. Otherwise all would
// speed up together while the rates shrink, as that makes their differences look smaller.
func (f *form) centrePace(fit *nlme.Fit, subjects []*nlme.Subject) {
	if f.family == clocked { // whose forcing tells the two apart
		return
	}
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(s *nlme.Subject) bool { return fit.Locals[s.Index].Own == nil })
	mean := 0.0
	for _, s := range subjects {
		mean += (fit.Locals[s.Index].Own[f.pace] - nlme.Mean(fit.Fixed, s.Design)[f.pace]) / float64(len(subjects))
	}
	factor := math.Exp(mean)
	quicken := func(x []float64) {
		for k := range f.terms {
			if fit.Variation.Firmness[k] != nlme.Held { // as a gauge is
				x[k] = math.Asinh(factor * math.Sinh(x[k]))
			}
		}
	}
	for _, s := range subjects {
		x := slices.Clone(fit.Locals[s.Index].Own)
		x[f.pace] -= mean
		quicken(x)
		fit.Locals[s.Index].Own = x
	}
	quicken(fit.Fixed)
	for _, row := range fit.Noise.Variances[sde.Process:sde.Residual] {
		kernels.Scale(row, factor, row)
	}
}
