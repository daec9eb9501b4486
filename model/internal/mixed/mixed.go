// Package mixed is CoNDP for measured data: a mixed-effects model of a stochastic field,
//
//	dz = Σ w_p·φ_p(z, inputs, t)·dt + process noise
//
// whose state z is the channels and then any hidden states. A dose adds to it at once. An
// environment's weights are w = size·sinh(x), and its coordinates x are Gaussian about a mean
// that its covariates shift. Package nlme estimates it.
//
// The model fits several candidate shapes, tries each on held-out data, and keeps a mixture of the
// best. docs/measured.md describes the method.
package mixed

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"condp/model"
)

const (
	// MaxChannels bounds the solver, whose cost grows with its cube.
	MaxChannels = 16
	// maxGlobals bounds the centre of the simplest candidate, and affordableGlobals that of any other.
	maxGlobals, affordableGlobals = 1500, 500
)

// An Incumbent is a model that trains first. It stays, unless the candidates forecast about as well.
type Incumbent interface {
	model.Model
	// Unrivalled reports whether trained weights leave too little for a challenger to gain.
	Unrivalled(weights []float32) bool
	Describe() model.Candidate
	// Record adds its own choices to the stored form of its weights.
	Record(t *model.Trained, weights []float32)
}

// sizer is the model. Its weights are the incumbent's, and then a verdict of any length: none if the
// incumbent went unchallenged.
type sizer struct {
	*units
	incumbent Incumbent // or nil
	forms     []*form
	codeSize  int
	effort    float64
	simulates bool   // it has no process noise
	doseOrder string // as given
	stages    []model.Stage
	first     int // of the verdict's weights
}

// New returns the model. The incumbent may be nil.
func New(s model.Settings, data model.Summary, incumbent Incumbent) (model.Model, error) {
	m := &sizer{units: newUnits(data), incumbent: incumbent, codeSize: s.CodeSize, effort: cmp.Or(s.Effort, 1), simulates: s.Objective == "simulation", doseOrder: s.DoseOrder}
	if data.Shape.Channels > MaxChannels {
		return nil, fmt.Errorf("the data have %d channels, and with doses, inputs or covariates the limit is %d; choose some with --state", data.Shape.Channels, MaxChannels)
	}
	shapes := m.shapes(s.Hidden)
	for _, shape := range shapes[:int(math.Ceil(float64(len(shapes))*min(m.effort, 1)))] {
		f := newForm(m.units, shape)
		globals := f.weights * (1 + len(data.Covariates))
		switch {
		case len(m.forms) == 0 && globals > maxGlobals:
			return nil, fmt.Errorf("%d channels, %d inputs and %d covariates need %d weights, and the limit is %d\nLeave some out. Each level of a category counts as a covariate",
				data.Shape.Channels, len(data.Inputs), len(data.Covariates), globals, maxGlobals)
		case len(m.forms) == 0 || f.weights <= maxWeights && globals <= affordableGlobals:
			m.forms = append(m.forms, f)
		}
	}
	if incumbent != nil {
		m.stages = slices.Clone(incumbent.Stages())
		for _, b := range incumbent.Blocks() {
			m.first += b.Len()
		}
	}
	rounds := (m.contestants() + crew - 1) / crew
	m.stages = append(m.stages, model.Stage{Name: "sizing", Rounds: rounds, Monotone: true, Whole: true, Task: contest{m}})
	return m, nil
}

// shapes returns the candidates, the most often useful first. hidden, unless zero, is the only number of hidden states to try.
func (u *units) shapes(hidden int) (all []shape) {
	const fewestForClock = 4 // trajectories: with fewer, a forcing would only copy them
	all = []shape{
		{linearFamily, 0, feeding}, {quadratic, 0, feeding}, {linearFamily, 1, feeding}, {linearFamily, 1, circling},
		{clocked, 0, feeding}, {saturating, 0, feeding}, {linearFamily, 1, trailing}, {quadratic, 1, feeding},
		{cubic, 0, feeding}, {linearFamily, 2, feeding}, {saturating, 1, feeding}, {quadratic, 1, circling},
		{linearFamily, 2, lagging}, {linearFamily, 2, trailing}, {clocked, 1, trailing},
	}
	// The clock could stand in for doses or inputs that follow a protocol, and then other ones would change nothing.
	if u.data.Doses.Count+len(u.inputs) > 0 || u.data.Spans.Count < fewestForClock {
		all = slices.DeleteFunc(all, func(s shape) bool { return s.family == clocked })
	}
	if hidden == 0 {
		return all
	}
	var forced []shape
	for _, s := range all {
		if s.hidden = hidden; !slices.Contains(forced, s) {
			forced = append(forced, s)
		}
	}
	return forced
}

func (m *sizer) Stages() []model.Stage { return m.stages }

// Blocks ends in an empty block for each form. Those tell an unfinished training's
// checkpoint, which holds the forms by their places, from one of other forms.
func (m *sizer) Blocks() (blocks []model.Block) {
	if m.incumbent != nil {
		blocks = slices.Clone(m.incumbent.Blocks())
	}
	for _, f := range m.forms {
		blocks = append(blocks, model.Block{Name: fmt.Sprintf("candidate.%s.%d.%s", f.family, f.hidden, f.wiring), Cols: f.weights})
	}
	return blocks
}

// CodeSize is that of the codes in training, which only the incumbent keeps.
func (m *sizer) CodeSize() int {
	if m.incumbent == nil {
		return 0
	}
	return m.incumbent.CodeSize()
}

func (m *sizer) Start(seed uint64) model.Params {
	if m.incumbent == nil {
		return model.Params{}
	}
	return m.incumbent.Start(seed)
}
