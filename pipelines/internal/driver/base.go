package driver

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"condp/internal/dataset"
	"condp/internal/predict"
	"condp/internal/prose"
	"condp/internal/store"
	"condp/model"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// A Base is the cell of a finished run that a command reads.
type Base struct {
	Run      *Run
	Folder   run.Folder
	Fitted   stages.Fitted
	Training string // the writer of its part of the training table
	Settings spec.Model
	Mapping  input.Mapping
	Index    []run.Bucket // of its codes
	Learnt   stages.Learnt
	Summary  model.Summary // of the training data, once the model has been loaded
	ModelID  string        // likewise
	Lawless  bool          // likewise
	Censored bool          // likewise: it can use censored values
	Boundary string        // likewise; empty unless a fit settled a grid's
}

// OpenFinished returns a run that a command has finished.
func (d Driver) OpenFinished(ctx context.Context, folder string) (*Run, error) {
	reached, err := d.Reach(folder)
	if err != nil {
		return nil, err
	}
	m, err := run.ReadManifest(ctx, folder)
	switch {
	case errors.Is(err, run.ErrNoManifest):
		return nil, fault.Inputf("%s is not a condp run\nGive the folder that 'condp fit', 'adapt', 'update' or 'run' wrote.", folder)
	case err != nil:
		return nil, err
	case m.State == run.Clearing:
		return nil, fault.Inputf("%s is being replaced by another run\nWait for the command that is doing so, or repeat it.", folder)
	case m.State != run.Finished:
		return nil, fault.Inputf("%s is not finished\nRepeat its 'condp %s' command to finish it.", folder, m.Command)
	}
	return &Run{d, reached, m}, nil
}

// OpenBase opens a finished run, and returns the trained model of one of its cells.
func (d Driver) OpenBase(ctx context.Context, folder, id string) (Base, error) {
	r, err := d.OpenFinished(ctx, folder)
	if err != nil {
		return Base{}, err
	}
	return r.TrainedBase(ctx, id)
}

// TrainedBase is like base, and makes sure that the cell's model can be loaded.
func (r *Run) TrainedBase(ctx context.Context, id string) (Base, error) {
	b, err := r.Base(id)
	if err != nil {
		return Base{}, err
	}
	trained, err := predict.Load(ctx, b.Fitted.Trained)
	if errors.Is(err, fs.ErrNotExist) {
		err = store.Damaged(b.Fitted.Trained, fs.ErrNotExist)
	}
	if err == nil {
		b.Summary, b.ModelID, b.Mapping.Calendar = trained.Summary, trained.ID, input.Calendar(trained.Calendar(b.Mapping))
		b.Lawless, b.Censored, b.Boundary = trained.Lawless, trained.Censored, trained.Boundary
		err = r.Inventory().Check(ctx, b.Fitted.Trained)
	}
	if err == nil && !r.listsModels() {
		err = b.checkOrigin(ctx)
	}
	return b, r.UnlessReplaced(ctx, err)
}

// Base finds a cell by its ID. With none, it is the only cell, or that of the spec's own model.
func (r *Run) Base(id string) (Base, error) {
	m := r.Manifest
	if m.Validation != nil {
		return Base{}, fault.Inputf("%s is a validation, whose models each lack some of the data\nTrain on all of them with 'condp fit'.", r.Folder)
	}
	if m.Model != nil {
		if id != "" && id != m.Model.Name {
			return Base{}, fault.Inputf("%s has no cell %q, but only %s\nLeave out --cell.", r.Folder, id, m.Model.Name)
		}
		learnt := stages.Learnt{Measurements: stages.Source{Table: r.Folder.Paths().Measurements, Layout: dataset.LayoutOf(m.Mapping), Buckets: true}}
		return Base{r, r.Folder, r.MeasuredCell(), m.Model.Name, *m.Model, m.Mapping, m.Codes, learnt, model.Summary{}, "", false, false, ""}, nil
	}
	trained := r.TrainedCells()
	if len(trained) == 0 {
		return Base{}, fault.Inputf("%s holds a dataset, but no model\nTrain one with 'condp fit' or 'condp run'.", r.Folder)
	}
	var ids []string
	for _, c := range trained {
		ids = append(ids, c.ID)
		if c.ID == id || id == "" && (len(trained) == 1 || !m.Study && c.ID == m.Spec.Model.Name) {
			s, err := r.SimulatedCell(c)
			return Base{r, r.Folder, s.Results, c.Checkpoint, c.Spec.Model, mappingOf(s.Experiment), s.Experiment.Index(), stages.Learnt{Experiment: &s.Experiment}, model.Summary{}, "", false, false, ""}, err
		}
	}
	return Base{}, fault.Inputf("--cell must name one of the cells of %s: %s\nIts summary table says what each is.", r.Folder, prose.Abridge(ids, len(ids)))
}

// TrainedCells returns the cells that have a model.
func (r *Run) TrainedCells() []run.Cell {
	return slices.DeleteFunc(slices.Clone(r.Manifest.Cells), func(c run.Cell) bool { return !c.Done || c.Checkpoint == "" })
}

// HasStates reports whether the base has that table, and refuses one that has been changed.
func (b Base) HasStates(ctx context.Context) (bool, error) {
	states := b.Folder.Paths().States
	if kept, err := states.Committed(ctx); !kept || err != nil {
		return false, err
	}
	return true, b.Run.Check(ctx, string(states))
}

// Knowledge returns a digest of the run's codes and states.
func (r *Run) Knowledge() string {
	p := r.Folder.Paths()
	return digest(r.Manifest.Files[path.Base(string(p.Codes))], r.Manifest.Files[path.Base(string(p.States))])
}
