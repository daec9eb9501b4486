package language

import (
	"fmt"
	"math"
	"slices"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A Program evaluates expressions and their derivatives, by a tape that holds each
// distinct operation once. It keeps scratch memory, so each goroutine needs a [Program.Clone].
type Program struct {
	variables int
	steps     []step
	outputs   []int     // the register of each expression
	sweeps    [][]step  // the steps that each depends on, from last to first
	inputs    [][]int   // and the variables
	constants []int32   // their registers
	registers []float64 // the variables, and then constants and the steps' results
	adjoints  []float64
}

// A step is registers[to] = op(registers[a], registers[b]). That of If picks a or b by registers[condition].
type step struct {
	op                  syntax.Op
	to, a, b, condition int32
}

// Compile returns the program of the expressions, whose names must be among the
// variables. A nil expression is zero.
func Compile(exprs []*equation.Expr, variables []string) (*Program, error) {
	c := compiler{
		Program: &Program{variables: len(variables), registers: make([]float64, len(variables))},
		names:   variables, numbers: map[uint64]int32{}, results: map[step]int32{},
	}
	for _, e := range exprs {
		if e == nil {
			e = equation.Num(0)
		}
		if bad := e.Find(func(e *equation.Expr) bool {
			return isNetwork(e) || e.Op == syntax.Name && !slices.Contains(variables, e.Name)
		}); bad != nil {
			return nil, fmt.Errorf("%s has no value here; the names are %s", bad, syntax.List(variables))
		}
		c.outputs = append(c.outputs, int(c.register(e)))
	}
	for _, output := range c.outputs {
		var sweep []step
		needed := make([]bool, len(c.registers))
		needed[output] = true
		for _, s := range slices.Backward(c.steps) {
			if flat := s.op.Compares() || s.op == syntax.Sign; needed[s.to] && !flat {
				sweep, needed[s.a], needed[s.b] = append(sweep, s), true, true
			}
		}
		var inputs []int
		for variable := range variables {
			if needed[variable] {
				inputs = append(inputs, variable)
			}
		}
		c.sweeps, c.inputs = append(c.sweeps, sweep), append(c.inputs, inputs)
	}
	return c.Clone(), nil
}

type compiler struct {
	*Program
	names   []string
	numbers map[uint64]int32
	results map[step]int32
}

// register returns where e's value will be.
func (c *compiler) register(e *equation.Expr) int32 {
	switch e.Op {
	case syntax.Name:
		return int32(slices.Index(c.names, e.Name))
	case syntax.Number:
		bits := math.Float64bits(e.Value)
		if _, ok := c.numbers[bits]; !ok {
			c.numbers[bits], c.registers = int32(len(c.registers)), append(c.registers, e.Value)
			c.constants = append(c.constants, c.numbers[bits])
		}
		return c.numbers[bits]
	}
	if power := e.Args[len(e.Args)-1]; e.Op == syntax.Pow && power.Op == syntax.Number && slices.Contains([]float64{2, 3, 4}, power.Value) {
		base := c.register(e.Args[0])
		square := c.result(step{op: syntax.Mul, a: base, b: base})
		switch power.Value { // products round as math.Pow does, and their slopes need no logarithm
		case 3:
			return c.result(step{op: syntax.Mul, a: base, b: square})
		case 4:
			return c.result(step{op: syntax.Mul, a: square, b: square})
		}
		return square
	}
	s, args := step{op: e.Op}, e.Args
	if e.Op == syntax.If {
		s.condition, args = c.register(args[0]), args[1:]
	}
	s.a = c.register(args[0])
	s.b = s.a
	if len(args) > 1 {
		s.b = c.register(args[1])
	}
	return c.result(s)
}

// result returns where an operation's value will be.
func (c *compiler) result(s step) int32 {
	if _, ok := c.results[s]; !ok {
		c.results[s], c.registers = int32(len(c.registers)), append(c.registers, 0)
		c.steps = append(c.steps, step{s.op, c.results[s], s.a, s.b, s.condition})
	}
	return c.results[s]
}

// Clone returns the same program with scratch memory of its own.
func (p *Program) Clone() *Program {
	q := *p
	q.registers, q.adjoints = slices.Clone(p.registers), make([]float64, len(p.registers))
	return &q
}

// Evaluate sets dst to each expression's value at the given values of the variables.
func (p *Program) Evaluate(dst, variables []float64) {
	r := p.registers
	copy(r, variables[:p.variables])
	for _, s := range p.steps {
		switch a, b := r[s.a], r[s.b]; s.op { // the commonest operations save a call
		case syntax.Add:
			r[s.to] = a + b
		case syntax.Sub:
			r[s.to] = a - b
		case syntax.Mul:
			r[s.to] = a * b
		case syntax.Div:
			r[s.to] = a / b
		case syntax.Neg:
			r[s.to] = -a
		case syntax.If:
			r[s.to] = syntax.Choose(r[s.condition], a, b)
		default:
			r[s.to] = s.op.Apply(a, b)
		}
	}
	for i, output := range p.outputs {
		dst[i] = r[output]
	}
}

// Inputs returns the variables by which expression i can have a slope, in their order.
func (p *Program) Inputs(i int) []int { return p.inputs[i] }

// Gradient returns the derivatives of expression i by each variable, at the point
// last evaluated. A jump has no slope. The slice is valid until the next call.
func (p *Program) Gradient(i int) []float64 {
	r, adjoints := p.registers, p.adjoints
	clear(adjoints[:p.variables]) // the sweep leaves those of its steps at zero
	adjoints[p.outputs[i]] = 1
	for _, s := range p.sweeps[i] {
		g := adjoints[s.to]
		adjoints[s.to] = 0
		switch {
		case g == 0: // which also keeps an unused branch's infinities out
		case s.op == syntax.Add:
			adjoints[s.a] += g
			adjoints[s.b] += g
		case s.op == syntax.Mul:
			adjoints[s.a] += g * r[s.b]
			adjoints[s.b] += g * r[s.a]
		case s.op == syntax.Sub:
			adjoints[s.a] += g
			adjoints[s.b] -= g
		case s.op == syntax.If && r[s.condition] != 0:
			adjoints[s.a] += g
		case s.op == syntax.If:
			adjoints[s.b] += g
		default:
			byA, byB := s.op.Slopes(r[s.a], r[s.b], r[s.to])
			adjoints[s.a] += g * byA
			adjoints[s.b] += g * byB
		}
	}
	return adjoints[:p.variables]
}
