package oracle

import (
	"slices"

	"condp/internal/language"
	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
)

// newWritten returns the oracle of a user's own system, which may have hidden or
// negative states: those very equations, with their fixed parameters written in.
func newWritten(s model.Settings, data model.Summary) (model.Model, error) {
	truth := s.Truth
	system, err := language.Parse(truth.Equations.Text)
	if err != nil {
		return nil, err
	}
	law, err := system.Bind(truth.Equations.Columns)
	if err != nil {
		return nil, err
	}
	system.Parameters, system.Definitions = nil, slices.Clone(system.Definitions)
	for _, p := range law.Parameters {
		if r, varies := truth.Free[p.Name]; varies {
			free := language.NewParameter(p.Name)
			free.Start = r[0] + (r[1]-r[0])*0.51 // near the middle, and not zero where that is
			system.Parameters = append(system.Parameters, free)
		} else {
			system.Definitions = append(system.Definitions, language.Line{Name: p.Name, Expr: equation.Num(truth.Fixed[p.Name])})
		}
	}
	return ude.New(model.Settings{Effort: s.Effort, Equations: &model.Equations{Text: system.String(), Columns: law.Columns}}, data)
}
