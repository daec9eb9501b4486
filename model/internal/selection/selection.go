// Package selection chooses between models by cross-validation, and blends the best.
//
// Each [Candidate] is fitted to a sample of the environments, and unless its evidence rules it out, again without each fold
// of them. The trials are forecasts of what a fold held out. Those that earn a share in the blend then go on to learn from
// every environment. docs/models.md describes the method.
package selection

import (
	"cmp"
	"slices"

	"condp/model"
	"condp/model/internal/arrays"
)

// A Form is a kind of model, of which weights make a predictor.
type Form interface {
	// Describe leaves the error and the share unset. The weights may be nil.
	Describe(weights []float32) model.Candidate
	Predictor(weights []float32) model.Predictor
	// Record adds the weights, and what gives them meaning, to a stored model. A candidate adds a member to its mixture.
	Record(t *model.Trained, weights []float32)
}

// A Candidate is a form that is quick enough to be fitted several times in one round.
type Candidate interface {
	Form
	// Name tells it from any other candidate.
	Name() string
	// Parents returns the names of some earlier ones, each of which adds to the simplest a part of what this one does. It may be nil.
	Parents() []string
	Fit(sample *Sample) Fit
	// Refit returns the task that goes on from those weights to so many environments, over the shards, and
	// its most rounds. Only its Begin is given the weights, and its last Revise sets them.
	Refit(environments int) (task model.Task, rounds int)
}

// A Fit is a candidate's, to a sample. It is zero if the form has no solution.
type Fit struct {
	Weights []float32
	// Cost is the negative log evidence, or NaN if that cannot be compared with the others'.
	Cost float64
	// Part fits a part of the sample, in which an environment may be nil. It returns nil if that has no solution.
	Part func(envs [][]model.Trajectory) model.Predictor
}

// Screened is the Terms of a candidate that picks its few terms from very many. It has the first turn.
const Screened = "sparse"

// A Sample is what the candidates are fitted to.
type Sample struct {
	Environments [][]model.Trajectory
	Numbers      []int     // of each, among all the environments
	Simplest     []float32 // the first candidate's weights, once it has been fitted
}

// A Pretrained model trains on all the data, as a rule before the others. As it has then seen the trials' targets, those can only rule
// it out. If they do not, it trains again without some, and is judged on them.
type Pretrained interface {
	Form
	model.Model
	// Unrivalled reports whether trained weights leave too little for a candidate to gain.
	Unrivalled(weights []float32) bool
	// Essential returns those of the stages that forecasts under a tuned code need.
	Essential() []model.Stage
}

// A Learner is a form that needs many gradient steps, over the shards and on whole environments. It first trains
// briefly, without what its trials ask for. Only if it wins those, or comes near, does it train in full.
type Learner interface {
	Form
	Blocks() []model.Block
	// Start returns untrained weights. widths, unless nil, are the factors on the bands that the brief training needed.
	Start(widths []float64) []float32
	// Stages returns those of one of the two trainings. They keep no codes and no memo.
	Stages(brief bool) []model.Stage
}

// Rivals are what a model chooses between. Any may be nil, but not both the learner and the candidates.
type Rivals struct {
	Law        Law
	Series     Series
	Pretrained Pretrained
	Learner    Learner
	Candidates []Candidate // the simplest first
	// PretrainedWaits has that model train after the candidates, and only if they leave it room. There is then no learner.
	PretrainedWaits bool
}

// selector is the model. Its weights are the pretrained model's, the learner's, and then a verdict of any length.
// They end after the first if that was unrivalled.
type selector struct {
	Rivals
	data   model.Summary
	effort float64
	forms  []Form // the candidates, the learner, the series and the pretrained model
	stages []model.Stage

	learnerAt, verdictAt int // in the weights
}

