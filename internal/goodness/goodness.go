// Package goodness holds what the goodness-of-fit plots of a population are made from: a model's
// simulations of an environment, and the rows that package assess makes of them. docs/assessment.md states the methods.
package goodness

import (
	"cmp"
	"math"

	"github.com/samber/lo"

	"condp/model"
	"condp/numerics/random"
)

// A Simulator is a [model.Predictor] whose environments are drawn from a population.
type Simulator interface {
	// Simulate takes an environment's measured trajectories, and a code that was tuned on them.
	// It returns nil if the model has no population, or no solution.
	Simulate(env []model.Trajectory, code model.Code, plan Plan) *Simulation
}

// A Plan says how often to simulate: at least Fewest times, and then up to Most while the Work lasts.
type Plan struct {
	Fewest, Most int
	Work         float64 // about nanoseconds, counted so as to be repeatable
	Key          random.Key
}

// A Simulation sets an environment against its population, on the scale of the model's data.
type Simulation struct {
	Residuals []model.Residual
	// These have a number for each of the residuals.
	Population []float64   // the prediction with no random effect and no noise
	Weighted   []float64   // the conditional weighted residual
	Draws      [][]float64 // the measurements of other environments with the same design
	Failed     int         // how many further draws had no solution
	Effects    []Effect    // without their environment and covariates
}

// A Prediction is a row of predictions.
type Prediction struct {
	Env        string   `parquet:"env,dict"`
	Traj       string   `parquet:"traj,dict"`
	Time       float64  `parquet:"time"`
	SinceDose  *float64 `parquet:"since_dose,optional"`
	Channel    string   `parquet:"channel,dict"`
	Value      *float64 `parquet:"value,optional"` // or else one of the next two has its limit
	Below      *float64 `parquet:"below,optional"`
	Above      *float64 `parquet:"above,optional"`
	Population *float64 `parquet:"population,optional"`
	Individual *float64 `parquet:"individual,optional"`
	IWRES      *float64 `parquet:"iwres,optional"`
	CWRES      *float64 `parquet:"cwres,optional"`
}

// Number returns the value, or its limit.
func (p Prediction) Number() float64 { return *cmp.Or(p.Value, p.Below, p.Above) }

// What values are binned by. Each names a column of a [Prediction].
const (
	ByTime       = "time"
	BySinceDose  = "since_dose"
	ByPopulation = "population"
)

// Place returns one of those columns, or NaN for a null.
func (p Prediction) Place(by string) float64 {
	switch by {
	case BySinceDose:
		return lo.FromPtrOr(p.SinceDose, math.NaN())
	case ByPopulation:
		return lo.FromPtrOr(p.Population, math.NaN())
	}
	return p.Time
}

// The statistics of a bin.
const (
	Low       = "p5"
	Median    = "p50"
	High      = "p95"
	Below     = "below" // the share of the values that are below their limit
	Above     = "above"
	MeanCWRES = "cwres"
)

// A Bin is a row of predictive_check: one statistic of some values, and the 95% interval in which the model expects it.
type Bin struct {
	Channel      string  `parquet:"channel,dict"`
	By           string  `parquet:"binned_by,dict"`
	From         float64 `parquet:"bin_from"`
	Middle       float64 `parquet:"bin_middle"`
	To           float64 `parquet:"bin_to"`
	Values       int64   `parquet:"values"`
	Statistic    string  `parquet:"statistic,dict"`
	Observed     float64 `parquet:"observed"`
	Lower        float64 `parquet:"lower"`
	Expected     float64 `parquet:"expected"`
	Upper        float64 `parquet:"upper"`
	Corrected    bool    `parquet:"corrected"`
	Environments int64   `parquet:"environments"` // in the sample
	Of           int64   `parquet:"of_environments"`
	Trials       int64   `parquet:"trials"`
	Unsolved     float64 `parquet:"unsolved"` // the share of the draws
}

// An Effect is a row of effects: an environment's random effect on one parameter, beside one of its covariates.
type Effect struct {
	Env       string   `parquet:"env,dict"`
	Name      string   `parquet:"name,dict"`
	Effect    float64  `parquet:"effect"`
	Covariate *string  `parquet:"covariate,optional,dict"` // null if the run has none
	Value     *float64 `parquet:"value,optional"`
	Level     *string  `parquet:"level,optional,dict"`
	Trend     *float64 `parquet:"trend,optional"` // the effect on the line of least squares, or its level's mean
	R2        *float64 `parquet:"r2,optional"`    // the share of the effects' variance that the trend explains
}

// Tables hold all the rows of a fit.
type Tables struct {
	Predictions []Prediction
	Bins        []Bin
	Effects     []Effect
}
