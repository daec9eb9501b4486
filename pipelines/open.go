package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"condp/pipelines/internal/report"
	"condp/schemas/input"
	"condp/schemas/manifest"
	"condp/schemas/spec"
	"condp/schemas/store"
	"condp/schemas/table"
	"condp/transforms"
)

// A run is a folder that a driver is filling.
type run struct {
	driver
	folder   transforms.Folder
	manifest manifest.Manifest
}

// produce opens the output folder, calls work unless the run there is already
// finished, and describes the result.
func (d driver) produce(ctx context.Context, recipe manifest.Recipe, inputs []input.Hash, work func(context.Context, *run) error) (Outcome, error) {
	r, err := d.open(ctx, recipe, inputs)
	if err != nil {
		return Outcome{}, err
	}
	return r.finish(ctx, work)
}

func (r *run) finish(ctx context.Context, work func(context.Context, *run) error) (Outcome, error) {
	unchanged := r.manifest.State == manifest.Finished
	if ctx = r.claim.Guard(ctx); !unchanged {
		if err := work(ctx, r); err != nil {
			return Outcome{}, err
		}
		if err := r.commitResults(ctx); err != nil {
			return Outcome{}, err
		}
		if err := r.enter(ctx, manifest.Finished); err != nil {
			return Outcome{}, err
		}
	}
	// A command that was stopped before its report has left its claim, so the next one writes it.
	var verdict []string
	if r.claim != (store.Claim{}) {
		var err error
		if verdict, err = r.report(ctx, ""); err != nil {
			return Outcome{}, err
		}
	}
	if err := r.release(ctx); err != nil {
		return Outcome{}, err
	}
	outcome, err := r.describe(ctx)
	if outcome.Unchanged = unchanged; err == nil && !unchanged && r.manifest.Model != nil && r.manifest.Validation == nil {
		outcome.Retraced = verdict
	}
	return outcome, err
}

// take claims the folder for the manifest's recipe, and returns the context to write under.
func (r *run) take(ctx context.Context) (_ context.Context, err error) {
	r.claim, err = store.Take(ctx, string(r.folder), digest(r.manifest.Name, r.manifest.Recipe))
	return r.claim.Guard(ctx), err
}

// release tidies a finished run and gives it up. One that was tidy, and so was never claimed, is left alone.
func (r *run) release(ctx context.Context) error {
	if r.claim == (store.Claim{}) {
		return nil
	}
	if err := r.folder.Tidy(ctx); err != nil {
		return err
	}
	return r.claim.Release(ctx)
}

// commitResults marks as complete each table of results that has a part.
func (r *run) commitResults(ctx context.Context) error {
	for _, t := range r.folder.Results() {
		parts, err := t.Parts(ctx)
		if len(parts) > 0 {
			err = t.Commit(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reopen readies a run for more results.
func (r *run) reopen(ctx context.Context) (err error) {
	if r.claim == (store.Claim{}) {
		if _, err = r.resume(ctx); err != nil {
			return err
		}
	}
	ctx = r.claim.Guard(ctx)
	err = r.enter(ctx, manifest.Running)
	for _, t := range r.folder.Results() {
		err = cmp.Or(err, t.Reopen(ctx))
	}
	return err
}

// resume claims a folder whose manifest has been read, and makes sure that no
// other command replaced the run in between.
func (r *run) resume(ctx context.Context) (context.Context, error) {
	ctx, err := r.take(ctx)
	if err != nil {
		return nil, err
	}
	now, err := manifest.Read(ctx, string(r.folder))
	if err == nil && (now.State == manifest.Clearing || digest(now.Recipe) != digest(r.manifest.Recipe)) {
		err = fmt.Errorf("%w %s", store.ErrTakenOver, r.folder)
	}
	return ctx, err
}

func (d driver) open(ctx context.Context, recipe manifest.Recipe, inputs []input.Hash) (*run, error) {
	folder, err := d.reach(d.Out)
	if err != nil {
		return nil, err
	}
	r := &run{driver: d, folder: folder}
	r.manifest, err = manifest.Read(ctx, d.Out)
	switch {
	case errors.Is(err, manifest.ErrNone):
		if err := checkEmpty(ctx, d.Out); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case !d.Overwrite && r.manifest.State != manifest.Clearing:
		return r, r.rejoin(ctx, recipe)
	}
	name, err := filepath.Abs(d.Out)
	if err != nil {
		return nil, err
	}
	earlier := r.manifest
	r.manifest = manifest.Manifest{Name: filepath.Base(name), Recipe: recipe, Inputs: inputs, Build: manifest.ThisBuild()}
	if ctx, err = r.take(ctx); err != nil {
		return nil, err
	}
	// Only the earlier manifest can tell its equations from the user's.
	if err := r.withdraw(ctx, earlier.Discoveries, cmp.Or(recipe.Model, new(spec.Model)).EquationsFile); err != nil {
		return nil, err
	}
	// The manifest goes before the rest: were the process killed while clearing, the
	// earlier one would vouch for files that are gone.
	if err := r.enter(ctx, manifest.Clearing); err != nil {
		return nil, err
	}
	if err := errors.Join(report.Remove(ctx, r.folder), r.folder.Clear(ctx)); err != nil {
		return nil, err
	}
	return r, r.enter(ctx, manifest.Running)
}

// rejoin takes up a run that an earlier command made, if there is anything left to do in it.
func (r *run) rejoin(ctx context.Context, recipe manifest.Recipe) error {
	if err := checkSame(r.Out, r.manifest.Recipe, recipe); err != nil {
		return err
	}
	if r.manifest.State == manifest.Running {
		r.Progress.Note("Resuming " + r.Out)
	} else if untidy, err := store.Exists(ctx, store.Join(r.Out, store.ClaimName)); !untidy {
		return err
	}
	_, err := r.resume(ctx)
	return err
}

func (r *run) enter(ctx context.Context, state manifest.State) error {
	r.manifest.State = state
	return r.manifest.Write(ctx, string(r.folder))
}

// measuredCell returns the one cell of a run on the user's data.
func (r *run) measuredCell() transforms.Cell {
	m, name := r.manifest, r.manifest.Model.Name
	return transforms.Cell{Run: r.folder, Keys: table.Cell{Run: m.Name, Model: name, Seed: m.Seed, ID: name}, Trained: r.folder.Checkpoint(name)}
}
