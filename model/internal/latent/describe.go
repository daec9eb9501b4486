package latent

import (
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/dosing"
	"condp/internal/dynamics"
	"condp/model"
	"condp/model/internal/network"
	"condp/numerics/equation"
)

// Fields makes the predictor a [dynamics.Describer]. Its state is z and then u. It follows [graph.open] and [graph.advance].
func (p *predictor) Fields(data dynamics.Data) []*dynamics.Field {
	s := network.Sketch{Field: &dynamics.Field{Data: data, Kind: "a latent field", Share: 1, Steps: map[string]dynamics.Step{}, Values: p.describeCode}, Weights: p.weights}
	name := func(letter string, count int) []string {
		return lo.Times(count, func(i int) string { return data.Unused(fmt.Sprint(letter, i+1)) })
	}
	s.States = slices.Concat(name("z", p.States), name("u", p.Controls))
	var drivers dynamics.Stack
	for j, column := range slices.Concat(data.Inputs, data.Covariates) {
		drivers = append(drivers, dynamics.Clip(dynamics.Scale(slices.Concat(p.Inputs, p.Covariates)[j]).In(equation.Var(column)), farthest))
	}
	resumed := equation.Num(lo.Ternary(p.Starts, 0.0, 1))
	s.Initials = dynamics.Stack{s.Apply("first", p.start, s.Add("known", append(dynamics.Stack{dynamics.Code, resumed}, drivers...)))}

	z := s.Add("z", dynamics.Part{Vector: dynamics.State, Shape: []int{p.States}})
	u := s.Add("u", dynamics.Part{Vector: dynamics.State, From: p.States, Shape: []int{p.Controls}})
	x, still := s.Add("features", append(dynamics.Stack{dynamics.State}, drivers...)), slices.Repeat(dynamics.Stack{equation.Num(0)}, p.Controls)
	units := s.Let("units", "a*(1 + b)", s.Apply("hidden", p.hidden, x), s.Apply("gains", p.hyper, u))
	s.Rates = append(dynamics.Stack{dynamics.Expr("a*(b - (1 + c)/2*d)", pace/p.Latent.Step, s.Apply("push", p.push, units), s.Apply("leak", p.leak, units), z)}, still...)
	if p.data.Doses.Count > 0 {
		gains := dynamics.Stack{dynamics.Expr("a*b/c", s.Slot("dose_gains", p.dose, p.States), dynamics.Amount, p.Dose)}
		s.Doses = []dynamics.Dose{{Route: dosing.First, Gains: append(gains, still...)}}
		if len(p.data.Routes) > 0 {
			s.Doses[0].Route = p.data.Routes[0].Number
		}
	}

	readout := s.Add("readout", dynamics.Part{Vector: s.Apply("readout", p.readout, s.Apply("decoder", p.decoder, x)), Shape: []int{len(p.Channels)}})
	mean := s.Let("mean", "a + b", s.Apply("shortcut", p.shortcut, x), readout)
	var values dynamics.Stack
	for c, stored := range p.Channels {
		scale := dynamics.Scale{Zero: stored.Zero, Size: stored.Size, Log: data.IsLogged(c)}
		s.Observed = append(s.Observed, scale.Out(s.Element(mean, c)))
		low, high := p.plausible(c, -math.MaxFloat64), p.plausible(c, math.MaxFloat64)
		values = append(values, dynamics.Expr("min(max(a, b), c)", scale.In(s.Element(dynamics.Measured, c)), low, high))
	}
	s.Encoder = &dynamics.Encoder{States: p.describeEncoder(s, x, mean, values), Step: p.Latent.Step, Bound: farthest}
	return []*dynamics.Field{s.Field}
}

// describeEncoder follows [graph.encode].
func (p *predictor) describeEncoder(s network.Sketch, x, mean *equation.Expr, values dynamics.Stack) dynamics.Stack {
	value := s.Let("value", "a*b", dynamics.Seen, s.Add("standard", values))
	innovation := s.Let("innovation", "a*(b - c*d)", float64(innovationGain), value, dynamics.Seen, mean)
	read := s.Apply("reader", p.reader, s.Add("evidence", dynamics.Stack{x, dynamics.Seen, value, innovation}))
	return dynamics.Stack{dynamics.Expr("a + (1 + b)/2*(c - a)", dynamics.State, s.Apply("gate", p.gate, read), s.Apply("target", p.target, read))}
}

// describeCode returns what [graph.given] records: the means, and then the variances.
func (f *Field) describeCode(mean, precision []float64) []float64 {
	n, values := f.CodeSize, f.sumsOf(&model.Code{Mean: mean, Precision: precision})
	for i := range n {
		values[n+i] = 1 / (1 + values[n+i])
		values[i] *= values[n+i]
	}
	return values
}
