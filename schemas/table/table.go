// Package table defines the tables of a run, and reads and writes their Parquet parts.
package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"condp/internal/store"
	"condp/schemas/internal/part"
)

// A Table is the path of a folder of parts. Parts have fixed names, so writing
// one again replaces it.
type Table string

const (
	// Marker is the name of the file that says that a table is complete.
	Marker = "_SUCCESS"
	// SoleWriter starts the names of the parts of a table that has one writer.
	SoleWriter = "part"
)

// Part returns the path of a part of a table that has one writer.
func (t Table) Part(i int) string { return t.PartOf(SoleWriter, i) }

// PartOf returns the path of a part of a table that several writers share. A writer's
// name starts with a small letter, and goes on with those, digits, dots and hyphens.
func (t Table) PartOf(writer string, i int) string {
	return store.Join(string(t), fmt.Sprintf("%s-%05d.parquet", writer, i))
}

// PartsOf returns PartOf for one writer.
func (t Table) PartsOf(writer string) func(i int) string {
	return func(i int) string { return t.PartOf(writer, i) }
}

// ArrowPart returns the path of a part in Arrow IPC.
func (t Table) ArrowPart(i int) string { return strings.TrimSuffix(t.Part(i), "parquet") + "arrow" }

// A part's number has too few digits to be a date, as in a user's condp-20250131.parquet.
var partName = regexp.MustCompile(`^([a-z][a-z0-9.-]*)-(\d{5}|[1-9]\d{5,6})\.(parquet|arrow)$`)

// WriterOf returns the writer of a part, or false if no part has such a name.
func WriterOf(name string) (writer string, ok bool) {
	if match := partName.FindStringSubmatch(name); match != nil {
		return match[1], true
	}
	return "", false
}

// Parts returns the paths of the parts written so far, sorted: all of them, or those of the given writers.
func (t Table) Parts(ctx context.Context, writers ...string) ([]string, error) {
	names, err := store.List(ctx, string(t))
	var paths []string
	for _, name := range names {
		if writer, ok := WriterOf(name); ok && (len(writers) == 0 || slices.Contains(writers, writer)) {
			paths = append(paths, store.Join(string(t), name))
		}
	}
	return paths, err
}

// ByWriter is like Parts for every writer, at the cost of one listing.
func (t Table) ByWriter(ctx context.Context) (map[string][]string, error) {
	names, err := store.List(ctx, string(t))
	byWriter := map[string][]string{}
	for _, name := range names {
		if writer, ok := WriterOf(name); ok {
			byWriter[writer] = append(byWriter[writer], store.Join(string(t), name))
		}
	}
	return byWriter, err
}

// Commit declares that every part has been written.
func (t Table) Commit(ctx context.Context) error {
	return store.WriteBytes(ctx, store.Join(string(t), Marker), nil)
}

// Reopen undoes Commit, before more parts are written.
func (t Table) Reopen(ctx context.Context) error {
	return store.Remove(ctx, store.Join(string(t), Marker))
}

// Committed reports whether Commit has been called.
func (t Table) Committed(ctx context.Context) (bool, error) {
	return store.Exists(ctx, store.Join(string(t), Marker))
}

// Write writes rows as one part.
func Write[T any](ctx context.Context, path string, rows []T) error {
	return Stream(ctx, path, slices.Values(rows))
}

// Stream writes rows as one part, holding them only in their compressed form.
func Stream[T any](ctx context.Context, path string, rows iter.Seq[T]) error {
	return part.Write(ctx, path, func(w io.Writer, options ...parquet.WriterOption) error {
		writer := parquet.NewGenericWriter[T](w, options...)
		batch := make([]T, 0, 512)
		for row := range rows {
			if batch = append(batch, row); len(batch) == cap(batch) {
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

// Read returns the rows of one part.
func Read[T any](ctx context.Context, path string) ([]T, error) {
	file, err := part.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	rows, reader := make([]T, file.NumRows()), parquet.NewGenericReader[T](file)
	n, err := reader.Read(rows)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, store.Damaged(path, err)
	}
	return rows[:n], reader.Close()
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

// Open loads a part whose columns are not known at compile time.
func Open(ctx context.Context, path string) (*parquet.File, error) { return part.Open(ctx, path) }
