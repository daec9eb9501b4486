package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"condp/schemas/manifest"
	"condp/schemas/spec"
)

// wave is how many cells run side by side. It bounds a job's graph, and the
// shards that a worker keeps in memory.
const wave = 8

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
	if err := st.Check(); err != nil {
		return Outcome{}, err
	}
	sweeps, err := sel.apply(st)
	if err != nil {
		return Outcome{}, err
	}
	recipe := recipeOf(st, sel, o)
	asked := plan{study: recipe.Study}
	for _, w := range sweeps {
		if err := asked.expand(w, o.Seed); err != nil {
			return Outcome{}, err
		}
	}
	r, err := d.open(ctx, recipe, nil, asked.cells...)
	if err != nil {
		return Outcome{}, err
	}
	left, err := r.adopt(ctx, asked.cells)
	if err != nil {
		return Outcome{}, err
	}
	own := "" // the cell whose equations the run shows
	if !recipe.Study {
		own = recipe.Spec.Model.Name
	}
	outcome, err := r.finish(ctx, func(ctx context.Context, r *run) error {
		if err := r.waves(ctx, left); err != nil {
			return err
		}
		if err := r.summarise(ctx); err != nil || r.recorded(own) == nil {
			return err
		}
		return r.publish(ctx, own)
	})
	if err == nil {
		outcome.Findings, err = r.findings(ctx, own)
	}
	return outcome, err
}

func recipeOf(st spec.Study, sel Selection, o Options) manifest.Recipe {
	recipe := manifest.Recipe{Command: "run", Seed: o.Seed, Shards: o.Shards, Study: true}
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

// adopt adds cells to the run's own, and returns those of them that are still to do.
func (r *run) adopt(ctx context.Context, asked []manifest.Cell) (left []*manifest.Cell, err error) {
	before, had, names := digest(r.manifest.Cells), r.inventory(), storedNames(r.manifest)
	all, wanted := plan{cells: r.manifest.Cells}, map[string]bool{}
	for _, c := range asked {
		c = names.apply(c)
		all.add(c)
		wanted[c.ID] = true
	}
	r.manifest.Cells = all.cells
	for i, c := range all.cells {
		if wanted[c.ID] && !c.Done {
			left = append(left, &all.cells[i])
		}
	}
	if len(left) == 0 && digest(all.cells) == before {
		return nil, nil
	}
	if err := had.checkRoom(ctx, inventoryOf(r.folder, manifest.Manifest{Cells: all.cells})); err != nil {
		return nil, err
	}
	return left, r.reopen(ctx)
}

// waves does some cells, a few at a time, and records how each ended.
func (r *run) waves(ctx context.Context, left []*manifest.Cell) error {
	if len(left) > 1 {
		r.Progress.Note(estimate(left))
	}
	var first error
	for from := 0; from < len(left); from += wave {
		cells := left[from:min(from+wave, len(left))]
		if len(left) > wave {
			r.Progress.Note(fmt.Sprintf("Cells %d to %d of %d", from+1, from+len(cells), len(left)))
		}
		errs := together(ctx, cells, func(some []*manifest.Cell) error { return r.complete(ctx, some) })
		if i := slices.IndexFunc(errs, isFatal); i >= 0 {
			return errs[i]
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		for i, err := range errs {
			if cells[i].Done, cells[i].Error = err == nil, ""; err != nil {
				first = cmp.Or(first, err)
				cells[i].Error, _, _ = strings.Cut(err.Error(), "\n")
			}
		}
		if err := r.enter(ctx, manifest.Running); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(r.manifest.Cells, func(c manifest.Cell) bool { return c.Done }) {
		return first
	}
	return nil
}
