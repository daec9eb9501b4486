package baseline

import (
	"condp/internal/autodiff"
	"condp/model"
)

// NewNODE returns a neural ODE (Chen et al. 2018): one field for all environments.
func NewNODE(s model.Settings, data model.Summary) (model.Model, error) {
	m := newLearner(data)
	s.Width = m.fieldWidth(s)
	return m.finish(s, design{dynamics: flow{m.addNeuralField("field", s.Width)}, rate: 0.01}), nil
}

// A flow follows a field from the latest measured state.
type flow struct{ field field }

func (f flow) step(p *pass, state autodiff.Var, in input) autodiff.Var {
	return p.solve(f.field, p.observe(state, in), in)
}
