package table

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"condp/schemas/store"
)

// Count returns the number of rows in a table of Parquet parts. It reads only their footers.
func (t Table) Count(ctx context.Context) (int64, error) {
	const atOnce = 16 // to hide an object store's latency
	paths, err := t.Parts(ctx)
	if err != nil {
		return 0, err
	}
	var total atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, path := range paths {
		group.Go(func() error {
			rows, err := countPart(ctx, path)
			total.Add(rows)
			return err
		})
	}
	err = group.Wait()
	return total.Load(), err
}

func countPart(ctx context.Context, path string) (_ int64, err error) {
	content, size, err := store.Opener{}.Open(ctx, path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, content.Close()) }()
	file, err := parquet.OpenFile(content, size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if errors.As(err, new(*fs.PathError)) && store.IsRemote(path) {
		return 0, err
	} else if err != nil {
		return 0, store.Damaged(path, err)
	}
	return file.NumRows(), nil
}
