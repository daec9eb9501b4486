package report

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"condp/schemas/table"
)

// readAll returns the rows of a table, or those of some writers.
func readAll[T any](ctx context.Context, t table.Table, writers ...string) ([]T, error) {
	return readSample[T](ctx, t, math.MaxInt, writers...)
}

// readSample is like readAll, but reads at most so many parts, spread evenly.
func readSample[T any](ctx context.Context, t table.Table, most int, writers ...string) ([]T, error) {
	paths, err := t.Parts(ctx)
	if len(writers) > 0 {
		paths, err = t.WrittenBy(ctx, writers...)
	}
	if err != nil {
		return nil, err
	}
	parts, err := inParallel(ctx, thinned(paths, most), table.Read[T])
	return slices.Concat(parts...), err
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
