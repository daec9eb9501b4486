package report

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"condp/internal/partfile"
	"condp/internal/sampling"
	"condp/numerics/random"
	"condp/schemas/table"
)

// sampledRows is about how many are read of a table that only a figure or a median needs.
const sampledRows = 20_000

func readParts[T any](ctx context.Context, paths []string) ([]T, error) {
	parts, err := inParallel(ctx, paths, table.Read[T])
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

// inParallel returns what read gives for each item. A few at once hide an object store's latency.
func inParallel[In, Out any](ctx context.Context, items []In, read func(context.Context, In) (Out, error)) ([]Out, error) {
	const atOnce = 8
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	results := make([]Out, len(items))
	for i, item := range items {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = read(ctx, item)
			}
			return err
		})
	}
	return results, group.Wait()
}

// unlessAbsent lets a report do without a table that was removed to save space, or to keep data private.
func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
