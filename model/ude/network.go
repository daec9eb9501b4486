package ude

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/stored"
)

const (
	defaultWidth, defaultDepth = 8, 2
	defaultActivation          = "silu"
	// startOutput keeps the first field close to its known terms.
	startOutput = 0.1
)

// An activation sets y and its slope from x, which it may overwrite.
type activation func(y, slope, x []float64)

var activations = map[string]activation{"silu": kernels.SiLU[float64], "tanh": kernels.Tanh[float64], "rbf": gaussian}

func gaussian(y, slope, x []float64) {
	for i, v := range x {
		slope[i], x[i] = -2*v, -v*v
	}
	kernels.Exp(y, x)
	kernels.Mul(slope, slope, y)
}

// A network is a perceptron with an output for each call of nn that has its arguments.
type network struct {
	stored.Network
	inputs, outputs []int // among the law's variables
	layers          []layer
	activate        activation
}

// A layer's weights lie among the coordinates, as a row for each output that ends in its bias.
type layer struct{ offset, in, out int }

func (l layer) size() int { return l.out * (l.in + 1) }

func (l layer) row(weights []float64, i int) []float64 { return weights[l.offset+i*(l.in+1):][:l.in+1] }

// describeNetworks returns the networks of a stored model, or else one for each list of arguments that nn has.
func (m *ude) describeNetworks(s model.Settings) (networks []stored.Network) {
	if m.data.Units != nil {
		return m.data.Units.Law.Networks
	}
	for call, part := range m.Parts {
		i := slices.IndexFunc(networks, func(n stored.Network) bool { return slices.Equal(n.Inputs, part.Args) })
		if i < 0 {
			i, networks = len(networks), append(networks, stored.Network{Inputs: part.Args, Activation: cmp.Or(s.Activation, defaultActivation)})
		}
		networks[i].Calls = append(networks[i].Calls, call)
	}
	variables := m.Variables()
	for i := range networks {
		n := &networks[i]
		for _, name := range n.Inputs {
			centre, scale := m.standardise(slices.Index(variables, name))
			n.Scales = append(n.Scales, stored.Scale{Zero: centre, Size: scale})
		}
		width := cmp.Or(s.Width, max(defaultWidth, min(2*len(n.Calls), 2*defaultWidth)))
		n.Widths = slices.Repeat([]int{width}, cmp.Or(s.Depth, defaultDepth))
	}
	return networks
}

func checkActivation(name string) error {
	if activations[name] == nil {
		return fmt.Errorf("model.activation is %q; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(activations)), ", "))
	}
	return nil
}

// addNetwork gives a network's weights their places among the coordinates.
func (m *ude) addNetwork(d stored.Network) error {
	if err := checkActivation(d.Activation); err != nil {
		return err
	}
	unfit := errors.New("a network does not fit the calls of nn in the equations")
	if len(d.Calls) == 0 || len(d.Scales) != len(d.Inputs) {
		return unfit
	}
	n, variables := network{Network: d, activate: activations[d.Activation]}, m.Variables()
	for _, call := range d.Calls {
		if call < 0 || call >= len(m.Parts) || !slices.Equal(m.Parts[call].Args, d.Inputs) {
			return unfit
		}
		n.outputs = append(n.outputs, m.FirstPart()+call)
	}
	for _, name := range d.Inputs {
		n.inputs = append(n.inputs, slices.Index(variables, name))
	}
	in := len(n.inputs)
	for _, out := range append(slices.Clone(d.Widths), len(n.outputs)) {
		if out < 1 || out > maxGlobals {
			return unfit
		}
		l := layer{m.globals, in, out}
		n.layers, m.globals, in = append(n.layers, l), m.globals+l.size(), out
	}
	m.networks = append(m.networks, n)
	return nil
}

// standardise returns the middle and the spread of a variable that a network may see.
func (m *ude) standardise(at int) (centre, scale float64) {
	values := m.data.Times
	switch {
	case at < len(m.States):
		if c := m.Channel(at); c >= 0 && !m.logged[c] {
			centre = m.units.Mean[c]
		}
		return centre, m.Spreads[at]
	case at < m.FirstCovariate():
		values = m.data.Inputs[at-m.FirstInput()]
	case at < m.AmountAt():
		values = m.data.Covariates[at-m.FirstCovariate()]
	}
	return values.Mean, cmp.Or(values.SD(), m.Sizes[at])
}

// draw sets the network's weights at random.
func (n network) draw(weights []float64, r *rand.Rand) {
	const biasSpread = 0.5
	for k, l := range n.layers {
		gain := 1.0
		if k == len(n.layers)-1 {
			gain = startOutput
		}
		for i := range l.out {
			row := l.row(weights, i)
			for j := range l.in {
				row[j] = gain * r.NormFloat64() / math.Sqrt(float64(l.in))
			}
			row[l.in] = gain * biasSpread * r.NormFloat64()
		}
	}
}

// A pass holds what a network's layers computed. The layers are too small for
// the vector kernels to pay.
type pass struct {
	network
	values, slopes, adjoints [][]float64 // of each layer's input, and last of the output
}

func (n network) newPass() pass {
	p := pass{network: n}
	for _, l := range append(slices.Clone(n.layers), layer{in: len(n.outputs)}) {
		p.values, p.slopes, p.adjoints = append(p.values, make([]float64, l.in)), append(p.slopes, make([]float64, l.in)), append(p.adjoints, make([]float64, l.in))
	}
	return p
}

// forward sets the outputs among the variables, in units of their sizes.
func (p *pass) forward(variables, sizes, weights []float64) {
	for j, at := range p.inputs {
		p.values[0][j] = (variables[at] - p.Scales[j].Zero) / p.Scales[j].Size
	}
	for k, l := range p.layers {
		x, sums := p.values[k], p.adjoints[k+1]
		for i := range sums {
			row := l.row(weights, i)
			sum := row[len(x)]
			for j, v := range x {
				sum += row[j] * v
			}
			sums[i] = sum
		}
		if k < len(p.layers)-1 {
			p.activate(p.values[k+1], p.slopes[k+1], sums)
		}
	}
	for i, at := range p.outputs {
		variables[at] = sizes[at] * p.adjoints[len(p.layers)][i]
	}
}

// backward carries a gradient by the variables from the outputs on to the inputs.
// Unless byWeight is nil, it sets the network's part of it, which must be zero.
func (p *pass) backward(gradient, byWeight, sizes, weights []float64) {
	used := false
	for i, at := range p.outputs {
		p.adjoints[len(p.layers)][i], used = sizes[at]*gradient[at], used || gradient[at] != 0
	}
	if !used {
		return
	}
	for k, l := range slices.Backward(p.layers) {
		x, back := p.values[k], p.adjoints[k]
		clear(back)
		for i, g := range p.adjoints[k+1] {
			if k < len(p.layers)-1 {
				g *= p.slopes[k+1][i]
			}
			if g == 0 {
				continue
			}
			for j, w := range l.row(weights, i)[:len(back)] {
				back[j] += g * w
			}
			if byWeight != nil {
				row := l.row(byWeight, i)
				for j, v := range x {
					row[j] = g * v
				}
				row[len(x)] = g
			}
		}
	}
	for j, at := range p.inputs {
		gradient[at] += p.adjoints[0][j] / p.Scales[j].Size
	}
}
