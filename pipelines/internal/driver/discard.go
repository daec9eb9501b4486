package driver

import (
	"context"
	"errors"
	"slices"

	"condp/internal/partfile"
	"condp/internal/store"
	"condp/schemas/run"
	"condp/schemas/table"
)

// discardUnfinished deletes the results of the cells that are not done. What vouches for
// those results goes first, so that another attempt makes them all again.
func (r *Run) discardUnfinished(ctx context.Context) error {
	if err := r.discardInterruptedDiscoveries(ctx); err != nil {
		return err
	}
	var writers []string
	unfinished := map[string]bool{}
	for _, c := range r.Manifest.Cells {
		if !c.Done {
			writers, unfinished[c.ID] = append(writers, partfile.Writers(c.ID)...), true
		}
	}
	if len(writers) == 0 {
		return nil
	}
	if err := r.forgetDiscoveries(ctx, func(d run.Discovery) bool { return unfinished[d.Cell] }); err != nil {
		return err
	}
	if err := r.discardUnrecordedModels(ctx); err != nil {
		return err
	}
	if err := r.Tidy(ctx); err != nil {
		return err
	}
	return r.discardResults(ctx, writers)
}

// discardInterruptedDiscoveries deletes what they have left, before another command commits their tables.
func (r *Run) discardInterruptedDiscoveries(ctx context.Context) error {
	interrupted := func(d run.Discovery) bool { return !d.Done }
	for _, d := range r.Manifest.Discoveries {
		if interrupted(d) {
			if err := r.discardDiscovery(ctx, d.Cell); err != nil {
				return err
			}
		}
	}
	r.Manifest.Discoveries = slices.DeleteFunc(r.Manifest.Discoveries, interrupted)
	return nil
}

// forgetDiscoveries takes some out of the manifest, along with any equations that they published.
func (r *Run) forgetDiscoveries(ctx context.Context, forget func(run.Discovery) bool) error {
	forgotten := slices.DeleteFunc(slices.Clone(r.Manifest.Discoveries), func(d run.Discovery) bool { return !forget(d) })
	if err := r.withdraw(ctx, forgotten, ""); err != nil {
		return err
	}
	r.Manifest.Discoveries = slices.DeleteFunc(r.Manifest.Discoveries, forget)
	return r.enter(ctx, r.Manifest.State)
}

// discardUnrecordedModels deletes the checkpoint of each training that was stopped before it wrote
// its history. That could not be written later, as the logs go with the scratch folder.
func (r *Run) discardUnrecordedModels(ctx context.Context) error {
	histories, err := partfile.ByWriter(ctx, string(r.Folder.Paths().Training))
	used := map[string]bool{}
	for _, c := range r.Manifest.Cells {
		used[c.Checkpoint] = used[c.Checkpoint] || c.Done
	}
	for checkpoint, used := range used {
		if err == nil && !used && histories[checkpoint] == nil {
			err = store.Remove(ctx, r.Folder.Checkpoint(checkpoint))
		}
	}
	return err
}

// discardResults deletes what some cells have written since their training, so that no
// average covers only some of their environments.
func (r *Run) discardResults(ctx context.Context, writers []string) (err error) {
	p := r.Folder.Paths()
	for _, t := range p.Results {
		if t != p.Training && t != p.Rates && t != p.Candidates {
			err = errors.Join(err, removeParts(ctx, t, writers...))
		}
	}
	return err
}

// discardDiscovery deletes the results of a search for a cell's equations. The scratch
// folder goes first, as its files would tell a later search that those results are there.
func (r *Run) discardDiscovery(ctx context.Context, cell string) error {
	p, err := r.Folder.Paths(), r.Tidy(ctx)
	for _, t := range p.Discoveries {
		writer := cell
		if t == p.Scores || t == p.Forecasts {
			writer += partfile.Refitted
		}
		if err == nil {
			err = removeParts(ctx, t, writer)
		}
	}
	return err
}

func removeParts(ctx context.Context, t table.Table, writers ...string) error {
	parts, err := partfile.ByWriter(ctx, string(t))
	for _, writer := range writers {
		err = errors.Join(err, store.Remove(ctx, parts[writer]...))
	}
	return err
}
