package runs

import (
	"context"
	"errors"
	"io/fs"

	"condp/internal/dataset"
	"condp/internal/predict"
	"condp/internal/prose"
	"condp/internal/store"
	"condp/internal/work"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// A Base is the cell of a finished run that a command reads.
type Base struct {
	Run      *Run
	Folder   run.Folder
	Fitted   Fitted
	Training string // the writer of its part of the training table
	Settings spec.Model
	Mapping  input.Mapping
	Index    []run.Bucket // of its codes
	Learnt   Learnt
	Model    *predict.Model // nil unless it is from [Run.TrainedBase]
}

// TrainedBase is like Base, and loads the cell's model.
func (r *Run) TrainedBase(ctx context.Context, id string) (Base, error) {
	b, err := r.Base(id)
	if err != nil {
		return Base{}, err
	}
	b.Model, err = predict.Load(ctx, b.Fitted.Trained)
	if errors.Is(err, fs.ErrNotExist) {
		err = store.Damaged(b.Fitted.Trained, fs.ErrNotExist)
	}
	if err == nil {
		b.Mapping.Calendar = input.Calendar(b.Model.Calendar(b.Mapping))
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
		learnt := Learnt{Measurements: work.Source{Table: r.Folder.Paths().Measurements, Layout: dataset.LayoutOf(m.Mapping), Buckets: true}}
		return Base{Run: r, Folder: r.Folder, Fitted: r.MeasuredCell(), Training: m.Model.Name, Settings: *m.Model, Mapping: m.Mapping, Index: m.Codes, Learnt: learnt}, nil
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
			return Base{
				Run: r, Folder: r.Folder, Fitted: s.Results, Training: c.Checkpoint, Settings: c.Spec.Model,
				Mapping: s.Experiment.Mapping(), Index: s.Experiment.Index(), Learnt: Learnt{Experiment: &s.Experiment},
			}, err
		}
	}
	return Base{}, fault.Inputf("--cell must name one of the cells of %s: %s\nIts summary table says what each is.", r.Folder, prose.Abridge(ids, len(ids)))
}

// HasStates reports whether the base has that table, and refuses one that has been changed.
func (b Base) HasStates(ctx context.Context) (bool, error) {
	states := b.Folder.Paths().States
	if kept, err := states.Committed(ctx); !kept || err != nil {
		return false, err
	}
	return true, b.Run.Check(ctx, string(states))
}
