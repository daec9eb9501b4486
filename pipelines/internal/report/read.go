package report

import (
	"context"
	"path"
	"slices"

	"condp/internal/partfile"
	"condp/internal/pool"
	"condp/internal/sampling"
	"condp/numerics/random"
	"condp/schemas/table"
)

// sampledRows is about how many are read of a table that only a figure or a median needs.
const sampledRows = 20_000

func readParts[T any](ctx context.Context, paths []string) ([]T, error) {
	parts, err := pool.Fetch(ctx, paths, table.Read[T])
	return slices.Concat(parts...), err
}

// readAll returns the rows of a table, or those of some writers.
func readAll[T any](ctx context.Context, t table.Table, writers ...string) ([]T, error) {
	paths, err := t.Parts(ctx, writers...)
	if err != nil {
		return nil, err
	}
	return readParts[T](ctx, paths)
}

// readSample is like readAll, but of a large table reads only some parts, drawn by lot.
func readSample[T any](ctx context.Context, t table.Table, writers ...string) ([]T, error) {
	const fewest, most = 2, 64
	paths, err := t.Parts(ctx, writers...)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	typical, err := partfile.Open(ctx, paths[len(paths)/2])
	if err != nil {
		return nil, err
	}
	parts := min(max(sampledRows/max(int(typical.NumRows()), 1), fewest), most)
	byName := func(file string) sampling.Unit { return sampling.Unit{Name: path.Base(file)} }
	return readParts[T](ctx, sampling.Pick(random.NewKey(0, "report"), paths, parts, byName))
}
