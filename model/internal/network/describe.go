package network

import (
	"fmt"
	"slices"

	"condp/internal/autodiff"
	"condp/internal/dynamics"
	"condp/model/internal/flat"
	"condp/numerics/equation"
)

// A Sketch adds layers to a description, as a [View] does to a tape.
type Sketch struct {
	*dynamics.Field
	Weights []float32
	// Own, unless it is nil, is the vector of an environment's weights. It takes the place of those from First on.
	Own   *equation.Expr
	First int
}

// Slot returns a matrix, or a vector if it is a bias.
func (s Sketch) Slot(name string, slot Slot, shape ...int) *equation.Expr {
	if s.Own != nil && slot.Offset >= s.First {
		return s.Add(name, dynamics.Part{Vector: s.Own, From: slot.Offset - s.First, Shape: shape})
	}
	return s.Add(name, dynamics.Array{Values: flat.Converted[float64](slot.Of(s.Weights)), Shape: shape})
}

// Apply adds a layer.
func (s Sketch) Apply(name string, l Layer, x *equation.Expr) *equation.Expr {
	activation := map[autodiff.Activation]string{autodiff.SiLU: "silu", autodiff.Tanh: "tanh"}[l.Activation]
	return s.Layer(name, s.Slot(name+"_weights", l.Weight, l.Weight.Rows, l.Weight.Cols), s.Slot(name+"_bias", l.Bias, l.Bias.Rows), x, activation)
}

// Vector adds a constant.
func (s Sketch) Vector(name string, values []float64) *equation.Expr {
	return s.Add(name, dynamics.Array{Values: values, Shape: []int{len(values)}})
}

// Units adds the gated units of a standardised state, as [ApplyUnits] does of its warps.
func (s Sketch) Units(u Units, warps []Warp, z *equation.Expr) *equation.Expr {
	var slopes, offsets, gains []float64
	for _, w := range warps {
		slopes, offsets, gains = append(slopes, w.Slope), append(offsets, w.Offset), append(gains, w.Gain)
	}
	argument := s.Let("argument", "min(max(a*b + c, d), e)", s.Vector("warp_slopes", slopes), z, s.Vector("warp_offsets", offsets), WarpFloor, WarpCeiling)
	warped := s.Let("warped", "a*log(b) - c", s.Vector("warp_gains", gains), argument, float64(GateRange))
	return s.Let("units", "a*b", s.Apply("gate", u.Gate, warped), s.Apply("gain", u.Gain, z))
}

// Products returns those of some pairs of the elements of z.
func (s Sketch) Products(pairs *autodiff.Pairs, z *equation.Expr) (products []*equation.Expr) {
	for _, pair := range pairs.Factors() {
		products = append(products, dynamics.Expr("a*b", s.Element(z, pair[0]), s.Element(z, pair[1])))
	}
	return products
}

// Scales returns that of each state. A hidden one is in the model's units.
func (s Sketch) Scales(means, sds []float64) []dynamics.Scale {
	scales := slices.Repeat([]dynamics.Scale{{Size: 1}}, len(s.States))
	for c := range means {
		scales[c] = dynamics.Scale{Zero: means[c], Size: sds[c], Log: s.IsLogged(c)}
	}
	return scales
}

// Standardised returns the vector of the states in the model's units, within a limit.
func (s Sketch) Standardised(scales []dynamics.Scale, limit float64) *equation.Expr {
	var states dynamics.Stack
	for i, name := range s.States {
		states = append(states, scales[i].In(equation.Var(name)))
	}
	s.Notes = append(s.Notes, fmt.Sprintf("The network is constant beyond %.3g standard deviations from the data's mean.", limit))
	return s.Let("z", "a", dynamics.Clip(s.Add("standard", states), limit))
}

// SetRates takes them from a vector in the model's units, whose unit of time is given.
func (s Sketch) SetRates(scales []dynamics.Scale, rates *equation.Expr, time float64) {
	for i, name := range s.States {
		s.Rates = append(s.Rates, scales[i].Change(equation.Var(name), dynamics.Expr("a/b", s.Element(rates, i), time)))
	}
}
