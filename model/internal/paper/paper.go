package paper

import (
	"cmp"
	"math"

	"condp/internal/autodiff"
	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/network"
	"condp/numerics/random"
)

// The sizes of a variant, which the paper does not give.
const (
	variantStates = 8
	variantWidth  = 48
	// mixtures is the width of the control network's last hidden layer.
	mixtures = 4
	// A variant's solver takes steps of at most longestStep, in which a channel
	// moves by about that many standard deviations, and at least stepsInSpan in a
	// trajectory. Longer steps cost accuracy; the field learns to suit these.
	longestStep, stepsInSpan = 0.4, 24
	// maxHorizonSteps bounds the cost of a rollout in training.
	maxHorizonSteps = 64
)

// variant is the whole model, or one of the ablations.
type variant struct {
	attention.Units
	ablation
	latent, codeSize, controlSize, envs int
	fieldWidth                          int
	step                                float64 // the solver's
	horizon                             float64 // how far past t₀ training looks

	layout  network.Layout
	initial []network.Layer   // (2)
	printed *encoder          // (3) to (5)
	encoder attention.Encoder // takes its place in a stored model that has none
	// The control network (6) ends in a linear map from a few features c(u) to θᵉ:
	// the bias of the field's first layer, and its last layer W₀ + Σ c_k·W_k. That
	// map is folded into the field, which saves a copy of θᵉ for each lane.
	control []network.Layer
	field   []network.Layer // without an ODE, the network of z₀, u and t
	mixture *autodiff.Pairs
	decoder []network.Layer // (7)
	stages  []model.Stage
}

// An ablation says which parts a variant lacks.
type ablation struct{ noCode, noODE bool }

// New returns CoNDP with every part as the paper describes it.
func New(s model.Settings, data model.Summary) (model.Model, error) {
	return newVariant(s, data, ablation{}), nil
}

// NewNDP returns the paper's model without the code and the hypernetwork: a
// neural ODE process.
func NewNDP(s model.Settings, data model.Summary) (model.Model, error) {
	return newVariant(s, data, ablation{noCode: true}), nil
}

// NewNP returns the paper's model without the code, the hypernetwork and the
// ODE: a neural process.
func NewNP(s model.Settings, data model.Summary) (model.Model, error) {
	return newVariant(s, data, ablation{noCode: true, noODE: true}), nil
}

func newVariant(s model.Settings, data model.Summary, lacks ablation) *variant {
	const gain, quiet = 1.5, 0.1 // of a hidden layer, and of one that should start near zero
	m := &variant{
		Units: attention.NewUnits(data, 0), ablation: lacks, envs: data.Environments,
		latent: cmp.Or(s.Hidden, max(variantStates, data.Shape.Channels)), controlSize: cmp.Or(s.CodeSize, attention.DefaultCodeSize),
	}
	if !lacks.noCode {
		m.codeSize = m.controlSize
	}
	span := max(data.Spans.Mean/m.Time, m.Gap)
	m.step = min(longestStep, span/stepsInSpan)
	m.horizon = min(max(span/2, m.Gap), maxHorizonSteps*m.step)
	m.fieldWidth = cmp.Or(s.Width, variantWidth)
	l, width := &m.layout, m.fieldWidth
	perceptron := func(name string, in, hidden, out int, last float64) []network.Layer {
		return []network.Layer{
			l.AddLayer(name+".0", in, hidden, autodiff.SiLU, gain),
			l.AddLayer(name+".1", hidden, hidden, autodiff.SiLU, gain),
			l.AddLayer(name+".2", hidden, out, autodiff.Linear, last),
		}
	}
	values := m.Space.Width() + m.Space.Channels
	m.initial = perceptron("initial", values, attention.Width, 2*m.latent, 1)
	if data.Units == nil || data.Units.Printed {
		state := m.Space.Channels
		if m.Space.IsField() {
			state = m.TokenSize()
		}
		m.printed = newEncoder(l, max(state, leastWidth), m.codeSize, func(in int) []network.Layer {
			return perceptron("encoder.head", in, attention.Width, 2*m.controlSize, quiet)
		})
	} else {
		m.encoder = attention.New(l, m.TokenSize(), m.codeSize, m.controlSize, m.Gap)
	}
	if lacks.noODE {
		m.field = perceptron("solution", m.latent+m.controlSize+1, 2*width, m.latent, quiet)
	} else {
		m.control = []network.Layer{
			l.AddLayer("control.0", m.controlSize, attention.Width/2, autodiff.SiLU, 1),
			l.AddLayer("control.1", attention.Width/2, mixtures, autodiff.Linear, 1),
		}
		m.field = perceptron("field", m.latent+mixtures, width, (mixtures+1)*m.latent, quiet)
		m.mixture = autodiff.Mixture(mixtures+1, m.latent)
	}
	m.decoder = perceptron("decoder", m.latent, attention.Width, values, 0.5)
	m.stages = []model.Stage{{
		Name: "elbo", Rounds: 1 + max(2, int(math.Ceil(variantRounds*cmp.Or(s.Effort, 1)))),
		Steps: variantSteps, Rate: cmp.Or(s.Rate, variantRate), Task: variantTask{m},
	}}
	return m
}

func (m *variant) Blocks() []model.Block { return m.layout.Blocks }
func (m *variant) CodeSize() int         { return m.codeSize }
func (m *variant) Stages() []model.Stage { return m.stages }

// WindowGaps leaves room for a full context, and as many targets.
func (m *variant) WindowGaps() int { return 2 * attention.ContextSize }

func (m *variant) Start(seed uint64) model.Params {
	return model.Params{Weights: m.layout.Draw(random.NewKey(seed, "weights")), Codes: make([]float32, m.envs*m.codeSize)}
}

// Record adds the sizes that the model chose.
func (m *variant) Record(t *model.Trained, _ []float32) {
	t.Settings.CodeSize, t.Settings.Width, t.Settings.Hidden = m.controlSize, m.fieldWidth, m.latent
	t.Description.Units.Printed = m.printed != nil
}

func (m *variant) Predictor(weights []float32) model.Predictor {
	return &variantPredictor{variantGraph: newVariantGraph[float32](m), weights: weights}
}
