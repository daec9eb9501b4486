package baseline

import (
	"cmp"
	"strconv"

	"condp/internal/autodiff"
	"condp/model"
	"condp/model/internal/network"
)

// A perceptron is layers of swish units, and a linear layer that starts at zero.
// On a grid a linear path runs beside them, as in a Fourier neural operator.
type perceptron struct {
	layers []network.Layer
	last   network.Layer
	bypass network.Slot // empty for numbers
}

func (m *learner) addPerceptron(name string, in, width, depth, out int) perceptron {
	var n perceptron
	if m.shape.IsField() {
		n.bypass = m.layout.Add(name+".bypass", out, in, 0)
	}
	first := m.layout.Size
	for i := range depth {
		n.layers, in = append(n.layers, m.layout.AddLayer(name+"."+strconv.Itoa(i), in, width, autodiff.SiLU, 1)), width
	}
	n.last = m.layout.AddLayer(name+".last", in, out, autodiff.Linear, 0)
	m.cast(inner, first, n.last.Weight.Offset)
	m.cast(outer, n.last.Weight.Offset, n.last.Weight.End())
	return n
}

func (n *perceptron) apply(p *pass, x autodiff.Var) autodiff.Var {
	y := p.Apply(p.Apply(x, n.layers...), n.last)
	if n.bypass.Rows == 0 {
		return y
	}
	return p.Add(y, p.Dense(p.Var(n.bypass), autodiff.None, x, autodiff.Linear))
}

// A neuralField is a perceptron over the space's features.
type neuralField struct {
	perceptron
	space *space
	clip  float32
}

// fieldWidth returns the width of a neural field. CoDA's is 64; with few channels
// or a grid, a narrower one learns more from the same work.
func (m *learner) fieldWidth(s model.Settings) int {
	return cmp.Or(s.Width, m.sized(min(max(16*m.shape.Channels, 32), 64), 24))
}

func (m *learner) addNeuralField(name string, width int) *neuralField {
	s := newSpace(m.shape)
	return &neuralField{m.addPerceptron(name, s.size(), width, m.sized(3, 2), m.shape.Channels), s, m.clip}
}

func (f *neuralField) rate(p *pass, z autodiff.Var) autodiff.Var {
	return f.apply(p, f.space.features(p, p.Clip(z, -f.clip, f.clip)))
}
