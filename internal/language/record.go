package language

import (
	"condp/internal/lanes"
	"condp/internal/syntax"
)

// Record returns each expression's value and gradient, as formulas of some variables. Where [Program.Gradient]
// keeps out an infinite slope that has no effect, as that of 1/(1 + 1/x) at zero, this one is not finite.
func (p *Program) Record(r *lanes.Recorder, variables []lanes.Value) (values []lanes.Value, gradients [][]lanes.Value) {
	all := make([]lanes.Value, len(p.registers))
	copy(all, variables[:p.variables])
	for _, at := range p.constants {
		all[at] = r.Constant(p.registers[at])
	}
	for _, s := range p.steps {
		if s.op == syntax.If {
			all[s.to] = r.Choose(all[s.condition], all[s.a], all[s.b])
		} else {
			all[s.to] = r.Apply(s.op, all[s.a], all[s.b])
		}
	}
	for i, output := range p.outputs {
		adjoints := make([]lanes.Value, len(all))
		adjoints[output] = lanes.One
		for _, s := range p.sweeps[i] {
			var byA, byB lanes.Value
			if s.op == syntax.If {
				byA, byB = r.Choose(all[s.condition], lanes.One, lanes.Zero), r.Choose(all[s.condition], lanes.Zero, lanes.One)
			} else {
				byA, byB = r.Slopes(s.op, all[s.a], all[s.b], all[s.to])
			}
			adjoints[s.a] = r.MulAdd(adjoints[s.to], byA, adjoints[s.a])
			adjoints[s.b] = r.MulAdd(adjoints[s.to], byB, adjoints[s.b])
		}
		values, gradients = append(values, all[output]), append(gradients, adjoints[:p.variables])
	}
	return values, gradients
}
