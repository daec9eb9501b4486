package baseline

import (
	"cmp"

	"github.com/samber/lo"

	"condp/internal/autodiff"
	"condp/model"
)

// NewODERNN returns an ODE-RNN (Rubanova et al. 2019): a state follows an ODE
// between measurements, and a GRU updates it at each. The channels are part of
// that state, which spares it a decoder's error.
func NewODERNN(s model.Settings, data model.Summary) (model.Model, error) {
	m := newLearner(data)
	s.Hidden, s.Width = cmp.Or(s.Hidden, m.sized(16, 4)), cmp.Or(s.Width, m.sized(48, 24))
	o := &odeRNN{reader: m.newReader(), hidden: s.Hidden}
	o.recurrence = m.addGRU(o.size(), o.hidden)
	o.field = m.addPerceptron("field", o.space.size()+o.hidden, s.Width, 2, m.shape.Channels+o.hidden)
	return m.finish(s, design{dynamics: o, hidden: o.hidden, rate: 0.01}), nil
}

type odeRNN struct {
	reader
	recurrence recurrence
	field      perceptron
	hidden     int
}

func (o *odeRNN) step(p *pass, state autodiff.Var, in input) autodiff.Var {
	if in.mask != autodiff.None {
		channels := o.space.shape.Channels
		x, read := o.read(p, p.Rows(state, 0, channels), in)
		h := p.Rows(state, channels, o.hidden)
		seen := p.perLane(h, in, func(mv move) float64 { return lo.Ternary(mv.seen != nil, 1.0, 0) })
		state = p.Stack(x, p.choose(seen, o.recurrence.update(p, h, read), h))
	}
	return p.solve(o, state, in)
}

func (o *odeRNN) rate(p *pass, z autodiff.Var) autodiff.Var {
	z = p.Clip(z, -o.clip, o.clip)
	if channels := o.space.shape.Channels; o.space.shape.IsField() {
		z = p.Stack(o.space.features(p, p.Rows(z, 0, channels)), p.Rows(z, channels, o.hidden))
	}
	return o.field.apply(p, z)
}
