package runs

import (
	"context"
	"sync"

	"condp/internal/predict"
	"condp/internal/work"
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

// Load returns the model.
func (c Fitted) Load(ctx context.Context) (*predict.Model, error) {
	return predict.LoadIn(ctx, c.Trained, c.Zone)
}

// Loader returns a function that loads the model when it is first called, from any goroutine.
func (c Fitted) Loader(ctx context.Context) func() (*predict.Model, error) {
	return sync.OnceValues(func() (*predict.Model, error) { return c.Load(ctx) })
}

// EachMissing is like [work.Batch.EachMissing], and gives do the model. It loads that only for
// a part that needs it, so a worker that cannot see the run is told so first.
func (c Fitted) EachMissing(ctx context.Context, parts work.Batch, last func(int) string, do func(ctx context.Context, m *predict.Model, part int) error) error {
	load := c.Loader(ctx)
	return parts.EachMissing(ctx, last, func(ctx context.Context, part int) error {
		m, err := load()
		if err != nil {
			return err
		}
		return do(ctx, m, part)
	})
}

// Codes returns the paths of the cell's parts of the codes table.
func (c Fitted) Codes() func(part int) string { return c.PartsIn(c.Run.Paths().Codes) }

// PartsIn returns the paths of the cell's parts of a table.
func (c Fitted) PartsIn(t table.Table) func(part int) string {
	return func(part int) string { return t.PartOf(c.Keys.ID, part) }
}

// ReadCodes returns the codes of one part, by environment.
func (c Fitted) ReadCodes(ctx context.Context, part int) (map[string]table.Code, error) {
	return predict.ReadCodes(ctx, c.Codes()(part), c.Keys.Run)
}

// IndexCodes returns the range of names in each of the cell's parts of the codes
// table, by which a forecast finds the few parts that it needs.
func (c Fitted) IndexCodes(ctx context.Context, parts int) ([]run.Bucket, error) {
	index := make([]run.Bucket, parts)
	for part := range index {
		rows, err := table.Read[table.Code](ctx, c.Codes()(part))
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			index[part] = run.Bucket{First: rows[0].Env, Last: rows[len(rows)-1].Env}
		}
	}
	return index, nil
}
