package discovery

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/sampling"
	"condp/model"
	"condp/model/discovery/internal/trend"
	"condp/numerics/random"
)

// relatedEnvironments is the most in which trends are sought.
const relatedEnvironments = 8192

// Constants are one environment's parameters in the refitted equations, beside its covariates.
type Constants struct {
	Unit                   sampling.Unit
	Parameters, Covariates []float64
}

func constantsOf(env Environment, estimates []model.Estimate) *Constants {
	var values []float64
	for _, e := range estimates {
		values = append(values, e.Value)
	}
	if !env.moves() || len(env.Trajectories[0].Covariates) == 0 || slices.ContainsFunc(values, math.IsNaN) {
		return nil
	}
	return &Constants{env.unit(), values, env.Trajectories[0].Covariates}
}

// A Trend is a covariate that a parameter of the refitted equations follows.
type Trend struct {
	Name          string
	Channel, Term string // where the parameter first stands
	Covariate     string
	P             float64 // the chance of so good a fit if it had no effect
	Law           string  // in all the covariates that the parameter follows
	R2            float64 // of that law
	Environments  int64
}

// Relate finds the trends in a sample of the environments, which each passes to visit.
func (s *Search) Relate(refit *Refit, each func(visit func(...Constants)) error) (trends []Trend, err error) {
	law, err := refit.Settings.Equations.Law()
	if err != nil {
		return nil, err
	}
	sample := sampling.Sample[Constants]{Key: random.NewKey(s.Seed, "trends"), Size: relatedEnvironments, Describe: func(c Constants) sampling.Unit { return c.Unit }}
	if err := each(sample.Add); err != nil {
		return nil, err
	}
	envs := sample.Items()
	var covariates []trend.Covariate
	for j, name := range law.Covariates {
		covariates = append(covariates, trend.Covariate{Name: name, Values: lo.Map(envs, func(c Constants, _ int) float64 { return c.Covariates[j] })})
	}
	for k, p := range law.Parameters {
		if p.Shared {
			continue
		}
		found, _ := trend.Find(lo.Map(envs, func(c Constants, _ int) float64 { return c.Parameters[k] }), covariates)
		channel, term := place(law, p.Name)
		for j, covariate := range found.Covariates {
			trends = append(trends, Trend{p.Name, channel, term, covariate, found.P[j], found.Law.Rounded(termDigits).String(), found.R2, int64(len(envs))})
		}
	}
	return trends, nil
}
