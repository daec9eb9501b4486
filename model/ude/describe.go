package ude

import (
	"fmt"
	"slices"

	"condp/internal/dynamics"
	"condp/numerics/equation"
)

// Fields makes the predictor a [dynamics.Describer].
func (p *predictor) Fields(data dynamics.Data) []*dynamics.Field {
	f := dynamics.FromLaw(p.Law, "equations")
	// A law that CoNDP has found knows no names, nor that it was shown logarithms.
	if !slices.Equal(p.Channels, data.Channels) || !slices.Equal(p.Inputs, data.Inputs) || slices.Contains(data.Logged, true) != slices.Contains(p.logged, true) {
		law, err := dynamics.Renamed(p.Law, data)
		if err != nil {
			return nil
		}
		f = dynamics.FromLaw(law, "a law that the fit found")
	}
	for i, n := range p.networks {
		f.Kind = "equations with networks"
		p.describeNetwork(f, fmt.Sprint("nn", i+1), n)
	}
	f.Values = func(code, _ []float64) []float64 {
		coordinates, values := slices.Clone(p.fixed[:len(p.order)]), make([]float64, len(p.order))
		copy(coordinates, code)
		for i, u := range coordinates {
			values[p.order[i]], _ = p.axis(i).Value(u)
		}
		return values
	}
	if p.fit.Noise.Stochastic() {
		f.Notes = append(f.Notes, "The fit has process noise, so no one solution follows a whole recording.")
	}
	return []*dynamics.Field{f}
}

// describeNetwork adds the steps of [pass.forward].
func (p *predictor) describeNetwork(f *dynamics.Field, name string, n network) {
	var arguments dynamics.Stack
	for j, input := range n.Inputs {
		arguments = append(arguments, dynamics.Scale(n.Scales[j]).In(f.Resolved(equation.Var(input))))
	}
	x := f.Add(name+"_in", arguments)
	for k, l := range n.layers {
		weights, bias := dynamics.Array{Shape: []int{l.out, l.in}}, dynamics.Array{Shape: []int{l.out}}
		for i := range l.out {
			row := l.row(p.fixed, i)
			weights.Values, bias.Values = append(weights.Values, row[:l.in]...), append(bias.Values, row[l.in])
		}
		layer, activation := fmt.Sprint(name, "_layer", k+1), n.Activation
		if k == len(n.layers)-1 {
			layer, activation = name+"_out", ""
		}
		x = f.Layer(layer, f.Add(layer+"_weights", weights), f.Add(layer+"_bias", bias), x, activation)
	}
	for i, call := range n.Calls {
		f.Steps[p.Parts[call].Name] = dynamics.Formula{Expr: dynamics.Expr("a*b", p.Sizes[n.outputs[i]], f.Element(x, i))}
	}
}
