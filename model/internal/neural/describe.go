package neural

import (
	"slices"

	"github.com/samber/lo"

	"condp/internal/dynamics"
	"condp/model/internal/network"
	"condp/numerics/equation"
)

// Fields makes the predictor a [dynamics.Describer], unless it is of a grid. The control is the code alone.
func (p *predictor) Fields(data dynamics.Data) []*dynamics.Field {
	b, ok := p.backbone.(*vector)
	if !ok {
		return nil
	}
	s := network.Sketch{Field: dynamics.New(data, "a neural field", p.States-p.Space.Channels, p.codeSize), Weights: p.weights}
	scales := s.Scales(p.Mean, p.SD)
	z := s.Standardised(scales, max(b.clip, p.trusted))
	s.SetRates(scales, b.describeOutputs(s, b.describeLast(s), z, z, nil), p.Time)
	for i := p.Space.Channels; i < p.States; i++ {
		s.Initials[i] = equation.Num(0)
	}
	return []*dynamics.Field{s.Field}
}

// describeLast returns W₀ + Σ u_k·W_k.
func (b *vector) describeLast(s network.Sketch) *equation.Expr {
	stack, size := dynamics.Array{Shape: []int{b.outputs, b.last.Cols, b.codeSize + 1}}, b.outputs*b.last.Cols
	for i := range size {
		for k := range b.codeSize + 1 {
			stack.Values = append(stack.Values, float64(b.last.Of(s.Weights)[k*size+i]))
		}
	}
	return s.Add("last", dynamics.Product{Array: s.Add("last_weights", stack), Vector: s.Add("control", dynamics.Stack{equation.Num(1), dynamics.Code})})
}

// describeOutputs follows [vectorField.features] and [vectorField.mix]. seen masks the monomials, unless it is nil.
func (b *vector) describeOutputs(s network.Sketch, last, z, plain *equation.Expr, seen []bool) *equation.Expr {
	features := s.Add("features", slices.Concat(dynamics.Stack{equation.Num(1), plain}, s.Products(&b.squares, plain), dynamics.Stack{s.Units(b.units, b.warps, z)}))
	return s.Add("out", dynamics.Product{Array: last, Vector: describeMasked(s, features, b.last.Cols, seen)})
}

// describeMasked returns a vector of some length with a zero for each of its first elements that is not seen.
func describeMasked(s network.Sketch, v *equation.Expr, length int, seen []bool) *equation.Expr {
	if !slices.Contains(seen, false) {
		return v
	}
	mask := lo.Times(length, func(i int) float64 { return lo.Ternary(i >= len(seen) || seen[i], 1.0, 0) })
	return s.Let("masked", "a*b", s.Vector("mask", mask), v)
}

// Fields follows [knownField].
func (in informed) Fields(dynamics.Data) []*dynamics.Field {
	k, b := in.known, in.backbone.(*vector)
	s := network.Sketch{Field: dynamics.FromLaw(k.Law, "equations"), Weights: in.weights}
	s.Values = func(mean, _ []float64) (values []float64) {
		code := in.centred(1)
		copy(code.Mean, mean)
		for i, axis := range k.Axes {
			move, _ := in.coordinate(i, code)
			value, _ := axis.Value(axis.Start + move)
			values = append(values, value)
		}
		return append(values, code.Mean[:min(len(k.Parts), 1)*in.codeSize]...)
	}
	if len(k.Parts) == 0 {
		return []*dynamics.Field{s.Field}
	}
	s.Kind = "equations with a neural field"
	scales, origins, stretches := s.Scales(in.Mean, in.SD), make([]float64, in.States), make([]float64, in.States)
	for i := range scales {
		origins[i], stretches[i] = in.monomialScale(i)
		if i >= in.Space.Channels {
			scales[i].Size = k.Spreads[i]
		}
	}
	z, last := s.Standardised(scales, max(b.clip, in.trusted)), b.describeLast(s)
	s.Notes[len(s.Notes)-1] += " The run's forecasts hold the written terms constant there too, which this does not."
	plain := s.Let("plain", "a + b*c", s.Vector("origins", origins), s.Vector("stretches", stretches), z)
	for _, sight := range k.sights {
		outputs := b.describeOutputs(s, last, describeMasked(s, z, in.States, sight.states), describeMasked(s, plain, in.States, sight.states), sight.monomials)
		for _, part := range sight.parts {
			s.Steps[k.Parts[part].Name] = dynamics.Formula{Expr: dynamics.Expr("a*b", k.Sizes[in.States+len(k.Parameters)+part], s.Element(outputs, part))}
		}
	}
	return []*dynamics.Field{s.Field}
}
