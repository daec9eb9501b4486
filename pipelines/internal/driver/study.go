package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"condp/internal/inventory"
	"condp/internal/runs"
	"condp/schemas/run"
)

// wave is how many cells run side by side. It bounds a job's graph, and the
// shards that a worker keeps in memory.
const wave = 8

// Adopt adds cells to the run's own, and returns those of them that are still to do.
func (r *Run) Adopt(ctx context.Context, asked []run.Cell) (left []*run.Cell, err error) {
	before, had, names := runs.Digest(r.Manifest.Cells), r.Inventory(), StoredNames(r.Manifest)
	all, wanted := Plan{Cells: r.Manifest.Cells}, map[string]bool{}
	for _, c := range asked {
		c = names.Apply(c)
		all.add(c)
		wanted[c.ID] = true
	}
	r.Manifest.Cells = all.Cells
	for i, c := range all.Cells {
		if wanted[c.ID] && !c.Done {
			left = append(left, &all.Cells[i])
		}
	}
	if len(left) == 0 && runs.Digest(all.Cells) == before {
		return nil, nil
	}
	if err := had.CheckRoom(ctx, inventory.Of(r.Folder, run.Manifest{Cells: all.Cells})); err != nil {
		return nil, err
	}
	return left, r.reopen(ctx)
}

// Waves does some cells, a few at a time, and records how each ended.
func (r *Run) Waves(ctx context.Context, left []*run.Cell) error {
	if len(left) > 1 {
		r.Progress.Note(estimate(left))
	}
	var first error
	for from := 0; from < len(left); from += wave {
		cells := left[from:min(from+wave, len(left))]
		if len(left) > wave {
			r.Progress.Note(fmt.Sprintf("Cells %d to %d of %d", from+1, from+len(cells), len(left)))
		}
		errs := together(ctx, cells, func(some []*run.Cell) error { return r.complete(ctx, some) })
		if i := slices.IndexFunc(errs, isFatal); i >= 0 {
			return errs[i]
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		for i, err := range errs {
			cells[i].Done, cells[i].Error = err == nil, ""
			if err != nil {
				first = cmp.Or(first, err)
				cells[i].Error, _, _ = strings.Cut(err.Error(), "\n")
			}
		}
		if err := r.enter(ctx, run.Running); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(r.Manifest.Cells, func(c run.Cell) bool { return c.Done }) {
		return first
	}
	return nil
}