// New returns the model that chooses between some rivals.
func New(s model.Settings, data model.Summary, rivals Rivals) model.Model {
	m := &selector{Rivals: rivals, data: data, effort: cmp.Or(s.Effort, 1)}
	for _, c := range m.Candidates {
		m.forms = append(m.forms, c)
	}
	if m.Learner != nil {
		m.forms = append(m.forms, m.Learner)
	}
	if m.Series != nil {
		m.forms = append(m.forms, m.Series)
	}
	if m.Pretrained != nil {
		m.forms, m.learnerAt = append(m.forms, m.Pretrained), arrays.Length(m.Pretrained.Blocks())
	}
	m.verdictAt = arrays.Length(m.Blocks())
	add := func(skip func(weights []float32) bool, stages ...model.Stage) {
		for _, stage := range stages {
			stage.Monotone, stage.Whole, stage.Skip = true, true, skip
			m.stages = append(m.stages, stage)
		}
	}
	sizing, skipSizing := model.Stage{Name: "sizing", Rounds: m.sizingRounds(), Task: crossValidation{m}}, m.unrivalled
	if m.PretrainedWaits {
		add(nil, sizing)
		spared := func(weights []float32) bool { return m.verdict(weights).Pending == nil }
		m.stages = append(m.stages, m.pretraining(m.Pretrained.Stages(), spared)...)
		skipSizing = func(weights []float32) bool { return spared(weights) || m.unrivalled(weights) }
	} else if m.Pretrained != nil {
		m.stages = slices.Clone(m.Pretrained.Stages())
	}
	if m.Learner != nil {
		add(skipSizing, m.learning(true, true)...)
	}
	add(skipSizing, sizing)
	if m.improves() {
		appeal := append(m.learning(false, true), model.Stage{Name: "retrial", Rounds: 1, Task: retrial{m, len(m.Candidates)}})
		add(func(weights []float32) bool { return !m.verdict(weights).Appeal }, appeal...)
	}
	if m.Pretrained != nil {
		m.stages = append(m.stages, m.retraining()...)
		add(m.settled, model.Stage{Name: "retrial", Rounds: 1, Task: retrial{m, len(m.forms) - 1}})
	}
	if m.Learner != nil {
		add(func(weights []float32) bool {
			v := m.verdict(weights)
			return !v.Learnt || v.Appeal
		}, m.learning(false, false)...)
	}
	if size := m.sampleSize(); size.refitted > size.environments && m.Candidates != nil {
		_, rounds := m.Candidates[0].Refit(size.refitted)
		refitting := model.Stage{Name: "refit", Rounds: (maxMembers + 1) * rounds, Task: refit{m}}
		add(func(weights []float32) bool { return m.verdict(weights).Members == nil }, refitting)
	}
	if m.Series != nil {
		m.addSeries()
	}
	if m.Law != nil {
		m.addLaw()
	}
	return m
}

// addSeries puts their stages around the others, which then never see their sample, and are skipped once they have won.
func (m *selector) addSeries() {
	won := func(weights []float32) bool { return m.verdict(weights).Lawless }
	m.yield(forSeries, func(v verdict) bool { return v.Lawless })
	last := m.seriesStage("series", m.fitSeries)
	last.Skip = func(weights []float32) bool { return !won(weights) }
	if m.Series.Dated() {
		first, appeal := m.seriesStage("cycles", m.findCycles), m.seriesStage("series trial", m.appealSeries)
		first.Prelude, appeal.Skip = true, func(weights []float32) bool { return won(weights) || m.verdict(weights).Standings == nil }
		m.stages = slices.Concat([]model.Stage{first}, m.stages, []model.Stage{appeal})
	}
	m.stages = append(m.stages, last)
}

func (m *selector) unrivalled(weights []float32) bool {
	return m.Pretrained != nil && m.Pretrained.Unrivalled(weights[:m.learnerAt])
}

func (m *selector) Stages() []model.Stage { return m.stages }

// Blocks ends in an empty block for each candidate, and one for their cross-validation. Those tell an unfinished
// training's checkpoint, which holds the candidates and the stages by their places, from one of others.
func (m *selector) Blocks() (blocks []model.Block) {
	if m.Pretrained != nil {
		blocks = slices.Clone(m.Pretrained.Blocks())
	}
	if m.Learner != nil {
		blocks = append(blocks, m.Learner.Blocks()...)
	}
	if m.Law != nil {
		blocks = append(blocks, model.Block{Name: "law"})
	}
	for _, c := range m.Candidates {
		blocks = append(blocks, model.Block{Name: c.Name(), Cols: c.Describe(nil).Weights})
	}
	return append(blocks, model.Block{Name: "contest"})
}

// CodeSize is that of the codes in training, which only a pretrained model keeps.
func (m *selector) CodeSize() int {
	if m.Pretrained == nil {
		return 0
	}
	return m.Pretrained.CodeSize()
}

func (m *selector) Start(seed uint64) model.Params {
	if m.Pretrained == nil {
		return model.Params{}
	}
	return m.Pretrained.Start(seed)
}
