package pipelines

import (
	"context"
	"slices"
	"strings"

	"condp/internal/specfile"
	"condp/pipelines/internal/driver"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// Run carries out a study. For each of its cells it simulates a dataset, trains on
// it, adapts to the new environments, scores the forecasts and discovers equations.
//
// The cells join those that o.Out already has. One that fails is reported in the
// outcome, and tried again by the next call; it is an error only if none is done.
func Run(ctx context.Context, st spec.Study, sel Selection, o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	if err := specfile.CheckStudy(st); err != nil {
		return Outcome{}, err
	}
	sweeps, err := sel.apply(st)
	if err != nil {
		return Outcome{}, err
	}
	recipe := recipeOf(st, sel, o)
	asked := driver.Plan{Study: recipe.Study}
	for _, w := range sweeps {
		if err := asked.Expand(w, o.Seed); err != nil {
			return Outcome{}, err
		}
	}
	r, err := d.Open(ctx, recipe, nil, asked.Cells...)
	if err != nil {
		return Outcome{}, err
	}
	left, err := r.Adopt(ctx, asked.Cells)
	if err != nil {
		return Outcome{}, err
	}
	own := "" // the cell whose equations the run shows
	if !recipe.Study {
		own = recipe.Spec.Model.Name
	}
	outcome, err := finish(ctx, r, func(ctx context.Context, r *driver.Run) error {
		if err := r.Waves(ctx, left); err != nil {
			return err
		}
		if err := r.Summarise(ctx); err != nil || r.Recorded(own) == nil {
			return err
		}
		return r.Publish(ctx, own)
	})
	if err == nil {
		outcome.Findings, err = findingsOf(ctx, r, own)
	}
	return outcome, err
}

func recipeOf(st spec.Study, sel Selection, o Options) run.Recipe {
	recipe := run.Recipe{Command: "run", Seed: o.Seed, Shards: o.Shards, Study: true}
	if first := st.Sweeps[0]; first.Name == "" {
		recipe.Spec, recipe.Study = &first.Spec, len(sel.Ratios)+len(first.Ratios)+len(first.Values) > 0 || max(sel.Seeds, first.Seeds) > 0
		return recipe
	}
	// What a selection can change is no part of the recipe.
	recipe.Sweeps = map[string]spec.Spec{}
	for _, w := range st.Sweeps {
		recipe.Sweeps[w.Name] = w.Spec
	}
	return recipe
}

// A Selection narrows or widens a study. Each list that is not empty replaces
// that of every sweep.
type Selection struct {
	Sweeps []string // the names of those to run
	Models []string
	Ratios []float64
	Seeds  int
}

// apply returns the selected sweeps, as changed.
func (sel Selection) apply(st spec.Study) ([]spec.Sweep, error) {
	var names []string
	var sweeps []spec.Sweep
	for _, w := range st.Sweeps {
		names = append(names, w.Name)
		if len(sel.Sweeps) > 0 && !slices.Contains(sel.Sweeps, w.Name) {
			continue
		}
		if len(sel.Models) > 0 {
			w.Models = sel.Models
		} else if len(w.Models) == 0 {
			w.Models = []string{w.Spec.Model.Name}
		}
		if len(sel.Ratios) > 0 {
			w.Ratios = sel.Ratios
		}
		if w.Efforts == nil {
			w.Efforts = st.Efforts
		}
		if sel.Seeds != 0 {
			w.Seeds = sel.Seeds
		}
		sweeps = append(sweeps, w)
	}
	for _, name := range sel.Sweeps {
		if names[0] == "" {
			return nil, fault.Inputf("--sweeps is for a study, such as the preset paper, and this spec has no sweeps")
		} else if !slices.Contains(names, name) {
			return nil, fault.Inputf("there is no sweep %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	return sweeps, nil
}
