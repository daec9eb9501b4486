package baseline

import (
	"cmp"

	"condp/internal/autodiff"
	"condp/model"
	"condp/model/internal/network"
)

// NewGRU returns a recurrent network of gated recurrent units (Cho et al. 2014).
func NewGRU(s model.Settings, data model.Summary) (model.Model, error) {
	return newRecurrent(s, data, (*learner).addGRU), nil
}

// NewLSTM returns a long short-term memory (Hochreiter and Schmidhuber 1997).
func NewLSTM(s model.Settings, data model.Summary) (model.Model, error) {
	return newRecurrent(s, data, (*learner).addLSTM), nil
}

// A recurrence updates a memory from an input. The memory's first rows are its output.
type recurrence interface {
	rows() int
	update(p *pass, memory, x autodiff.Var) autodiff.Var
}

// recurrent dynamics read (value, mask, Δt) at each move, with their own forecast
// as the value where none was measured. They predict the change over Δt, divided
// by Δt, so that a forecast is continuous in time.
type recurrent struct {
	reader
	recurrence recurrence
	head       perceptron
	width      int
}

func newRecurrent(s model.Settings, data model.Summary, addRecurrence func(m *learner, in, width int) recurrence) model.Model {
	m := newLearner(data)
	s.Width = cmp.Or(s.Width, m.sized(48, 16))
	r := &recurrent{reader: m.newReader(), width: s.Width}
	r.recurrence = addRecurrence(m, r.size()+1, r.width)
	r.head = m.addPerceptron("head", r.size()+1+r.width, r.width, 1, m.shape.Channels)
	return m.finish(s, design{dynamics: r, hidden: r.recurrence.rows(), discrete: true, rate: 0.01})
}

func (r *recurrent) step(p *pass, state autodiff.Var, in input) autodiff.Var {
	const spanGain = 4 // brings the longest move to about one
	channels := r.space.shape.Channels
	x, read := r.read(p, p.Rows(state, 0, channels), in)
	spans := p.perLane(x, in, func(mv move) float64 { return mv.span })
	read = p.Stack(read, p.Scale(spanGain, p.Rows(spans, 0, 1)))
	memory := r.recurrence.update(p, p.Rows(state, channels, r.recurrence.rows()), read)
	return p.Stack(p.AddMul(x, spans, r.head.apply(p, p.Stack(read, p.Rows(memory, 0, r.width)))), memory)
}

// A reader makes a recurrence's input: the features of the channels, their masks, and
// how far each measurement lies from its forecast.
type reader struct {
	space *space
	clip  float32
}

func (m *learner) newReader() reader { return reader{newSpace(m.shape), m.clip} }

func (r reader) size() int { return r.space.size() + 2*r.space.shape.Channels }

// read returns the channels with the measurements taken in, and the input.
func (r reader) read(p *pass, forecast autodiff.Var, in input) (x, read autodiff.Var) {
	const innovationGain = 3
	x, mask := p.observe(forecast, in), in.mask
	if mask == autodiff.None {
		mask, _ = p.Const(p.Shape(x))
	}
	innovation := p.Tanh(p.Combine([]float32{innovationGain, -innovationGain}, x, forecast))
	return x, p.Stack(r.space.features(p, p.Clip(x, -r.clip, r.clip)), mask, innovation)
}

// gates records the sigmoids of a tanh layer's doubled sums.
func gates(p *pass, x autodiff.Var, l network.Layer) autodiff.Var {
	return p.Shift(p.Scale(0.5, p.Apply(x, l)), 0.5)
}

// gateGain starts gates well short of saturation.
const gateGain = 0.5

type gru struct {
	gates, candidate network.Layer
	width            int
}

func (m *learner) addGRU(in, width int) recurrence {
	return &gru{
		m.layout.AddLayer("gru.gates", in+width, 2*width, autodiff.Tanh, gateGain),
		m.layout.AddLayer("gru.candidate", in+width, width, autodiff.Tanh, 1), width,
	}
}

func (c *gru) rows() int { return c.width }

func (c *gru) update(p *pass, h, x autodiff.Var) autodiff.Var {
	g := gates(p, p.Stack(x, h), c.gates)
	reset, update := p.Rows(g, 0, c.width), p.Rows(g, c.width, c.width)
	return p.AddMul(h, update, p.Sub(p.Apply(p.Stack(x, p.Mul(reset, h)), c.candidate), h))
}

type lstm struct {
	gates, forget, candidate network.Layer
	width                    int
}

func (m *learner) addLSTM(in, width int) recurrence {
	return &lstm{
		m.layout.AddLayer("lstm.gates", in+width, 2*width, autodiff.Tanh, gateGain),
		m.layout.AddLayer("lstm.forget", in+width, width, autodiff.Tanh, gateGain),
		m.layout.AddLayer("lstm.candidate", in+width, width, autodiff.Tanh, 1), width,
	}
}

func (c *lstm) rows() int { return 2 * c.width }

func (c *lstm) update(p *pass, memory, x autodiff.Var) autodiff.Var {
	x = p.Stack(x, p.Rows(memory, 0, c.width))
	g := gates(p, x, c.gates)
	kept := p.Mul(gates(p, x, c.forget), p.Rows(memory, c.width, c.width))
	stored := p.AddMul(kept, p.Rows(g, 0, c.width), p.Apply(x, c.candidate))
	return p.Stack(p.Mul(p.Rows(g, c.width, c.width), p.Tanh(stored)), stored)
}
