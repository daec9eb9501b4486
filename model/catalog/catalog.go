// Package catalog finds models by name.
package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"condp/model"
	"condp/model/condp"
	"condp/model/internal/baseline"
	"condp/model/internal/oracle"
	"condp/model/internal/paper"
	"condp/model/ude"
)

// Limits on the settings, far above what helps.
const (
	maxCodeSize = 32
	maxWidth    = 512
	maxDepth    = 8
	maxHidden   = 16
	maxEffort   = 100
	maxRate     = 1
	maxSteps    = 10_000
)

// Traits say how a model is to be trained and scored.
type Traits struct {
	// Rates are the learning rates to try, unless the settings give one.
	Rates []float64
	// Contexts is true of a model that forecasts from one state alone, and so gets the
	// test trajectories' contexts in its tuning instead.
	Contexts bool
	// Untuned is true of a model that is scored without its codes too.
	Untuned bool
	// Sizes is true of a model whose predictor may be a [model.Sizer].
	Sizes bool
	// Judges is true of a model whose tuning says when data contradict a code, in [model.Adapted].
	Judges bool
	// Encodes is true of a model whose state is read from the values by an encoder, and so cannot be set to them.
	Encodes bool
	// Truth is true of the one model that may know the equations.
	Truth bool
	// Driven is true of a model that uses doses, inputs and covariates. Any other is refused them.
	Driven bool
	// Censored is true of a model that takes a censored value by the probability of its range. Any other is refused them.
	Censored bool
	// Equations is true of a model that can use what the user knows of the law.
	Equations bool
	// Snapshots is true of a model that, unless it is given equations, can learn from
	// trajectories that were each measured once, at some time after their start.
	Snapshots bool
	// Likelihood is true of a model that takes an objective and an order at a dose, or else chooses them by its likelihood.
	Likelihood bool
}

type entry struct {
	build func(model.Settings, model.Summary) (model.Model, error)
	Traits
}

// Each list has a model's default rate in the middle.
var (
	networkRates    = []float64{0.003, 0.01, 0.02}
	polynomialRates = []float64{0.01, 0.03, 0.06}
	variantRates    = []float64{0.002, 0.005, 0.012}
)

var models = map[string]entry{
	"gru":       {baseline.NewGRU, Traits{Rates: networkRates, Encodes: true}},
	"lstm":      {baseline.NewLSTM, Traits{Rates: networkRates, Encodes: true}},
	"ode-rnn":   {baseline.NewODERNN, Traits{Rates: networkRates, Encodes: true}},
	"node":      {baseline.NewNODE, Traits{Rates: networkRates}},
	"leads":     {baseline.NewLEADS, Traits{Rates: networkRates, Contexts: true}},
	"coda":      {baseline.NewCoDA, Traits{Rates: networkRates, Contexts: true}},
	"coda-poly": {baseline.NewCoDAPoly, Traits{Rates: polynomialRates, Contexts: true}},

	"condp":       {condp.New, Traits{Untuned: true, Sizes: true, Judges: true, Driven: true, Censored: true, Equations: true, Snapshots: true, Likelihood: true}},
	"condp-paper": {paper.New, Traits{Rates: variantRates, Untuned: true, Encodes: true}},
	"ndp":         {paper.NewNDP, Traits{Rates: variantRates, Encodes: true}},
	"np":          {paper.NewNP, Traits{Rates: variantRates, Encodes: true}},
	"oracle":      {oracle.New, Traits{Judges: true, Truth: true}},
	"ude":         {ude.New, Traits{Judges: true, Driven: true, Censored: true, Equations: true, Likelihood: true}},
}

// TraitsOf returns the traits of the named model, and none if there is no such model.
func TraitsOf(name string) Traits {
	traits := models[name].Traits
	traits.Rates = slices.Clone(traits.Rates)
	return traits
}

// Names returns the names of the models, sorted.
func Names() []string { return slices.Sorted(maps.Keys(models)) }

// Check reports what is wrong with settings, as far as that needs no data.
func Check(s model.Settings) error {
	if models[s.Name].build == nil {
		return fmt.Errorf("there is no model %q; choose from %s", s.Name, strings.Join(Names(), ", "))
	}
	for _, setting := range []struct {
		name        string
		value, most float64
	}{
		{"code_size", float64(s.CodeSize), maxCodeSize},
		{"width", float64(s.Width), maxWidth},
		{"depth", float64(s.Depth), maxDepth},
		{"hidden", float64(s.Hidden), maxHidden},
		{"effort", s.Effort, maxEffort},
		{"rate", s.Rate, maxRate},
		{"round_steps", float64(s.RoundSteps), maxSteps},
	} {
		if !(setting.value >= 0 && setting.value <= setting.most) {
			return fmt.Errorf("model.%s is %g; it must lie between 0 (the default) and %g", setting.name, setting.value, setting.most)
		}
	}
	switch {
	case !slices.Contains([]string{"", "simulation", "prediction"}, s.Objective):
		return fmt.Errorf("model.objective is %q; choose from auto, simulation, prediction", s.Objective)
	case !slices.Contains([]string{"", "before", "after"}, s.DoseOrder):
		return fmt.Errorf("--dose-order is %q; choose from auto, before, after", s.DoseOrder)
	}
	return nil
}

// New returns the model that the settings name, sized to the data. Its errors
// are about the settings or the data.
func New(s model.Settings, data model.Summary) (model.Model, error) {
	if err := Check(s); err != nil {
		return nil, err
	}
	if data.Driven() && !models[s.Name].Driven {
		advice := "Leave out --dose, --input and --covariate"
		if able := slices.DeleteFunc(Names(), func(name string) bool { return !models[name].Driven }); len(able) > 0 {
			advice += ", or use --model " + strings.Join(able, " or ")
		}
		return nil, fmt.Errorf("the model %s cannot use doses, inputs or covariates\n%s", s.Name, advice)
	}
	if s.Censored && !models[s.Name].Censored {
		return nil, fmt.Errorf("the model %s cannot use censored values, and leaving them out would bias it\nUse --model condp or ude", s.Name)
	}
	if s.Objective != "" && !models[s.Name].Likelihood {
		return nil, fmt.Errorf("the model %s has one objective of its own\nLeave out model.objective, or use --model condp or ude", s.Name)
	}
	snapshots := models[s.Name].Snapshots && s.Equations == nil && data.Leads.Count > 0 && data.Times.Min < data.Times.Max
	if data.Gaps.Count == 0 && !snapshots {
		return nil, errors.New("no trajectory has measurements at two different times, so there is no motion to learn from; check the time and trajectory columns")
	}
	for c, values := range data.Channels {
		if values.Count == 0 {
			return nil, fmt.Errorf("channel %d of %d has no measurement in the training data; leave it out", c+1, len(data.Channels))
		}
	}
	switch written := s.Equations != nil && s.Equations.Text != ""; {
	case s.Field.Channels == nil || s.Name == "condp":
	case written: // Every model fits a field's equations in the same way.
		return condp.New(s, data)
	case s.Field.Boundary != "" && s.Field.Boundary != "periodic":
		return nil, fmt.Errorf("the model %s takes every grid for periodic\nLeave out --model, or --boundary", s.Name)
	}
	return models[s.Name].build(s, data)
}
