package discovery

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/syntax"
	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
)

// A trial is a structure fitted to the measurements of a sample of environments.
type trial struct {
	structure structure            // with its constants in each environment
	known     []map[string]float64 // the known terms' parameters in each
	constants [][]constant         // of each formula
	system    *language.System
	law       *language.Law
	fitted    *ude.Fitted // nil if the equations cannot be solved
	cost      float64
}

// A constant is the parameter that stands for one. Its sign is written out, so that it is positive.
type constant struct {
	name string
	sign float64
}

func (c constant) expr() *equation.Expr {
	if c.sign < 0 {
		return equation.New(syntax.Neg, equation.Var(c.name))
	}
	return equation.Var(c.name)
}

// A comparison tries structures on a sample.
type comparison struct {
	*Search
	envs    []Environment
	spreads []float64 // of each channel
	values  float64
	// sparse means that the environments have too few values to fit a small structure each by itself. They
	// are then judged as a population, of which a constant has a mean and a spread.
	sparse  bool
	freedom float64 // the values, less what the starts and the known parameters take
	work    float64 // spent so far
	each    func(n int, do func(i int))
}

func (s *Search) newComparison(envs []Environment, each func(int, func(int))) *comparison {
	c := &comparison{Search: s, envs: envs, each: each}
	var data model.Summary
	for _, env := range envs {
		data.Merge(model.Summarise(model.Shape{Channels: len(s.law.Channels)}, env.Trajectories))
	}
	for _, moments := range data.Channels {
		c.spreads = append(c.spreads, moments.SD())
	}
	c.values = float64(data.Values())
	c.countFreedom()
	return c
}

// write gives a structure's constants names, and puts it in the equations.
func (c *comparison) write(structure structure, known []map[string]float64) trial {
	t := trial{structure: structure, known: known, cost: math.Inf(1)}
	taken := slices.Concat(c.law.Variables(), c.law.Channels)
	for _, line := range c.system.Definitions {
		taken = append(taken, line.Name)
	}
	fresh := namer("k", taken)
	var fillings []*equation.Expr
	var declared []language.Parameter
	for part, f := range structure {
		var named []constant
		var exprs []*equation.Expr
		for _, values := range f.Constants() {
			k := constant{fresh(), math.Copysign(1, floats.Sum(values))}
			p := language.NewParameter(k.name)
			p.Start = floats.Norm(values, 2) / math.Sqrt(float64(len(values)))
			named, exprs, declared = append(named, k), append(exprs, k.expr()), append(declared, p)
		}
		t.constants, fillings = append(t.constants, named), append(fillings, f.Expr(c.holes[part].Columns, exprs))
	}
	t.system = c.system.Filled(c.law, fillings)
	t.system.Parameters = append(t.system.Parameters, declared...)
	return t
}

// visit passes each of t's constants to see, with its values in the structure itself.
func (t trial) visit(see func(k constant, values []float64)) {
	for part, f := range t.structure {
		for i, values := range f.Constants() {
			see(t.constants[part][i], values)
		}
	}
}

// fit solves for t's parameters from their present values, and returns t with their new ones.
func (c *comparison) fit(t trial, effort float64) trial {
	var err error
	if t.law, err = t.system.Bind(c.Known.Columns); err != nil {
		return t
	}
	var measured [][]model.Trajectory
	var starts [][]float64
	for i, env := range c.envs {
		start := make([]float64, len(t.law.Parameters))
		for name, value := range t.known[i] {
			start[t.place(name)] = value
		}
		t.visit(func(k constant, values []float64) { start[t.place(k.name)] = k.sign * values[i] })
		measured, starts = append(measured, env.Trajectories), append(starts, start)
	}
	fitted, err := ude.Fit(t.law, measured, ude.Options{Starts: starts, Logged: c.Known.Logged, Effort: effort})
	if err != nil || fitted.Lost > 0 || !kernels.Finite(fitted.Misfit) {
		t.fitted, t.cost = nil, math.Inf(1)
		return t
	}
	t.fitted, t.known, t.structure = fitted, nil, slices.Clone(t.structure)
	for part, f := range t.structure {
		t.structure[part] = f.Clone()
	}
	for i, estimates := range fitted.Estimates {
		t.known = append(t.known, map[string]float64{})
		for _, p := range c.law.Parameters {
			t.known[i][p.Name] = estimates[t.place(p.Name)].Value
		}
		t.visit(func(k constant, values []float64) { values[i] = k.sign * estimates[t.place(k.name)].Value })
	}
	t.cost = c.cost(t)
	return t
}

func (t trial) place(parameter string) int {
	return slices.IndexFunc(t.law.Parameters, func(p language.Parameter) bool { return p.Name == parameter })
}
