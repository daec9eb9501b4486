package neural

import (
	"cmp"
	"errors"
	"fmt"

	"condp/internal/spectral"
	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/fourier"
	"condp/model/internal/network"
	"condp/model/internal/newton"
	"condp/numerics/random"
)

const (
	// MaxChannels bounds the filter, whose cost grows with its cube.
	MaxChannels = 64
	// maxDraws is far more than any build stores.
	maxDraws = 1024
	// startCodeSpread breaks the symmetry between the elements of a code.
	startCodeSpread = 0.3
	// startSteps is the solver's fewest steps in a mean gap, but for a rough fit. With
	// fewer, the field would learn to make up for the solver instead of the law.
	startSteps = 5
	// startMisfit is the variance that a mean gap is first taken to add.
	startMisfit = 0.1
)

// process is the model's architecture.
type process struct {
	attention.Units
	codeSize, envs, gaps int
	fieldWidth           int // of the field's network
	effort               float64

	known    *known // nil without equations
	layout   network.Layout
	backbone backbone         // its weights come first
	field    newton.Structure // of those weights
	recipe   recipe
	encoder  attention.Encoder
	initial  []network.Layer // the initial encoder (2)
	// The decoder (7) shows the state's measured channels, with these logarithms
	// of standard deviations: of a measurement, and of the process noise in a unit of time.
	measurement, processNoise network.Slot
	step                      network.Slot // the solver's longest step
	bandScale                 network.Slot // multiplies every band
	draws                     network.Slot // from the posterior of the weights: see [posteriorTask]
	stages                    []model.Stage
}

// newProcess returns CoNDP with its neural field.
func newProcess(s model.Settings, data model.Summary) (*process, error) {
	if data.Shape.Channels > MaxChannels {
		return nil, fmt.Errorf("the data have %d channels, and the limit is %d; choose some with --state, or give --grid if they are a field", data.Shape.Channels, MaxChannels)
	}
	if data.Shape.IsField() && (s.Hidden > 0 || data.Shape.Points() == 1) {
		return nil, errors.New("a grid needs at least two points, and cannot have hidden states; leave out --grid or model.hidden")
	}
	if err := fourier.Check(data.Shape.Grid); err != nil {
		return nil, fmt.Errorf("%w\nLeave out model.code_size and model.width, which ask for the neural field, or average the field down", err)
	}
	known, err := newKnown(s, data)
	if err != nil {
		return nil, err
	} else if known != nil {
		s.Hidden = len(known.States) - data.Shape.Channels
	}
	m := &process{
		Units: attention.NewUnits(data, s.Hidden), known: known,
		codeSize: cmp.Or(s.CodeSize, attention.DefaultCodeSize), envs: data.Environments, gaps: data.Gaps.Count, effort: cmp.Or(s.Effort, 1),
	}
	if data.Shape.IsField() {
		m.backbone = newGrid(m, s.Width, spectral.Boundary(s.Field.Boundary))
	} else {
		m.backbone = newVector(m, s.Width)
	}
	m.recipe, m.field = m.backbone.recipe().under(s), m.backbone.structure()
	m.encoder = attention.New(&m.layout, m.TokenSize(), m.codeSize, m.codeSize, m.Gap)
	m.initial = newInitialEncoder(&m.layout, m.States)
	m.measurement = m.layout.Add("decoder.measurement", m.States, 1, 0)
	m.processNoise = m.layout.Add("decoder.drift", m.States, 1, 0)
	m.bandScale = m.layout.Add("decoder.band_scale", 1, 1, 0)
	m.step = m.layout.Add("solver.step", 1, 1, 0)
	if b, ok := m.backbone.(*vector); ok {
		draws := posteriorDraws
		if data.Units != nil {
			draws = data.Units.Draws
		}
		if draws < 0 || draws > maxDraws {
			return nil, fmt.Errorf("its field cannot have %d draws", draws)
		}
		m.draws = m.layout.Add("field.posterior", draws, b.uncertain()+b.outputs*b.ends(), 0)
	}
	m.stages = m.schedule(!s.AlwaysTuned)
	return m, nil
}

func (m *process) Blocks() []model.Block { return m.layout.Blocks }
func (m *process) CodeSize() int         { return m.codeSize }
func (m *process) Stages() []model.Stage { return m.stages }

func (m *process) Start(seed uint64) model.Params {
	p := model.Params{Weights: m.layout.Draw(random.NewKey(seed, "weights")), Codes: make([]float32, m.envs*m.codeSize)}
	m.backbone.start(p.Weights)
	for c := range m.States {
		noise := startMisfit / 2
		if c >= m.Space.Channels {
			noise = 0 // nothing measures a hidden state
		}
		m.setNoise(p.Weights, c, noise, startMisfit)
	}
	p.Weights[m.bandScale.Offset], p.Weights[m.step.Offset] = 1, m.startStep()
	r := random.NewKey(seed, "codes").Rand()
	for i := range p.Codes {
		p.Codes[i] = float32(startCodeSpread * r.NormFloat64())
	}
	return p
}

// Record adds the sizes that the model chose, and the units of any equations.
func (m *process) Record(t *model.Trained, _ []float32) {
	t.Settings.CodeSize, t.Settings.Width = m.codeSize, m.fieldWidth
	t.Description.Units.Draws = m.draws.Rows
	if m.known != nil {
		t.Description.Units.Law = m.known.Stored()
	}
}

func (m *process) Predictor(weights []float32) model.Predictor {
	p := &predictor{engine: newEngine(m), weights: weights, graph: newGraph[float32](m)}
	p.predicts = true
	if m.hasPosterior() {
		p.trusted = m.backbone.(*vector).trustedReach(weights)
	}
	if m.known != nil {
		return newInformed(p)
	}
	return p
}
