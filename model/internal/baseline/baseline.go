package baseline

import (
	"cmp"

	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/network"
	"condp/model/internal/scaling"
	"condp/numerics/random"
)

// minClip is how many standard deviations a network sees at least. Beyond, it is
// constant, which keeps a wrong model's solutions finite.
const minClip = 6

// dynamics move states through time. A state has a row for each channel and then
// the hidden rows, and a column for each lane or each point of the grid.
type dynamics interface {
	// step records the state that follows in.
	step(p *pass, state autodiff.Var, in input) autodiff.Var
}

// A sharing makes an environment's weights from the shared ones and its code.
type sharing interface {
	codeSize() int
	// weights returns the dynamics' weights, for which it may use scratch.
	weights(scratch, shared, code []float32) []float32
	// backward adds the gradients that follow from grad, the gradient of weights' result.
	backward(sharedGrad, codeGrad, shared, code, grad []float32)
	// restrain changes the learning rates, which start at one, and sets the decays.
	restrain(p, rates, decays model.Params)
	// adapt returns the code that fits tracks.
	adapt(w *walker, shared []float32, tracks []track, prior *model.Code) model.Code
}

// A design is what sets one baseline apart.
type design struct {
	dynamics dynamics
	sharing  sharing // nil means one model for all environments
	hidden   int     // rows of the state beyond the channels, which start at zero
	// discrete dynamics change their hidden rows by a whole step however short it is.
	discrete bool
	rate     float64                 // the default peak learning rate
	start    func(weights []float32) // if not nil, amends the random starting weights
}

// A learner is a design sized to a dataset.
type learner struct {
	design
	scaling.Units
	budget
	settings model.Settings // with the sizes that the design chose
	data     model.Summary
	shape    model.Shape
	clip     float32
	layout   network.Layout
	roles    []role // of the dynamics' weights; those past its end are plain
	// notes follow the trained weights, and are set between rounds: the longest
	// step, the typical error, the codes' spread, and the bands.
	notes, bands network.Slot
}

const (
	stepNote = iota
	errorNote
	spreadNote
	noteCount
)

// A role says how freely a weight may grow.
type role uint8

const (
	plain role = iota
	outer      // reads a network's units
	inner      // feeds them
)

// cast gives a role to the weights from one offset up to another.
func (m *learner) cast(r role, from, to int) {
	m.roles = append(m.roles, make([]role, max(0, to-len(m.roles)))...)
	flat.Fill(m.roles[from:to], r)
}

func newLearner(data model.Summary) *learner {
	units := scaling.New(data)
	return &learner{Units: units, data: data, shape: data.Shape, clip: float32(max(minClip, 1.5*units.Reach))}
}

// finish returns the model of d, whose weights m.layout now holds. The settings have the sizes that d chose.
func (m *learner) finish(s model.Settings, d design) model.Model {
	m.design, m.settings = d, s
	m.rate = cmp.Or(s.Rate, d.rate)
	if d.sharing == nil {
		m.sharing = common{}
	}
	m.notes, m.bands = m.layout.Add("notes", noteCount, 1, 0), m.layout.Add("bands", m.shape.Channels, leadBins, 0)
	m.budget = m.newBudget(cmp.Or(s.Effort, 1))
	if m.remembers() {
		return sequential{m}
	}
	return m
}

// remembers reports whether a forecast depends on more than the latest state.
func (m *learner) remembers() bool { return m.hidden > 0 }

func (m *learner) Blocks() []model.Block { return m.layout.Blocks }

func (m *learner) CodeSize() int { return m.sharing.codeSize() }

func (m *learner) Start(seed uint64) model.Params {
	weights := m.layout.Draw(random.NewKey(seed, "baseline"))
	if m.start != nil {
		m.start(weights)
	}
	notes := m.notes.Of(weights)
	notes[stepNote], notes[errorNote], notes[spreadNote] = float32(m.firstStep), 1, 1
	return model.Params{Weights: weights, Codes: make([]float32, m.data.Environments*m.CodeSize())}
}

func (m *learner) Stages() []model.Stage {
	return []model.Stage{
		{Name: "dynamics", Rounds: m.rounds + 1, Steps: m.steps, Rate: m.rate, Task: fitTask{m}},
		{Name: "bands", Rounds: 1, Task: bandTask{m}},
	}
}

// Record adds the sizes that the design chose.
func (m *learner) Record(t *model.Trained, _ []float32) { t.Settings = m.settings }

func (m *learner) Predictor(weights []float32) model.Predictor {
	return &predictor{newWalker(m), weights}
}

func (m *learner) note(weights []float32, which int) float64 {
	return float64(m.notes.Of(weights)[which])
}

// code returns environment env's part of codes.
func (m *learner) code(codes []float32, env int) []float32 {
	return codes[env*m.CodeSize():][:m.CodeSize()]
}

// sized returns the first value for numbers, and the second for fields.
func (m *learner) sized(numbers, fields int) int {
	if m.shape.IsField() {
		return fields
	}
	return numbers
}

type sequential struct{ *learner }

func (m sequential) WindowGaps() int { return m.memory() }

// memory returns the most measurements that a forecast reads.
func (m *learner) memory() int { return m.sized(128, 24) }

// common is the sharing of a model without codes.
type common struct{}

func (common) codeSize() int                            { return 0 }
func (common) weights(_, shared, _ []float32) []float32 { return shared }
func (common) restrain(_, _, _ model.Params)            {}

func (common) backward(sharedGrad, _, _, _, grad []float32) { kernels.AddScaled(sharedGrad, 1, grad) }

func (common) adapt(*walker, []float32, []track, *model.Code) model.Code { return model.Code{} }
