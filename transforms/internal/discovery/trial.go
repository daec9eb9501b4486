package discovery

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
	"condp/numerics/kernels"
)

// What a structure costs, in nats, beside its misfit. Each fitted number also costs half the logarithm
// of the values that determine it, as in the Bayesian information criterion.
const (
	// symbolCost pays for the choice among the many formulas of a size. The plainest term, a constant,
	// then has to stand three standard errors from zero.
	symbolCost = 1
	// symbolGain is what a symbol must also gain for each value. With many values, a law that is not
	// quite right would otherwise grow terms that each help a little.
	symbolGain = 0.002
	// exactNoise is a share of a channel's spread below which a misfit may be the rounding of the data.
	exactNoise = 1e-4
)

// A trial is a structure fitted to the measurements of a sample of environments.
type trial struct {
	structure Structure            // with its constants in each environment
	known     []map[string]float64 // the known terms' parameters in each
	constants [][]constant         // of each formula
	system    *equation.System
	law       *equation.Law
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
		return equation.New(equation.Neg, equation.Var(c.name))
	}
	return equation.Var(c.name)
}

// A contest compares structures on a sample.
type contest struct {
	*Search
	envs    []Environment
	spreads []float64 // of each channel
	values  float64
	work    float64 // spent so far
	each    func(n int, do func(i int))
}

func (s *Search) newContest(envs []Environment, each func(int, func(int))) *contest {
	c := &contest{Search: s, envs: envs, each: each}
	var data model.Summary
	for _, env := range envs {
		data.Merge(model.Summarise(model.Shape{Channels: len(s.law.Channels)}, env.Trajectories))
	}
	for _, moments := range data.Channels {
		c.spreads = append(c.spreads, moments.SD())
	}
	c.values = float64(data.Values())
	return c
}

// write gives a structure's constants names, and puts it in the equations.
func (c *contest) write(structure Structure, known []map[string]float64) trial {
	t := trial{structure: structure, known: known, cost: math.Inf(1)}
	taken := slices.Concat(c.law.Variables(), c.law.Channels)
	for _, line := range c.system.Definitions {
		taken = append(taken, line.Name)
	}
	fresh := namer("k", taken)
	var fillings []*equation.Expr
	var declared []equation.Parameter
	for part, f := range structure {
		var named []constant
		var exprs []*equation.Expr
		for _, values := range f.Constants() {
			k := constant{fresh(), math.Copysign(1, floats.Sum(values))}
			p := equation.NewParameter(k.name)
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
func (c *contest) fit(t trial, effort float64) trial {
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
	t.cost = fitted.Misfit + c.price(t.structure)
	for i, noise := range fitted.Noise {
		t.cost += c.values / float64(len(c.spreads)) * math.Log(math.Hypot(1, exactNoise*c.spreads[i]/noise))
	}
	return t
}

func (t trial) place(parameter string) int {
	return slices.IndexFunc(t.law.Parameters, func(p equation.Parameter) bool { return p.Name == parameter })
}

// price returns what a structure costs, however well it fits.
func (c *contest) price(structure Structure) (nats float64) {
	// With about as many unknowns as values, any law passes through them all, and its likelihood has no
	// bound. So a structure may use up only half of the freedom that the starts and known terms leave.
	const prohibitive = 1e9
	freedom := c.values
	for _, env := range c.envs {
		freedom -= float64(len(c.law.Parameters) + len(env.Trajectories)*len(c.law.States))
	}
	used := 0.0
	for _, f := range structure {
		used += float64(len(f.Constants()) * len(c.envs))
	}
	nats = prohibitive * max(used-max(freedom/2, 0), 0)
	for _, f := range structure {
		nats += float64(len(f.Constants()))*float64(len(c.envs))*c.numberCost() + float64(f.Size())*(symbolCost+symbolGain*c.values)
	}
	return nats
}

// numberCost is that of a number which one environment has to itself.
func (c *contest) numberCost() float64 { return math.Log(c.values/float64(len(c.envs))) / 2 }

// exact reports whether t leaves nothing that a larger structure could explain.
func (c *contest) exact(t trial) bool {
	for i := 0; t.fitted != nil && i < len(c.spreads); i++ {
		if t.fitted.Noise[i] > exactNoise*c.spreads[i] {
			return false
		}
	}
	return t.fitted != nil
}

// surprise returns how many nats of misfit it would add, by Wald's approximation, to hold a parameter
// at a value in every environment.
func (t trial) surprise(parameter string, value float64) (nats float64) {
	if math.IsInf(value, 0) { // the reciprocal is as many standard errors from zero as the parameter is
		value = 0
	}
	for _, estimates := range t.fitted.Estimates {
		e := estimates[t.place(parameter)]
		if z := (e.Value - value) / e.SD; kernels.Finite(z) {
			nats += z * z / 2
		}
	}
	return nats
}
