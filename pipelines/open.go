package pipelines

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/manifest"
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
func (d driver) produce(ctx context.Context, recipe manifest.Recipe, inputs []input.Hash, work func(*run) error) (Outcome, error) {
	r, err := d.open(ctx, recipe, inputs)
	if err != nil {
		return Outcome{}, err
	}
	return r.finish(ctx, work)
}

func (r *run) finish(ctx context.Context, work func(*run) error) (Outcome, error) {
	unchanged := r.manifest.State == manifest.Finished
	if !unchanged {
		if err := work(r); err != nil {
			return Outcome{}, err
		}
		if err := r.commitResults(ctx); err != nil {
			return Outcome{}, err
		}
		if err := r.enter(ctx, manifest.Finished); err != nil {
			return Outcome{}, err
		}
	}
	if err := r.folder.Tidy(); err != nil {
		return Outcome{}, err
	}
	outcome, err := r.describe(ctx)
	outcome.Unchanged = unchanged
	return outcome, err
}

// commitResults marks as complete each table of results that has a part.
func (r *run) commitResults(ctx context.Context) error {
	for _, t := range r.folder.Results() {
		parts, err := t.Parts()
		if len(parts) > 0 {
			err = t.Commit(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reopen readies a finished run for more results.
func (r *run) reopen(ctx context.Context) error {
	err := r.enter(ctx, manifest.Running)
	for _, t := range r.folder.Results() {
		err = errors.Join(err, t.Reopen())
	}
	return err
}

func (d driver) open(ctx context.Context, recipe manifest.Recipe, inputs []input.Hash) (*run, error) {
	r := &run{driver: d, folder: transforms.Folder(d.Out)}
	earlier, err := manifest.Read(ctx, d.Out)
	switch {
	case errors.Is(err, manifest.ErrNone):
		if err := checkEmpty(d.Out); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case !d.Overwrite && earlier.State != manifest.Clearing:
		if err := checkSame(d.Out, earlier.Recipe, recipe); err != nil {
			return nil, err
		}
		if earlier.State == manifest.Running {
			d.Progress.Note("Resuming " + d.Out)
		}
		r.manifest = earlier
		return r, nil
	}
	path, err := filepath.Abs(d.Out)
	if err != nil {
		return nil, err
	}
	r.manifest = manifest.Manifest{Name: filepath.Base(path), Recipe: recipe, Inputs: inputs, Build: manifest.ThisBuild()}
	// The manifest goes first: were the process killed while clearing, the
	// earlier one would vouch for files that are gone.
	if err := r.enter(ctx, manifest.Clearing); err != nil {
		return nil, err
	}
	if err := r.folder.Clear(); err != nil {
		return nil, err
	}
	return r, r.enter(ctx, manifest.Running)
}

func (r *run) enter(ctx context.Context, state manifest.State) error {
	r.manifest.State = state
	return r.manifest.Write(ctx, r.Out)
}

func checkEmpty(folder string) error {
	names, err := store.List(folder)
	if err != nil {
		return fault.Input(err)
	}
	if names = slices.DeleteFunc(names, store.IsTemporary); len(names) > 0 {
		return fault.Inputf("%s is not a condp run, and holds other files, such as %s\nGive --out a new or empty folder.", folder, names[0])
	}
	return nil
}

func checkSame(folder string, earlier, now manifest.Recipe) error {
	changes, err := earlier.Changes(now)
	if err != nil || len(changes) == 0 {
		return err
	}
	const shown = 4
	if len(changes) > shown+1 {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return fault.Inputf("%s holds a different run:\n  %s\nUse another --out, or --overwrite to replace it.", folder, strings.Join(changes, "\n  "))
}

// checkApart refuses an output that would replace one of the command's inputs.
func checkApart(out string, inputs ...string) error {
	target, err := resolve(out)
	if err != nil {
		return nil //nolint:nilerr // What does not exist yet holds no input.
	}
	for _, in := range inputs {
		path, err := resolve(in)
		if err != nil {
			return fault.Input(err)
		}
		if path == target || strings.HasPrefix(path, target+string(filepath.Separator)) {
			return fault.Inputf("--out %s would write over the input %s\nUse another --out.", out, in)
		}
	}
	return nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// measuredCell returns the one cell of a run on the user's data.
func (r *run) measuredCell() transforms.Cell {
	m, name := r.manifest, r.manifest.Model.Name
	return transforms.Cell{Run: r.folder, Keys: table.Cell{Run: m.Name, Model: name, Seed: m.Seed, ID: name}, Trained: r.folder.Checkpoint(name)}
}
