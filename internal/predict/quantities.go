package predict

import (
	"slices"
	"strings"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/language"
	"condp/internal/reader"
	"condp/schemas/fault"
	"condp/schemas/input"
)

// Derived returns the names that a forecast has after its channels: the outputs of the model's equations, and any hidden states that are asked for.
func (m *Model) Derived(hidden bool) (names []string) {
	if m.law == nil {
		return nil
	}
	for _, l := range m.law.Outputs {
		names = append(names, l.Name)
	}
	for _, state := range m.law.States {
		if hidden && !slices.Contains(m.law.Channels, state) {
			names = append(names, state)
		}
	}
	return names
}

// Changing returns those of some derived names that are not constant in time.
func (m *Model) Changing(derived []string) []string {
	return slices.DeleteFunc(slices.Clone(derived), func(name string) bool {
		return slices.ContainsFunc(m.law.Outputs, func(l language.Line) bool { return l.Name == name && m.law.Constant(l.Expr) })
	})
}

// Widened returns a layout with some derived names after its channels.
func Widened(l dataset.Layout, derived []string) dataset.Layout {
	l.Channels = slices.Concat(l.Channels, derived)
	for _, marks := range []*[]bool{&l.Log, &l.Positive} {
		if *marks != nil {
			*marks = slices.Concat(*marks, make([]bool, len(derived)))
		}
	}
	return l
}

// quantities returns all that a metric may name: the channels, and then the outputs, hidden states and parameters of any equations.
func (m *Model) quantities(l dataset.Layout) []string {
	names := slices.Concat(l.Channels, m.Derived(true))
	for i := 0; m.law != nil && i < len(m.law.Parameters); i++ {
		names = append(names, m.law.Parameters[i].Name)
	}
	return names
}

func (m *Model) parseMetrics(l dataset.Layout, texts []string, dates calendar.Calendar) ([]language.Metric, error) {
	if l.Grid.IsField() {
		return nil, fault.Inputf("--metric follows a number through time, and this run's channels are fields on a grid\nAsk for --samples, and work it out from those draws.")
	}
	scope := language.Scope{Quantities: m.quantities(l), Dated: dates.Origin != nil}
	scope.Time = func(text string) (start, end float64, err error) {
		return reader.ParseSpan(input.Calendar(dates), "the time", text)
	}
	if m.law != nil {
		for _, line := range m.law.Derived() {
			if m.law.Constant(line.Expr) {
				scope.Constants = append(scope.Constants, line.Name)
			}
		}
	}
	metrics, err := language.ParseMetrics(texts, scope)
	if err != nil {
		return nil, fault.Inputf("--metric %s", strings.TrimPrefix(err.Error(), "line "))
	}
	return metrics, nil
}
