package baseline

import (
	"cmp"
	"strconv"

	"condp/model/internal/network"
	"condp/numerics/autodiff"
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
	for i := range depth {
		n.layers, in = append(n.layers, m.layout.AddLayer(name+"."+strconv.Itoa(i), in, width, autodiff.SiLU, 1)), width
	}
	n.last = m.layout.AddLayer(name+".last", in, out, autodiff.Linear, 0)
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

// addNeuralField appends CoDA's network for numbers, or one narrow enough for a grid.
func (m *learner) addNeuralField(name string, width int) *neuralField {
	s := newSpace(m.shape)
	return &neuralField{m.addPerceptron(name, s.size(), cmp.Or(width, m.sized(64, 24)), m.sized(3, 2), m.shape.Channels), s, m.clip}
}

func (f *neuralField) rate(p *pass, z autodiff.Var) autodiff.Var {
	return f.apply(p, f.space.features(p, p.Clip(z, -f.clip, f.clip)))
}
