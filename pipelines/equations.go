package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"condp/internal/language"
	"condp/internal/prose"
	"condp/internal/store"
	"condp/numerics/equation"
	"condp/pipelines/internal/driver"
	"condp/schemas/fault"
	"condp/schemas/spec"
)

// LoadEquations returns m with the equations in a file. If choose is set, the model is ude unless
// they have an unknown part, which CoNDP can learn in these data.
func LoadEquations(ctx context.Context, path string, m spec.Model, choose bool) (spec.Model, error) {
	if path == "" || strings.Contains(path, "' =") || strings.Contains(path, "'=") {
		return m, fault.Inputf("--equations takes the name of a file\nWrite the equations in one, with a line for each state.")
	}
	if err := store.Check(path); err != nil {
		return m, err
	}
	text, err := store.Read(ctx, path)
	if err != nil {
		return m, fault.Input(err)
	}
	system, err := language.Parse(string(text))
	if err != nil {
		return m, fault.Inputf("%s: %w", path, err)
	}
	m.Equations, m.EquationsFile, m.Unnamed = string(text), path, choose
	if choose && (!system.HasNetwork() || system.HasSwitch() || system.HasCorrelation() || len(system.Noise)+len(system.Derived) > 0 || m.Plain().Objective != "") {
		m.Name = driver.EquationsModel
	}
	return m, nil
}

// columns returns the names that equations may use, and those that they might by mistake.
func (in *intake) columns() equation.Columns {
	c := driver.ColumnsOf(in.mapping)
	for _, r := range in.source.Roles {
		if r.Role == "unused" {
			c.Others = append(c.Others, cmp.Or(r.Name, r.Column))
		}
	}
	return c
}

// announceLaw tells the user what the names in the equations were taken for.
func announceLaw(p Progress, law *language.Law) {
	if law == nil {
		return
	}
	kinds := []string{"measured states", "hidden states", "inferred starts", "parameters of each environment", "shared parameters"}
	names := make([][]string, len(kinds))
	note := func(name string, is ...bool) {
		for kind, ok := range is {
			if ok {
				names[kind] = append(names[kind], name)
			}
		}
	}
	for i, state := range law.States {
		note(state, law.Channel(i) >= 0, law.Channel(i) < 0, law.Initials[i] == nil && law.Axes == "")
	}
	for _, parameter := range law.Parameters {
		note(parameter.Name, false, false, false, !parameter.Shared, parameter.Shared)
	}
	var parts []string
	for kind, list := range names {
		if len(list) > 0 {
			parts = append(parts, kinds[kind]+": "+prose.Abridge(list, len(list)))
		}
	}
	p.Note(fmt.Sprintf("Read the equations (%s)", strings.Join(parts, "; ")))
}
