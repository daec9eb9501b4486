package terms

import (
	"fmt"
	"math"
	"slices"

	"condp/internal/dynamics"
	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/numerics/equation"
)

// Fields makes the predictor a [dynamics.Describer]. It follows [field.Set] and [field.Rates].
func (p *predictor) Fields(data dynamics.Data) []*dynamics.Field {
	f := dynamics.New(data, fmt.Sprintf("a library of %s terms", p.family), p.hidden, p.codeSize)
	scales := slices.Repeat([]dynamics.Scale{{Size: 1}}, p.states)
	for c, g := range p.channels {
		scales[c] = dynamics.Scale{Zero: g.Zero, Size: g.Size, Log: data.IsLogged(c)}
	}
	coordinates := p.describeOwn(f)
	w := f.Let("w", "b*(exp(a) - exp(-a))/2", coordinates, p.weightScale)
	pace := f.Let("pace", "exp(a)/b", f.Element(coordinates, p.pace), p.time)
	factors := p.describeFactors(f, scales, coordinates, pace)
	sums := slices.Repeat([]*equation.Expr{equation.Num(0)}, p.states)
	for k, t := range p.terms {
		term := f.Element(w, k)
		for _, factor := range []int{t.a, t.b} {
			if factor != 0 {
				term = dynamics.Expr("a*b", term, factors[factor])
			}
		}
		sums[t.state] = equation.Plus(sums[t.state], term)
	}
	for i, name := range f.States {
		f.Rates = append(f.Rates, scales[i].Change(equation.Var(name), dynamics.Expr("a*b", pace, f.Let(fmt.Sprint("terms", i+1), "a", sums[i]))))
		f.Initials[i] = scales[i].Out(f.Element(w, p.firstStart+i))
	}
	for r, route := range p.routes() {
		d := dynamics.Dose{Route: route.Number}
		for i, scale := range scales {
			d.Gains = append(d.Gains, dynamics.Expr("a*b*c", scale.Size/p.dose, f.Element(w, p.firstDose+r*p.states+i), dynamics.Amount))
		}
		f.Doses = append(f.Doses, d)
	}
	if p.waves > 0 {
		f.Notes = append(f.Notes, "The rates depend on the time since a trajectory's start, which is among an environment's values.")
	}
	return []*dynamics.Field{f}
}

// describeOwn returns an environment's coordinates.
func (p *predictor) describeOwn(f *dynamics.Field) *equation.Expr {
	design := dynamics.Stack{equation.Num(1)}
	for j, scale := range p.covariates {
		v := equation.Var(f.Covariates[j])
		if scale.Log {
			v = dynamics.Expr("max(a, b)", v, math.SmallestNonzeroFloat64)
		}
		if scale.Size == 0 {
			design = append(design, equation.Num(0))
		} else {
			design = append(design, dynamics.Clip(dynamics.Scale(scale).In(v), p.covariateLimit))
		}
	}
	array := func(name string, m dense.Matrix) *equation.Expr {
		return f.Add(name, dynamics.Array{Values: dense.Clone(m).Data, Shape: []int{m.Rows, m.Cols}})
	}
	mean := f.Add("mean", dynamics.Product{Array: array("fixed_effects", dense.T(kernels.Dense(p.fixed, len(design), p.weights))), Vector: f.Add("design", design)})
	return f.Layer("coordinates", array("basis", p.basis.Block(0, 0, p.weights, p.codeSize)), mean, dynamics.Code, "")
}

// describeFactors returns all but the first, which is 1.
func (p *predictor) describeFactors(f *dynamics.Field, scales []dynamics.Scale, coordinates, pace *equation.Expr) []*equation.Expr {
	factors := make([]*equation.Expr, p.waveFactor(p.waves))
	for i, name := range f.States {
		z := f.Let(fmt.Sprint("z", i+1), "a", scales[i].In(equation.Var(name)))
		clipped := f.Let(fmt.Sprint("clipped", i+1), "a", dynamics.Clip(z, p.bound))
		factors[p.stateFactor(i)], factors[p.boundedFactor(i)], factors[p.bentFactor(i)] = z, clipped, dynamics.Expr("a^2", clipped)
		if p.family == saturating {
			factors[p.bentFactor(i)] = f.Let(fmt.Sprint("saturated", i+1), "a/(b*exp(c) + abs(a))", z, p.kneeScale, f.Element(coordinates, p.firstKnee+i))
		}
	}
	for j, g := range p.inputs {
		factors[p.inputFactor(j)] = f.Let(fmt.Sprint("u", j+1), "a", dynamics.Scale(g.Scale).In(equation.Var(f.Inputs[j])))
	}
	phase := f.Let("phase", "a*min(max((b - c)*d/e, 0), 1)^f", math.Pi, dynamics.Time, dynamics.Origin, pace, p.span, p.clockPower)
	for k := range p.waves {
		factors[p.waveFactor(k)] = dynamics.Expr("cos(a*b)", float64(k+1), phase)
	}
	return factors
}
