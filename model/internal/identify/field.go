package identify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"condp/internal/formula"
	"condp/model"
	"condp/model/internal/arrays"
	"condp/model/internal/flat"
	"condp/model/internal/selection"
	"condp/model/internal/stored"
	"condp/model/ude"
	"condp/numerics/equation"
)

const (
	// A field is sought only where one search can see every environment and check every value, and where
	// trajectories have enough times, on average, to show that a law is wrong.
	mostEnvironments, mostChecked, fewestTimes, fewestValues = 24, 200_000, 30, 100
	// quickEffort is that of its first search, beside the one of 'discover'.
	quickEffort = 0.3
	// A pattern under this share of a spread is no more than a network would leave.
	slightest = 0.003
	// Its forecasts mix at most so many laws, each with at least a share of the first's probability.
	mostMembers, leastMember = 3, 0.15
	// fewestSharing environments must agree on a constant before a new one is expected to.
	fewestSharing = 3
	// noisiest is the share of a channel's spread beyond which its noise could hide anything.
	noisiest = 0.7
)

// A Field is the rival of CoNDP's fields that is a law, found in dense recordings. It wins if its residuals are noise.
type Field struct {
	data   model.Summary
	effort float64
}

// NewField returns one, or nil if the data do not suit it.
func NewField(s model.Settings, data model.Summary) selection.Law {
	values := data.Values()
	if data.Doses.Count+len(data.Covariates) > 0 || max(data.Environments, data.Described) > mostEnvironments ||
		values > mostChecked || values < fewestValues || data.Times.Count < fewestTimes*data.Spans.Count {
		return nil
	}
	return Field{data, cmp.Or(s.Effort, 1)}
}

// columnsOf names some data's, as a model knows no names.
func columnsOf(data model.Summary) (c equation.Columns) {
	for i := range data.Channels {
		c.Channels = append(c.Channels, fmt.Sprint("x", i))
	}
	for i := range data.Inputs {
		c.Inputs = append(c.Inputs, fmt.Sprint("u", i))
	}
	return c
}

// A member is one of the laws that a field mixes.
type member struct {
	stored.Written
	Weights []float32
}

// Find returns the weights of the laws that some environments support, or nil if the best leaves more than noise.
func (f Field) Find(all [][]model.Trajectory) []float32 {
	var envs []Environment
	for _, env := range all {
		envs = append(envs, Environment{Trajectories: env})
	}
	effort := quickEffort
	if len(f.data.Channels) > fewVariables { // whose fits cost far more than a thorough search
		effort = 1
	}
	c := f.search(envs, effort)
	if c != nil && !c.pattern.slight() && c.pattern.Excess < disturbed && effort < 1 { // a law is near, and the other fields cost far more
		c = f.search(envs, 1)
	}
	if c == nil || !c.pattern.slight() || c.pattern.Size > noisiest {
		return nil
	}
	c.unprofiled = true
	rivals, total := c.rivals(c.newSurvey()), 0.0
	var members []member
	for i, r := range rivals[:min(len(rivals), mostMembers)] {
		if r.probability < leastMember*rivals[0].probability {
			break
		}
		best := c.conclude(r.trial, c.trimAll(envs, MostValues(len(f.data.Channels))), fewestSharing)
		if !c.patternOfAll(best, envs).slight() {
			if i == 0 {
				return nil
			}
			continue
		}
		members, total = append(members, memberOf(best, r.probability)), total+r.probability
	}
	for i := range members {
		members[i].Share /= total
	}
	return flat.Encode(members)
}

func (f Field) search(envs []Environment, effort float64) *comparison {
	p, err := New(Settings{Known: model.Equations{Columns: columnsOf(f.data)}, Degree: 3, Effort: effort * f.effort})
	if err != nil {
		return nil
	}
	p.forecasts = true
	c, _ := p.simulate(context.Background(), envs, make([][]formula.Formula, len(p.Holes)))
	if c == nil || c.err != nil {
		return nil
	}
	return c
}

func (p Pattern) slight() bool { return !p.Found || p.Excess < slightest }

// patternOfAll returns that of a trial's residuals in whole environments, as its predictor finds them.
func (c *comparison) patternOfAll(t trial, envs []Environment) Pattern {
	var residuals [][]model.Residual
	for i, env := range envs {
		residuals = append(residuals, t.fitted.Inspector.(model.Auditor).Residuals(env.Trajectories, t.fitted.Codes[i]))
	}
	return PatternOf(residuals, c.spreads)
}

func memberOf(t trial, share float64) member {
	_, weights := t.fitted.Trained()
	return member{stored.Written{Equations: t.system.String(), Units: t.fitted.Units(), Share: share}, weights}
}

// build returns the model of a law, for some data.
func build(law stored.Written, data model.Summary) (model.Model, error) {
	if law.Units == nil || len(law.Units.Channels) != len(data.Channels) {
		return nil, errors.New("a law lacks the units of its channels")
	}
	data.Units = law.Units
	return ude.New(model.Settings{Equations: &model.Equations{Text: law.Equations, Columns: columnsOf(data)}}, data)
}

func (f Field) members(weights []float32) (members []member, models []model.Model) {
	members, _ = flat.Decode[[]member](weights)
	for _, m := range members {
		built, _ := build(m.Written, f.data) // as it was once, to be fitted
		models = append(models, built)
	}
	return members, models
}

// Candidates describes each law.
func (f Field) Candidates(weights []float32) (all []stored.Candidate) {
	members, models := f.members(weights)
	for i, m := range members {
		constants := models[i].Blocks()[0].Rows
		all = append(all, stored.Candidate{Terms: "law", CodeSize: models[i].CodeSize(), Weights: constants, Freedom: stored.Figure(float64(constants)), Share: m.Share})
	}
	return all
}

// Predictor returns the mixture of the laws.
func (f Field) Predictor(weights []float32) model.Predictor {
	members, models := f.members(weights)
	return mix(f.data, members, models)
}

func mix(data model.Summary, members []member, models []model.Model) model.Predictor {
	parts, widths := make([]selection.Part, len(members)), make([]float64, len(data.Channels))
	for i, m := range members {
		parts[i] = selection.Part{Predictor: models[i].Predictor(m.Weights), Share: m.Share, CodeSize: models[i].CodeSize(), Bandless: true}
	}
	flat.Fill(widths, 1)
	return selection.Blend(data, parts, widths, nil)
}

func prefixOf(member int) string { return fmt.Sprintf("law %d/", member+1) }

// Record stores each law with its arrays.
func (f Field) Record(t *model.Trained, weights []float32) {
	members, models := f.members(weights)
	t.Description.Units, t.Arrays = nil, map[string]model.Array{}
	for i, m := range members {
		t.Description.Laws = append(t.Description.Laws, m.Written)
		for name, array := range arrays.Split(models[i].Blocks(), m.Weights) {
			t.Arrays[prefixOf(i)+name] = array
		}
	}
}

// Load undoes Record.
func Load(t model.Trained) (func() model.Predictor, error) {
	var members []member
	var models []model.Model
	for i, law := range t.Description.Laws {
		built, err := build(law, t.Summary)
		if err != nil {
			return nil, err
		}
		own := map[string]model.Array{}
		for name, array := range t.Arrays {
			if rest, found := strings.CutPrefix(name, prefixOf(i)); found {
				own[rest] = array
			}
		}
		weights, err := arrays.Join(built.Blocks(), own)
		if err != nil {
			return nil, err
		}
		members, models = append(members, member{law, weights}), append(models, built)
	}
	return func() model.Predictor { return mix(t.Summary, members, models) }, nil
}
