package transforms

import (
	"errors"
	"strings"

	"condp/schemas/checkpoint"
	"condp/schemas/store"
	"condp/schemas/table"
)

// A Folder is the path of a run. Its methods say where everything in it is kept.
type Folder string

// A Split is one table of a dataset.
type Split string

// The splits.
const (
	Train   Split = "train"
	Tune    Split = "tune"
	Test    Split = "test"
	Targets Split = "targets"
)

func (f Folder) path(names ...string) string { return store.Join(string(f), names...) }

func (f Folder) table(names ...string) table.Table { return table.Table(f.path(names...)) }

// Environments returns the table of true parameters.
func (f Folder) Environments() table.Table { return f.table("environments") }

// Dataset returns a split in Parquet.
func (f Folder) Dataset(s Split) table.Table { return f.table("dataset", string(s)) }

// Arrow returns a split in Arrow IPC.
func (f Folder) Arrow(s Split) table.Table { return f.table("dataset-arrow", string(s)) }

// Training returns the table of rounds.
func (f Folder) Training() table.Table { return f.table("training") }

// Codes returns the table of stored codes.
func (f Folder) Codes() table.Table { return f.table("codes") }

// Embeddings returns the table of codes and controls, an entry a row.
func (f Folder) Embeddings() table.Table { return f.table("embeddings") }

// Scores returns the mse table.
func (f Folder) Scores() table.Table { return f.table("mse") }

// Forecasts returns the table of scored forecasts.
func (f Folder) Forecasts() table.Table { return f.table("forecasts") }

// Coefficients returns the table of discovered equations.
func (f Folder) Coefficients() table.Table { return f.table("coefficients") }

// Checkpoint returns the path of a cell's trained model.
func (f Folder) Checkpoint(cell string) string {
	return f.path("checkpoints", cell+checkpoint.Extension)
}

// Scratch returns the folder of all that a finished run does not need.
func (f Folder) Scratch() string { return f.path("_scratch") }

func (f Folder) scratch(names ...string) table.Table {
	return table.Table(store.Join(f.Scratch(), names...))
}

// Buckets returns the user's data, sorted by environment.
func (f Folder) Buckets() table.Table { return f.scratch("buckets") }

// Recordings returns the simulated trajectories before they are masked.
func (f Folder) Recordings() table.Table { return f.scratch("recordings") }

// Answers returns the forecasts of the user's data, a trajectory a row.
func (f Folder) Answers() table.Table { return f.scratch("answers") }

func (f Folder) schedules() table.Table { return f.scratch("schedules") }

// Clear deletes what condp writes in f, but for the manifest. Other files stay.
func (f Folder) Clear() error {
	return f.sweep(func(name string) bool {
		return store.IsTemporary(name) || table.Owns(name) || strings.HasSuffix(name, checkpoint.Extension)
	})
}

// Tidy deletes the scratch folder, and the files that a killed process was writing.
func (f Folder) Tidy() error { return f.sweep(store.IsTemporary) }

func (f Folder) sweep(matches func(name string) bool) error {
	folders := []table.Table{
		f.Environments(), f.table("dataset"), f.table("dataset-arrow"), f.table("checkpoints"),
		f.Training(), f.Codes(), f.Embeddings(), f.Scores(), f.Forecasts(), f.Coefficients(),
	}
	for _, folder := range folders {
		if err := store.Sweep(string(folder), matches); err != nil {
			return err
		}
	}
	names, err := store.List(string(f))
	for _, name := range names {
		if store.IsTemporary(name) {
			err = errors.Join(err, store.Remove(f.path(name)))
		}
	}
	return errors.Join(err, store.Remove(f.Scratch()))
}
