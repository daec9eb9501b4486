package mixed

import (
	"math"
	"slices"

	"condp/model"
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
		e.member, predictorFor = j.train(j.forms[i])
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

// train fits a form to the whole sample, and returns a function that fits it to a fold. Any of the three may be nil.
func (j judge) train(f *form) (*member, func(fold) model.Predictor) {
	sites := make([]*site, len(j.envs))
	for k, env := range j.envs {
		sites[k] = j.newSite(env, env[0].Covariates)
	}
	work := f.work(sites)
	effort := max(j.effort*min(fullWork/work, 1), leastEffort)
	iterations := func(full int) int { return int(math.Ceil(float64(full) * effort)) }
	whole := f.start(sites).fit(sites, iterations(firstIterations), iterations(fitIterations))
	fitted := whole.finish(sites, j.codeSize)
	if fitted == nil {
		return nil, nil
	}
	return fitted, func(fo fold) model.Predictor {
		var seen []*site
		for k, env := range fo.training {
			if s := j.newSite(env, j.envs[k][0].Covariates); len(s.traces) > 0 {
				s.x, seen = sites[k].x, append(seen, s)
			}
		}
		// Going on from the whole fit is quick, but remembers what was held out. That flatters
		// a flexible form, and the more so the fewer the environments.
		var part *population
		if len(sites) <= fewEnvironments && work <= fullWork/4 {
			part = f.start(seen).fit(seen, iterations(firstIterations), iterations(freshIterations))
		} else {
			part = whole.clone().fit(seen, 0, iterations(foldIterations))
		}
		m := part.finish(seen, j.codeSize)
		if m == nil {
			return nil
		}
		return j.newEnsemble([]*member{m}, []float64{1}, slices.Repeat([]float64{1}, len(j.channels)))
	}
}

// work estimates that of an iteration.
func (f *form) work(sites []*site) (sum float64) {
	n, p := float64(f.states), float64(f.weights)
	for _, s := range sites {
		sum += 5 * p * p * p
		for _, t := range s.traces {
			stops := float64(len(t.stops))
			sum += stops*p*p + max(stops/float64(len(f.channels)), t.stops[len(t.stops)-1].time/f.gap)*(2000+150*n*n*n+10*n*n*p)
		}
	}
	return sum + math.Pow(p*float64(1+len(f.data.Covariates)), 3)
}
