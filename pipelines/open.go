package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/pipelines/internal/report"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/manifest"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// A run is a folder that a driver is filling.
type run struct {
	driver
	folder   stages.Folder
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
		if err := r.commit(ctx); err != nil {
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

// take claims the folder for a recipe, and returns the context to write under.
// New files will be as private as those that the run has now.
func (r *run) take(ctx context.Context, recipe manifest.Recipe) (_ context.Context, err error) {
	var own []string
	if !store.IsRemote(string(r.folder)) {
		if _, own, err = r.inventory().paths(ctx); err != nil {
			return nil, err
		}
		text, latex := r.folder.Equations()
		own = slices.Concat(own, r.folder.Subfolders(), r.inventory().folders(), []string{manifest.Path(string(r.folder)), report.Path(r.folder), text, latex})
	}
	r.claim, err = store.Take(ctx, string(r.folder), digest(recipe), store.Denied(own...))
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

// commit marks as complete each table of results that has a part, and the run as finished, with a list of its files.
func (r *run) commit(ctx context.Context) (err error) {
	for _, t := range r.folder.Results() {
		parts, err := t.Parts(ctx)
		if len(parts) > 0 {
			err = t.Commit(ctx)
		}
		if err != nil {
			return err
		}
	}
	if r.manifest.Files, err = r.inventory().sealed(ctx); err != nil {
		return err
	}
	return r.enter(ctx, manifest.Finished)
}

// amend readies a finished run for a discovery or a submission. It stays finished, and can forecast meanwhile.
func (r *run) amend(ctx context.Context) error {
	tables, v := append(r.folder.Discoveries(), r.folder.Summary()), r.inventory()
	for _, t := range tables {
		delete(r.manifest.Files, v.key(string(t)))
	}
	err := r.enter(ctx, manifest.Finished)
	for _, t := range tables {
		if err == nil {
			err = t.Reopen(ctx)
		}
	}
	return err
}

// reopen readies a run for more results.
func (r *run) reopen(ctx context.Context) (err error) {
	if r.claim == (store.Claim{}) {
		if _, err = r.resume(ctx); err != nil {
			return err
		}
	}
	ctx, r.manifest.Files = r.claim.Guard(ctx), nil
	err = r.enter(ctx, manifest.Running)
	for _, t := range r.folder.Results() {
		err = cmp.Or(err, t.Reopen(ctx))
	}
	return err
}

// resume claims a folder whose manifest has been read, and makes sure that no
// other command replaced the run in between.
func (r *run) resume(ctx context.Context) (context.Context, error) {
	ctx, err := r.take(ctx, r.manifest.Recipe)
	if err != nil {
		return nil, err
	}
	now, err := manifest.Read(ctx, string(r.folder))
	if err == nil && (now.State == manifest.Clearing || digest(now.Recipe, now.Files) != digest(r.manifest.Recipe, r.manifest.Files)) {
		err = fmt.Errorf("%w %s", store.ErrTakenOver, r.folder)
	}
	return ctx, err
}

// open returns the run that a command is to fill. The cells are those that it will ask of it.
func (d driver) open(ctx context.Context, recipe manifest.Recipe, inputs []input.Hash, cells ...manifest.Cell) (*run, error) {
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
	if err := r.inventory().checkRoom(ctx, inventoryOf(folder, manifest.Manifest{Recipe: recipe, Cells: cells})); err != nil {
		return nil, err
	}
	if ctx, err = r.take(ctx, recipe); err != nil {
		return nil, err
	}
	if r.manifest.State != "" {
		if err := r.clear(ctx, cmp.Or(recipe.Model, new(spec.Model)).EquationsFile); err != nil {
			return nil, err
		}
	}
	r.manifest = manifest.Manifest{Name: filepath.Base(name), Recipe: recipe, Inputs: inputs, Build: manifest.ThisBuild()}
	return r, r.enter(ctx, manifest.Running)
}

// clear deletes the run's own files, except for one that the command reads. The manifest
// stays, as it alone can tell them from the user's, but it first ceases to vouch for them.
func (r *run) clear(ctx context.Context, input string) error {
	if err := r.enter(ctx, manifest.Clearing); err != nil {
		return err
	}
	markers, files, err := r.inventory().paths(ctx)
	if err != nil {
		return err
	}
	if err := store.Remove(ctx, markers...); err != nil {
		return err
	}
	return errors.Join(store.Remove(ctx, files...), r.withdraw(ctx, r.manifest.Discoveries, input), report.Remove(ctx, r.folder), r.folder.Tidy(ctx))
}

// rejoin takes up a run that an earlier command made, if there is anything left to do in it.
func (r *run) rejoin(ctx context.Context, recipe manifest.Recipe) error {
	if err := checkSame(r.Out, r.manifest.Recipe, recipe); err != nil {
		return err
	}
	if r.manifest.State == manifest.Running {
		r.Progress.Note("Resuming " + r.Out)
	} else if err := r.check(ctx, r.inventory().folders()...); err != nil {
		return err
	} else if err := r.checkUnlistedModels(ctx); err != nil {
		return err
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

// check refuses a finished run if some of its folders are not as it left them.
func (r *run) check(ctx context.Context, folders ...string) error {
	return r.unlessReplaced(ctx, r.inventory().check(ctx, folders...))
}

// unlessReplaced returns the error of reading a finished run, unless its models have been replaced meanwhile.
// Then neither that error nor what was read counts. A replacement changes the manifest before all else.
func (r *run) unlessReplaced(ctx context.Context, err error) error {
	now, unread := manifest.Read(ctx, string(r.folder))
	if unread != nil {
		return cmp.Or(err, unread)
	}
	models := r.inventory().key(r.folder.Checkpoints())
	listed, was := now.Files[models], r.manifest.Files[models]
	if now.State != manifest.Finished || digest(now.Recipe, now.Build) != digest(r.manifest.Recipe, r.manifest.Build) || was != nil && !maps.Equal(listed, was) {
		return fault.Inputf("another command changed %s while this one was reading it\nRepeat this one when that has finished.", r.folder)
	}
	return err
}

// measuredCell returns the one cell of a run on the user's data.
func (r *run) measuredCell() stages.Cell {
	m, name := r.manifest, r.manifest.Model.Name
	return stages.Cell{Run: r.folder, Keys: table.Cell{Run: m.Name, Model: name, Seed: m.Seed, ID: name}, Trained: r.folder.Checkpoint(name)}
}
