package baseline

import (
	"fmt"
	"slices"

	described "condp/internal/dynamics"
	"condp/model/internal/flat"
	"condp/model/internal/network"
	"condp/numerics/equation"
)

// Fields makes the predictor a [described.Describer], if it is a flow of numbers.
func (p *predictor) Fields(data described.Data) []*described.Field {
	moving, ok := p.dynamics.(flow)
	if !ok || p.shape.IsField() {
		return nil
	}
	s := network.Sketch{Field: described.New(data, "a baseline's network", 0, p.CodeSize()), Weights: p.shared}
	switch sharing := p.sharing.(type) {
	case hyper:
		columns := described.Array{Shape: []int{sharing.size, sharing.codes + 1}}
		for i := range sharing.size {
			for k := range sharing.codes + 1 {
				columns.Values = append(columns.Values, float64(p.shared[k*sharing.size+i]))
			}
		}
		s.Own = s.Add("theta", described.Product{Array: s.Add("hyper", columns), Vector: s.Add("control", described.Stack{equation.Num(1), described.Code})})
	case *leads:
		s.Own, s.First = s.Let("theta", "a + b", s.Vector("common", flat.Converted[float64](p.shared[sharing.from:sharing.to])), described.Code), sharing.from
	}
	scales := s.Scales(p.Mean, p.SD)
	z := s.Standardised(scales, float64(p.clip))
	var rates *equation.Expr
	switch f := moving.field.(type) {
	case *neuralField:
		rates = f.describe(s, "field", z)
	case *leads:
		rates = s.Let("out", "a + b", f.shared.describe(s, "shared", z), f.own.describe(s, "own", z))
	case *polyField:
		rates = s.Apply("out", f.last, s.Add("features", slices.Concat(described.Stack{z}, s.Products(&f.squares, z), described.Stack{s.Units(f.units, f.warps, z)})))
	default:
		return nil
	}
	s.SetRates(scales, rates, p.Time)
	return []*described.Field{s.Field}
}

func (n *perceptron) describe(s network.Sketch, name string, x *equation.Expr) *equation.Expr {
	for k, l := range n.layers {
		x = s.Apply(fmt.Sprint(name, k+1), l, x)
	}
	return s.Apply(name+"_out", n.last, x)
}
