package identify

import (
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/internal/formula"
	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/syntax"
	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
)

// A trial is a structure fitted to the measurements of a sample of environments.
type trial struct {
	structure Structure            // with its constants in each environment
	known     []map[string]float64 // the known terms' parameters in each
	constants [][]constant         // of each formula
	system    *language.System
	law       *language.Law
	fitted    *ude.Fitted // nil if the equations cannot be solved
	ties      ties
	price     float64 // in nats, of all but its constants
	rounding  float64 // the nats that are added to its fit's misfit
	work      float64
}

// A constant is the parameter that stands for one, or has no name if it is unit. Its sign is written out, so that it is positive.
// One that follows another is sign·(ratio·name + offset), where it has those.
type constant struct {
	name, ratio, offset string
	sign                float64
}

func (c constant) expr() *equation.Expr {
	signed := func(e *equation.Expr) *equation.Expr { return lo.Ternary(c.sign < 0, equation.New(syntax.Neg, e), e) }
	switch name := equation.Var(c.name); {
	case c.offset != "":
		return signed(equation.New(syntax.Add, equation.New(syntax.Mul, equation.Var(c.ratio), name), equation.Var(c.offset)))
	case c.ratio != "":
		return equation.New(syntax.Mul, signed(equation.Var(c.ratio)), name)
	default:
		return signed(name)
	}
}

// write gives a structure's constants names, and puts it in the equations.
func (c *comparison) write(structure Structure, known []map[string]float64, tied ties) trial {
	t := trial{structure: structure, known: known, ties: tied, constants: make([][]constant, len(structure))}
	taken := slices.Concat(c.Law.Variables(), c.Law.Channels)
	for _, line := range slices.Concat(c.System.Definitions, c.System.Derived) {
		taken = append(taken, line.Name)
	}
	fresh := namer("k", taken)
	var declared []language.Parameter
	declare := func(start float64, isShared bool) string {
		p := language.NewParameter(fresh())
		p.Start, p.Shared = start, isShared
		declared = append(declared, p)
		return p.Name
	}
	for part, f := range structure {
		for i, values := range f.Constants() {
			k := constant{sign: math.Copysign(1, floats.Sum(values))}
			if own, isTied := tied[place{part, i}]; !isTied || own.kind == shared {
				k.name = declare(floats.Norm(values, 2)/math.Sqrt(float64(len(values))), isTied)
			}
			t.constants[part] = append(t.constants[part], k)
		}
	}
	var fillings []*equation.Expr
	for part, f := range structure {
		var exprs []*equation.Expr
		for i, values := range f.Constants() {
			k := &t.constants[part][i]
			switch own, isTied := tied[place{part, i}]; {
			case own.kind == scaled || own.kind == relative:
				k.name, k.ratio = t.constant(own.to).name, declare(floats.Norm(values, 2)/floats.Norm(structure.constant(own.to), 2), own.kind == scaled)
			case own.kind == affine:
				leader := t.constant(own.to)
				offset, ratio := stat.LinearRegression(structure.constant(own.to), values, nil, false)
				k.name, k.ratio, k.offset = leader.name, declare(k.sign*leader.sign*ratio, true), declare(k.sign*offset, true)
			case isTied && own.kind == equal && own.to != unit:
				earlier := t.constant(own.to)
				k.name, k.ratio, k.offset = earlier.name, earlier.ratio, earlier.offset
			}
			exprs = append(exprs, k.expr())
		}
		if tied[place{part, 0}].to == unit {
			f, exprs = formula.Formula{product(f[0].Factors...)}, nil
		}
		fillings = append(fillings, f.Expr(c.Holes[part].Columns, exprs))
	}
	t.system = c.System.Filled(c.Law, fillings)
	t.system.Parameters = append(t.system.Parameters, declared...)
	return t
}

func (t trial) constant(at place) constant { return t.constants[at.part][at.constant] }

// clone returns a copy of s with constants of its own.
func (s Structure) clone() Structure {
	return lo.Map(s, func(f formula.Formula, _ int) formula.Formula { return f.Clone() })
}

// constant returns the values of one in each environment.
func (s Structure) constant(at place) []float64 { return s[at.part].Constants()[at.constant] }

// visit passes each of t's fitted constants to see, with its values in the structure itself.
func (t trial) visit(see func(k constant, values []float64)) {
	for part, f := range t.structure {
		for i, values := range f.Constants() {
			if k := t.constants[part][i]; k.name != "" {
				see(k, values)
			}
		}
	}
}

// fit solves for t's parameters from their present values, and returns t with their new ones.
func (c *comparison) fit(t trial, effort float64) trial {
	var err error
	t.fitted = nil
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
		t.visit(func(k constant, values []float64) {
			if k.ratio == "" {
				start[t.place(k.name)] = k.sign * values[i]
			}
		})
		t.visit(func(k constant, values []float64) {
			if k.ratio == "" {
				return
			}
			ratio := t.place(k.ratio)
			start[ratio] = k.sign * values[i] / start[t.place(k.name)]
			if p := t.law.Parameters[ratio]; p.Shared || !kernels.Finite(start[ratio]) {
				start[ratio] = p.Start
			}
			if k.offset != "" {
				start[t.place(k.offset)] = t.law.Parameters[t.place(k.offset)].Start
			}
		})
		measured, starts = append(measured, env.Trajectories), append(starts, start)
	}
	options := c.options(effort)
	options.Starts, options.Spent = starts, &t.work
	fitted, err := ude.Fit(t.law, measured, options)
	if err != nil || fitted.Lost > 0 || !kernels.Finite(fitted.Misfit) {
		return t
	}
	t.fitted, t.known, t.structure = fitted, nil, t.structure.clone()
	for i, estimates := range fitted.Estimates {
		t.known = append(t.known, map[string]float64{})
		for _, p := range c.Law.Parameters {
			t.known[i][p.Name] = estimates[t.place(p.Name)].Value
		}
		t.visit(func(k constant, values []float64) {
			values[i] = k.sign * estimates[t.place(k.name)].Value
			if k.ratio != "" {
				values[i] *= estimates[t.place(k.ratio)].Value
			}
			if k.offset != "" {
				values[i] += k.sign * estimates[t.place(k.offset)].Value
			}
		})
	}
	t.rounding, t.price = c.rounding(t), c.structurePrice(t.structure, t.ties)
	for part, f := range t.structure {
		t.price += c.priors[part].conduct(f)
	}
	if !kernels.Finite(c.misfit(t) + t.price) {
		t.fitted = nil
	}
	return t
}

// options returns those of a fit. A trial that strays into wild equations could cost more than all the others, so it gets only a few times what the closest took.
func (c *comparison) options(effort float64) ude.Options {
	const fewTimes, leastShare = 5, 0.01
	o := ude.Options{Logged: c.Known.Logged, Effort: effort, Unprofiled: c.unprofiled, Budget: c.budget() / min(c.Effort, 1)}
	if effort < 1 {
		o.Budget = c.budget() / 4
		if c.closest.fitted != nil {
			o.Budget = min(max(fewTimes*c.closest.work, leastShare*c.budget()), o.Budget)
		}
	}
	if c.dense != nil {
		o.Noise = c.dense.Noise()
		if effort < 1 {
			o.Objective = "simulation"
		} else if c.chaotic {
			o.Objective = "prediction"
		}
	}
	return o
}

func (t trial) place(parameter string) int {
	return slices.IndexFunc(t.law.Parameters, func(p language.Parameter) bool { return p.Name == parameter })
}
