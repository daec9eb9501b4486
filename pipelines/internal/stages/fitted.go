package stages

import (
	"context"

	"condp/internal/predict"
	"condp/internal/store"
	"condp/schemas/run"
	"condp/schemas/table"
)

// Fitted is a trained model, and the place for its results on one set of data.
type Fitted struct {
	Run     run.Folder
	Keys    table.Cell
	Trained string // the path of the model's checkpoint
	Zone    string // of the data's local clock
}

func (c Fitted) load(ctx context.Context) (*predict.Model, error) {
	return predict.LoadIn(ctx, c.Trained, c.Zone)
}

// Codes returns the paths of the cell's parts of the codes table.
func (c Fitted) Codes() func(part int) string { return c.partsIn(c.Run.Paths().Codes) }

func (c Fitted) partsIn(t table.Table) func(part int) string {
	return func(part int) string { return t.PartOf(c.Keys.ID, part) }
}

// scratch returns a place in a run for what it does not need once it is finished.
func scratch(f run.Folder, names ...string) table.Table {
	return table.Table(store.Join(f.Paths().Scratch, names...))
}
