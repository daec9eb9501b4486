package driver

import (
	"cmp"
	"slices"

	"condp/internal/experiment"
	"condp/internal/language"
	"condp/internal/pde"
	"condp/internal/reader"
	"condp/internal/specfile"
	"condp/model"
	"condp/model/catalog"
	"condp/numerics/equation"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/spec"
)

// ModelSettings returns those of a spec's model, without its equations.
func ModelSettings(m spec.Model) model.Settings {
	m = m.Plain()
	return model.Settings{
		Name: m.Name, CodeSize: m.CodeSize, Width: m.Width, Hidden: m.Hidden, Effort: m.Effort, Rate: m.Rate, RoundSteps: m.RoundSteps,
		Depth: m.Depth, Activation: m.Activation, Objective: m.Objective, DoseOrder: m.DoseOrder,
	}
}

// WithEquations returns m's settings for data with the given columns, and the law
// of its equations. That is nil if it has none, or cannot use them.
func WithEquations(m spec.Model, columns equation.Columns, logged []bool) (model.Settings, *language.Law, error) {
	settings := ModelSettings(m)
	if !catalog.TraitsOf(m.Name).Equations || m.Equations == "" && m.Name != EquationsModel {
		return settings, nil, nil
	}
	settings.Equations = &model.Equations{Text: m.Equations, Columns: columns, Logged: logged}
	if m.Equations == "" {
		return settings, nil, nil
	}
	law, err := settings.Equations.Law()
	if err != nil {
		return settings, nil, fault.Inputf("%s: %w", cmp.Or(m.EquationsFile, "model.equations"), err)
	}
	return settings, law, nil
}

// simulatedSettings returns those of a spec's model. Only the oracle's tell of the system.
func simulatedSettings(s spec.Spec) model.Settings {
	settings, _ := checkedSettings(s) // planning has refused any mistake
	return settings
}

func checkedSettings(s spec.Spec) (model.Settings, error) {
	system, err := experiment.SystemOf(s)
	if err != nil {
		return model.Settings{}, fault.Input(err)
	}
	columns := equation.Columns{Channels: system.Channels()}
	settings, _, err := WithEquations(s.Model, columns, nil)
	if catalog.TraitsOf(settings.Name).Truth {
		settings.Truth = &model.Truth{System: s.System, Fixed: map[string]float64{}, Free: map[string][2]float64{}}
		if s.Equations != "" {
			settings.Truth.Equations = &model.Equations{Text: s.Equations, Columns: columns}
		}
		for name, value := range system.Defaults() {
			if r := specfile.Range(s, name, value); r[0] < r[1] {
				settings.Truth.Free[name] = r
			} else {
				settings.Truth.Fixed[name] = r[0]
			}
		}
	}
	return settings, cmp.Or(err, fault.Input(catalog.Check(settings)))
}

// EquationsModel always has equations: without the user's, each rate is nn().
const EquationsModel = "ude"

// ColumnsOf returns the columns that equations may name.
func ColumnsOf(m input.Mapping) equation.Columns {
	return equation.Columns{
		Channels: m.States, Inputs: m.Inputs, Covariates: m.IndicatorNames(), Dosed: m.Dose != "", Time: m.Time,
		Axes: pde.Axes([2]int{m.Grid[1], m.Grid[2]}),
	}
}

// OnGrid returns the settings with what a mapping says of its grid, if it has one.
func OnGrid(s model.Settings, m input.Mapping) model.Settings {
	if !m.Grid.IsField() {
		return s
	}
	s.Field.Channels, s.Field.Spacing = slices.Clone(m.States), m.Spacing
	for c, logged := range reader.Logarithms(m) {
		if logged {
			s.Field.Channels[c] = "log(" + m.States[c] + ")"
		}
	}
	if m.Boundary != "auto" {
		s.Field.Boundary = m.Boundary
	}
	return s
}
