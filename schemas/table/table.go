// Package table defines the tables of a run, and reads and writes their Parquet parts.
package table

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/store"
)

// A Table is the path of a folder of parts. Parts have fixed names, so writing
// one again replaces it.
type Table string

// Part returns the path of a part of a table that has one writer.
func (t Table) Part(i int) string { return t.PartOf(partfile.SoleWriter, i) }

// PartOf returns the path of a part of a table that several writers share. A writer's
// name starts with a small letter, and goes on with those, digits, dots and hyphens.
func (t Table) PartOf(writer string, i int) string {
	return store.Join(string(t), fmt.Sprintf("%s-%05d.parquet", writer, i))
}

// Parts returns the paths of the parts written so far, sorted: all of them, or those of the given writers.
func (t Table) Parts(ctx context.Context, writers ...string) ([]string, error) {
	names, err := store.List(ctx, string(t))
	var paths []string
	for _, name := range names {
		if writer, ok := partfile.WriterOf(name); ok && (len(writers) == 0 || slices.Contains(writers, writer)) {
			paths = append(paths, store.Join(string(t), name))
		}
	}
	return paths, err
}

// Commit declares that every part has been written.
func (t Table) Commit(ctx context.Context) error {
	return store.WriteBytes(ctx, store.Join(string(t), partfile.Marker), nil)
}

// Committed reports whether Commit has been called.
func (t Table) Committed(ctx context.Context) (bool, error) {
	return store.Exists(ctx, store.Join(string(t), partfile.Marker))
}

// Write writes rows as one part.
func Write[T any](ctx context.Context, path string, rows []T) error {
	return Stream(ctx, path, slices.Values(rows))
}

// Stream writes rows as one part, holding them only in their compressed form.
func Stream[T any](ctx context.Context, path string, rows iter.Seq[T]) error {
	return partfile.Write(ctx, path, func(w io.Writer, options ...parquet.WriterOption) error {
		writer := parquet.NewGenericWriter[T](w, options...)
		batch := make([]T, 0, 512)
		for row := range rows {
			batch = append(batch, row)
			if len(batch) == cap(batch) {
				if _, err := writer.Write(batch); err != nil {
					return err
				}
				batch = batch[:0]
			}
		}
		if _, err := writer.Write(batch); err != nil {
			return err
		}
		return writer.Close()
	})
}

// Each passes the rows of a table to visit, holding one part at a time: all of
// them, or those of the given writers.
func Each[T any](ctx context.Context, t Table, visit func(T), writers ...string) error {
	paths, err := t.Parts(ctx, writers...)
	if err != nil {
		return err
	}
	for _, path := range paths {
		rows, err := Read[T](ctx, path)
		if err != nil {
			return err
		}
		for _, row := range rows {
			visit(row)
		}
	}
	return nil
}

// Read returns the rows of one part.
func Read[T any](ctx context.Context, path string) ([]T, error) {
	file, err := partfile.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return partfile.Rows[T](file, path)
}
