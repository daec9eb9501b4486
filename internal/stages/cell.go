package stages

import (
	"context"
	"errors"
	"strings"

	"condp/internal/store"
	"condp/schemas/table"
)

// Untuned ends the name under which a model is scored without its codes.
const Untuned = "-untuned"

// refitted ends the name under which a model's refitted equations are scored.
const refitted = "-refit"

// tests ends the name of the writer of the test trajectories' controls.
const tests = "-test"

// Reserved reports whether a model of this name would clash with another's files.
func Reserved(name string) bool {
	return strings.HasSuffix(name, Untuned) || strings.HasSuffix(name, tests) || strings.HasSuffix(name, refitted)
}

// A Cell is a trained model, and the place for its results on one set of data.
type Cell struct {
	Run     Folder
	Keys    table.Cell
	Trained string // the path of the model's checkpoint
}

// Codes returns the paths of the cell's parts of the codes table.
func (c Cell) Codes() func(part int) string { return c.Run.Codes().PartsOf(c.Keys.ID) }

func (c Cell) coefficients(part int) string { return c.Run.Coefficients().PartOf(c.Keys.ID, part) }

// Writers returns the names that the cell's parts start with.
func (c Cell) Writers() []string {
	return []string{c.Keys.ID, c.Keys.ID + Untuned, c.Keys.ID + tests, c.Keys.ID + refitted}
}

// Discard deletes what some cells have written since their training, so that no
// average covers only some of their environments.
func (f Folder) Discard(ctx context.Context, cells ...Cell) (err error) {
	var writers []string
	for _, c := range cells {
		writers = append(writers, c.Writers()...)
	}
	for _, t := range f.Results() {
		if t != f.Training() && t != f.Rates() && t != f.Candidates() {
			err = errors.Join(err, removeParts(ctx, t, writers...))
		}
	}
	return err
}

// DiscardDiscovery deletes the results of a search for a cell's equations. The scratch
// folder goes first, as its files would tell a later search that those results are there.
func (f Folder) DiscardDiscovery(ctx context.Context, cell string) error {
	err := f.Tidy(ctx)
	for _, t := range f.Discoveries() {
		writer := cell
		if t == f.Scores() || t == f.Forecasts() {
			writer += refitted
		}
		if err == nil {
			err = removeParts(ctx, t, writer)
		}
	}
	return err
}

func removeParts(ctx context.Context, t table.Table, writers ...string) error {
	parts, err := t.ByWriter(ctx)
	for _, writer := range writers {
		err = errors.Join(err, store.Remove(ctx, parts[writer]...))
	}
	return err
}
