// Package selection chooses between models by cross-validation, and blends the best.
//
// Each [Candidate] is fitted to a sample of the environments, and again without each fold of them. The trials
// are forecasts of what a fold held out. Those that earn a share in the blend then go on to learn from
// every environment. docs/measured.md describes the method.
package selection

import (
	"cmp"
	"slices"

	"condp/model"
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
	// Fit returns the weights for a sample, and a function that fits a part of that sample, in which an
	// environment may be nil. Each of the three is nil where the form has no solution.
	Fit(sample *Sample) (weights []float32, fitPart func(envs [][]model.Trajectory) model.Predictor)
	// Refit returns the task that goes on from those weights to so many environments, over the shards, and
	// its most rounds. Only its Begin is given the weights, and its last Revise sets them.
	Refit(environments int) (task model.Task, rounds int)
}

// A Sample is what the candidates are fitted to.
type Sample struct {
	Environments [][]model.Trajectory
	Numbers      []int             // of each, among all the environments
	Notes        map[string]string // what one candidate has found of it, and others can use
}

// A Pretrained model trains before the candidates, and only once. It stays, unless they forecast about as well.
type Pretrained interface {
	Form
	model.Model
	// Unrivalled reports whether trained weights leave too little for a candidate to gain.
	Unrivalled(weights []float32) bool
}

// selector is the model. Its weights are the pretrained model's, and then a verdict of any length: none if that was unrivalled.
type selector struct {
	data       model.Summary
	effort     float64
	pretrained Pretrained // or nil
	candidates []Candidate
	forms      []Form // the candidates, and then any pretrained model
	stages     []model.Stage
	first      int // of the verdict's weights
}

// New returns the model that chooses between some candidates and a pretrained model, which may be nil.
func New(s model.Settings, data model.Summary, pretrained Pretrained, candidates []Candidate) model.Model {
	m := &selector{data: data, effort: cmp.Or(s.Effort, 1), pretrained: pretrained, candidates: candidates}
	for _, c := range candidates {
		m.forms = append(m.forms, c)
	}
	if pretrained != nil {
		m.forms, m.stages = append(m.forms, pretrained), slices.Clone(pretrained.Stages())
		for _, b := range pretrained.Blocks() {
			m.first += b.Len()
		}
	}
	rounds := (len(m.forms) + formsInRound - 1) / formsInRound
	m.stages = append(m.stages, model.Stage{Name: "sizing", Rounds: rounds, Monotone: true, Whole: true, Task: crossValidation{m}})
	if size := m.sampleSize(); size.refitted > size.environments {
		_, rounds := candidates[0].Refit(size.refitted)
		m.stages = append(m.stages, model.Stage{Name: "refit", Rounds: maxMembers * rounds, Monotone: true, Whole: true, Task: refit{m}})
	}
	return m
}

func (m *selector) Stages() []model.Stage { return m.stages }

// Blocks ends in an empty block for each candidate. Those tell an unfinished training's
// checkpoint, which holds the candidates by their places, from one of other candidates.
func (m *selector) Blocks() (blocks []model.Block) {
	if m.pretrained != nil {
		blocks = slices.Clone(m.pretrained.Blocks())
	}
	for _, c := range m.candidates {
		blocks = append(blocks, model.Block{Name: c.Name(), Cols: c.Describe(nil).Weights})
	}
	return blocks
}

// CodeSize is that of the codes in training, which only a pretrained model keeps.
func (m *selector) CodeSize() int {
	if m.pretrained == nil {
		return 0
	}
	return m.pretrained.CodeSize()
}

func (m *selector) Start(seed uint64) model.Params {
	if m.pretrained == nil {
		return model.Params{}
	}
	return m.pretrained.Start(seed)
}
