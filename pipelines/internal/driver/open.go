package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"condp/internal/inventory"
	"condp/internal/partfile"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/pipelines/internal/report"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// A Run is a folder that a driver is filling.
type Run struct {
	Driver
	runs.Run
}

// OpenFinished returns a run that a command has finished.
func (d Driver) OpenFinished(ctx context.Context, folder string) (*Run, error) {
	reached, err := d.Reach(folder)
	if err != nil {
		return nil, err
	}
	r, err := runs.Open(ctx, folder)
	r.Folder = reached
	return &Run{d, r}, err
}

// OpenBase opens a finished run, and returns the trained model of one of its cells.
func (d Driver) OpenBase(ctx context.Context, folder, id string) (runs.Base, error) {
	r, err := d.OpenFinished(ctx, folder)
	if err != nil {
		return runs.Base{}, err
	}
	return r.TrainedBase(ctx, id)
}

// take claims the folder for a recipe, and returns the context to write under.
// New files will be as private as those that the run has now.
func (r *Run) take(ctx context.Context, recipe run.Recipe) (_ context.Context, err error) {
	var own []string
	if !store.IsRemote(string(r.Folder)) {
		if _, own, err = r.Inventory().Own(ctx); err != nil {
			return nil, err
		}
		p := r.Folder.Paths()
		own = slices.Concat(own, p.Subfolders, r.Inventory().Folders, []string{p.Manifest, p.Report, p.Equations, p.LaTeX})
	}
	r.Claim, err = store.Take(ctx, string(r.Folder), runs.Digest(recipe), store.Denied(own...))
	return r.Claim.Guard(ctx), err
}

// Release tidies a finished run and gives it up. One that was tidy, and so was never claimed, is left alone.
func (r *Run) Release(ctx context.Context) error {
	if r.Claim == (store.Claim{}) {
		return nil
	}
	if err := r.Tidy(ctx); err != nil {
		return err
	}
	return r.Claim.Release(ctx)
}

// Commit marks as complete each table of results that has a part, and the run as finished, with a list of its files.
func (r *Run) Commit(ctx context.Context) (err error) {
	for _, t := range r.Folder.Paths().Results {
		parts, err := t.Parts(ctx)
		if len(parts) > 0 {
			err = t.Commit(ctx)
		}
		if err != nil {
			return err
		}
	}
	if r.Manifest.Files, err = r.Inventory().Seals(ctx); err != nil {
		return err
	}
	return r.enter(ctx, run.Finished)
}

// Amend readies a finished run for a discovery or a submission. It stays finished, and can forecast meanwhile.
func (r *Run) Amend(ctx context.Context) error {
	tables := append(r.Folder.Paths().Discoveries, r.Folder.Paths().Summary)
	for _, t := range tables {
		delete(r.Manifest.Files, path.Base(string(t)))
	}
	err := r.enter(ctx, run.Finished)
	for _, t := range tables {
		if err == nil {
			err = partfile.Reopen(ctx, string(t))
		}
	}
	return err
}

// reopen readies a run for more results.
func (r *Run) reopen(ctx context.Context) (err error) {
	if r.Claim == (store.Claim{}) {
		if _, err = r.Resume(ctx); err != nil {
			return err
		}
	}
	ctx, r.Manifest.Files = r.Claim.Guard(ctx), nil
	err = r.enter(ctx, run.Running)
	for _, t := range r.Folder.Paths().Results {
		err = cmp.Or(err, partfile.Reopen(ctx, string(t)))
	}
	return err
}

// Resume claims a folder whose manifest has been read, and makes sure that no
// other command replaced the run in between.
func (r *Run) Resume(ctx context.Context) (context.Context, error) {
	ctx, err := r.take(ctx, r.Manifest.Recipe)
	if err != nil {
		return nil, err
	}
	now, err := run.ReadManifest(ctx, string(r.Folder))
	if err == nil && (now.State == run.Clearing || runs.Digest(now.Recipe, now.Files) != runs.Digest(r.Manifest.Recipe, r.Manifest.Files)) {
		err = fmt.Errorf("%w %s", store.ErrTakenOver, r.Folder)
	}
	return ctx, err
}

