package pipelines

import (
	"context"
	"slices"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/schemas/manifest"
	"condp/schemas/table"
)

// discardUnfinished deletes the results of the cells that are not done. What vouches for
// those results goes first, so that another attempt makes them all again.
func (r *run) discardUnfinished(ctx context.Context) error {
	if err := r.discardInterruptedDiscoveries(ctx); err != nil {
		return err
	}
	var cells []stages.Cell
	unfinished := map[string]bool{}
	for _, c := range r.manifest.Cells {
		if !c.Done {
			cells, unfinished[c.ID] = append(cells, stages.Cell{Keys: table.Cell{ID: c.ID}}), true
		}
	}
	if len(cells) == 0 {
		return nil
	}
	if err := r.forgetDiscoveries(ctx, func(d manifest.Discovery) bool { return unfinished[d.Cell] }); err != nil {
		return err
	}
	if err := r.discardUnrecordedModels(ctx); err != nil {
		return err
	}
	if err := r.folder.Tidy(ctx); err != nil {
		return err
	}
	return r.folder.Discard(ctx, cells...)
}

// discardInterruptedDiscoveries deletes what they have left, before another command commits their tables.
func (r *run) discardInterruptedDiscoveries(ctx context.Context) error {
	interrupted := func(d manifest.Discovery) bool { return !d.Done }
	for _, d := range r.manifest.Discoveries {
		if interrupted(d) {
			if err := r.folder.DiscardDiscovery(ctx, d.Cell); err != nil {
				return err
			}
		}
	}
	r.manifest.Discoveries = slices.DeleteFunc(r.manifest.Discoveries, interrupted)
	return nil
}

// forgetDiscoveries takes some out of the manifest, along with any equations that they published.
func (r *run) forgetDiscoveries(ctx context.Context, forget func(manifest.Discovery) bool) error {
	forgotten := slices.DeleteFunc(slices.Clone(r.manifest.Discoveries), func(d manifest.Discovery) bool { return !forget(d) })
	if err := r.withdraw(ctx, forgotten, ""); err != nil {
		return err
	}
	r.manifest.Discoveries = slices.DeleteFunc(r.manifest.Discoveries, forget)
	return r.enter(ctx, r.manifest.State)
}

// discardUnrecordedModels deletes the checkpoint of each training that was stopped before it wrote
// its history. That could not be written later, as the logs go with the scratch folder.
func (r *run) discardUnrecordedModels(ctx context.Context) error {
	histories, err := r.folder.Training().ByWriter(ctx)
	used := map[string]bool{}
	for _, c := range r.manifest.Cells {
		used[c.Checkpoint] = used[c.Checkpoint] || c.Done
	}
	for checkpoint, used := range used {
		if err == nil && !used && histories[checkpoint] == nil {
			err = store.Remove(ctx, r.folder.Checkpoint(checkpoint))
		}
	}
	return err
}
