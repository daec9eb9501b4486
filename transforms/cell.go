package transforms

import (
	"context"
	"errors"
	"strings"

	"condp/schemas/store"
	"condp/schemas/table"
)

// Untuned ends the name under which a model is scored without its codes.
const Untuned = "-untuned"

// tests ends the name of the writer of the test trajectories' controls.
const tests = "-test"

// Reserved reports whether a model of this name would clash with another's files.
func Reserved(name string) bool {
	return strings.HasSuffix(name, Untuned) || strings.HasSuffix(name, tests) || strings.HasSuffix(name, Refitted)
}

// A Cell is a trained model, and the place for its results on one set of data.
type Cell struct {
	Run     Folder
	Keys    table.Cell
	Trained string // the path of the model's checkpoint
}

// Codes returns the paths of the cell's parts of the codes table.
func (c Cell) Codes() func(part int) string { return c.Run.Codes().PartsOf(c.Keys.ID) }

// Coefficients returns the paths of the cell's parts of the coefficients table.
func (c Cell) Coefficients() func(part int) string { return c.Run.Coefficients().PartsOf(c.Keys.ID) }

// Writers returns the names that the cell's parts start with.
func (c Cell) Writers() []string {
	return []string{c.Keys.ID, c.Keys.ID + Untuned, c.Keys.ID + tests, c.Keys.ID + Refitted}
}

// Discard deletes what the cell has written since its training, so that no
// average covers only some of its environments.
func (c Cell) Discard(ctx context.Context) error {
	var err error
	for _, t := range c.Run.Results() {
		if t == c.Run.Training() || t == c.Run.Rates() {
			continue
		}
		err = errors.Join(err, removeParts(ctx, t, c.Writers()...))
	}
	return err
}

func removeParts(ctx context.Context, t table.Table, writers ...string) error {
	paths, err := t.WrittenBy(ctx, writers...)
	for _, path := range paths {
		err = errors.Join(err, store.Remove(ctx, path))
	}
	return err
}