// Open returns the run that a command is to fill. The cells are those that it will ask of it.
func (d Driver) Open(ctx context.Context, recipe run.Recipe, inputs []input.Hash, cells ...run.Cell) (*Run, error) {
	folder, err := d.Reach(d.Out)
	if err != nil {
		return nil, err
	}
	r := &Run{d, runs.Run{Folder: folder}}
	r.Manifest, err = run.ReadManifest(ctx, d.Out)
	switch {
	case errors.Is(err, run.ErrNoManifest):
		if err := checkEmpty(ctx, d.Out); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case !d.Overwrite && r.Manifest.State != run.Clearing:
		return r, r.rejoin(ctx, recipe)
	}
	name, err := filepath.Abs(d.Out)
	if err != nil {
		return nil, err
	}
	if err := r.Inventory().CheckRoom(ctx, inventory.Of(folder, run.Manifest{Recipe: recipe, Cells: cells})); err != nil {
		return nil, err
	}
	if ctx, err = r.take(ctx, recipe); err != nil {
		return nil, err
	}
	if r.Manifest.State != "" {
		if err := r.clear(ctx, cmp.Or(recipe.Model, new(spec.Model)).EquationsFile); err != nil {
			return nil, err
		}
	}
	r.Manifest = run.Manifest{Name: filepath.Base(name), Recipe: recipe, Inputs: inputs, Build: run.ThisBuild()}
	return r, r.enter(ctx, run.Running)
}

// clear deletes the run's own files, except for one that the command reads. The manifest
// stays, as it alone can tell them from the user's, but it first ceases to vouch for them.
func (r *Run) clear(ctx context.Context, input string) error {
	if err := r.enter(ctx, run.Clearing); err != nil {
		return err
	}
	markers, files, err := r.Inventory().Own(ctx)
	if err != nil {
		return err
	}
	if err := store.Remove(ctx, markers...); err != nil {
		return err
	}
	return errors.Join(store.Remove(ctx, files...), r.withdraw(ctx, r.Manifest.Discoveries, input), report.Remove(ctx, r.Folder), r.Tidy(ctx))
}

// rejoin takes up a run that an earlier command made, if there is anything left to do in it.
func (r *Run) rejoin(ctx context.Context, recipe run.Recipe) error {
	if err := checkSame(r.Out, r.Manifest.Recipe, recipe); err != nil {
		return err
	}
	if r.Manifest.State == run.Running {
		r.Progress.Note("Resuming " + r.Out)
	} else if err := r.Check(ctx, r.Inventory().Folders...); err != nil {
		return err
	} else if err := r.CheckUnlistedModels(ctx); err != nil {
		return err
	} else if untidy, err := store.Exists(ctx, store.Join(r.Out, store.ClaimName)); !untidy {
		return err
	}
	_, err := r.Resume(ctx)
	return err
}

func (r *Run) enter(ctx context.Context, state string) error {
	r.Manifest.State = state
	return r.Manifest.Write(ctx, string(r.Folder))
}

// Tables returns the folders that the run may have, without that of the checkpoints.
func (r *Run) Tables() []string {
	models := r.Folder.Paths().Checkpoints
	return slices.DeleteFunc(r.Inventory().Folders, func(folder string) bool { return folder == models })
}

// Tidy deletes the scratch folder, the files that a killed process was writing, and the folders that are empty.
func (r *Run) Tidy(ctx context.Context) error {
	p := r.Folder.Paths()
	if err := store.RemoveAll(ctx, p.Scratch); err != nil {
		return err
	}
	for _, folder := range p.Subfolders {
		if err := store.Sweep(ctx, folder, store.IsTemporary); err != nil {
			return err
		}
	}
	names, err := store.List(ctx, string(r.Folder))
	for _, name := range names {
		if store.IsTemporary(name) {
			err = errors.Join(err, store.Remove(ctx, store.Join(string(r.Folder), name)))
		}
	}
	return err
}
