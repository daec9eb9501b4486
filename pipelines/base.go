package pipelines

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/model"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/manifest"
	"condp/schemas/spec"
)

// A base is the cell of a finished run that a command reads.
type base struct {
	run      *run
	folder   stages.Folder
	cell     stages.Cell
	training string // the writer of its part of the training table
	settings spec.Model
	mapping  input.Mapping
	index    []manifest.Bucket // of its codes
	learnt   stages.Learnt
	summary  model.Summary // of the training data, once the model has been loaded
}

// openFinished returns a run that a command has finished.
func (d driver) openFinished(ctx context.Context, folder string) (*run, error) {
	path, err := d.reach(folder)
	if err != nil {
		return nil, err
	}
	m, err := manifest.Read(ctx, folder)
	switch {
	case errors.Is(err, manifest.ErrNone):
		return nil, fault.Inputf("%s is not a condp run\nGive the folder that 'condp fit', 'adapt' or 'run' wrote.", folder)
	case err != nil:
		return nil, err
	case m.State == manifest.Clearing:
		return nil, fault.Inputf("%s is being replaced by another run\nWait for the command that is doing so, or repeat it.", folder)
	case m.State != manifest.Finished:
		return nil, fault.Inputf("%s is not finished\nRepeat its 'condp %s' command to finish it.", folder, m.Command)
	}
	return &run{d, path, m}, nil
}

func (d driver) openBase(ctx context.Context, folder, id string) (base, error) {
	r, err := d.openFinished(ctx, folder)
	if err != nil {
		return base{}, err
	}
	return r.trainedBase(ctx, id)
}

// trainedBase is like base, and makes sure that the cell's model can be loaded.
func (r *run) trainedBase(ctx context.Context, id string) (base, error) {
	b, err := r.base(id)
	if err != nil {
		return base{}, err
	}
	b.summary, err = stages.SummaryOf(ctx, b.cell.Trained)
	if errors.Is(err, fs.ErrNotExist) {
		err = store.Damaged(b.cell.Trained, fs.ErrNotExist)
	}
	if err == nil {
		err = r.inventory().checkFile(ctx, b.cell.Trained)
	}
	if err == nil && !r.listsModels() {
		err = b.checkOrigin(ctx)
	}
	return b, r.unlessReplaced(ctx, err)
}

// base finds a cell by its ID. With none, it is the only cell, or that of the spec's own model.
func (r *run) base(id string) (base, error) {
	m := r.manifest
	if m.Validation != nil {
		return base{}, fault.Inputf("%s is a validation, whose models each lack some of the data\nTrain on all of them with 'condp fit'.", r.folder)
	}
	if m.Model != nil {
		if id != "" && id != m.Model.Name {
			return base{}, fault.Inputf("%s has no cell %q, but only %s\nLeave out --cell.", r.folder, id, m.Model.Name)
		}
		learnt := stages.Learnt{Measurements: stages.Source{Table: r.folder.Measurements(), Layout: dataset.LayoutOf(m.Mapping), Buckets: true}}
		return base{r, r.folder, r.measuredCell(), m.Model.Name, *m.Model, m.Mapping, m.Codes, learnt, model.Summary{}}, nil
	}
	trained := r.trainedCells()
	if len(trained) == 0 {
		return base{}, fault.Inputf("%s holds a dataset, but no model\nTrain one with 'condp fit' or 'condp run'.", r.folder)
	}
	var ids []string
	for _, c := range trained {
		if ids = append(ids, c.ID); c.ID == id || id == "" && (len(trained) == 1 || !m.Study && c.ID == m.Spec.Model.Name) {
			s, err := r.simulatedCell(c)
			return base{r, r.folder, s.files, c.Checkpoint, c.Spec.Model, mappingOf(s.experiment), s.experiment.Index(), stages.Learnt{Experiment: &s.experiment}, model.Summary{}}, err
		}
	}
	return base{}, fault.Inputf("--cell must name one of the cells of %s: %s\nIts summary table says what each is.", r.folder, abridge(ids, len(ids)))
}

func (r *run) trainedCells() []manifest.Cell {
	return slices.DeleteFunc(slices.Clone(r.manifest.Cells), func(c manifest.Cell) bool { return !c.Done || c.Checkpoint == "" })
}
