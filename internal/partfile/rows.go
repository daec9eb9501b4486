package partfile

import (
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/internal/store"
)

// Rows returns those of a file that has been opened at path.
func Rows[T any](file *parquet.File, path string) ([]T, error) {
	rows, reader := make([]T, file.NumRows()), parquet.NewGenericReader[T](file)
	n, err := reader.Read(rows)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, store.Damaged(path, err)
	}
	clearAbsentLists(rows[:n], file.Schema())
	return rows[:n], reader.Close()
}

// clearAbsentLists empties each list that an older part has no column for, which parquet-go reads as one zero.
func clearAbsentLists[T any](rows []T, stored *parquet.Schema) {
	for _, field := range parquet.SchemaOf(new(T)).Fields() {
		if !field.Repeated() || slices.ContainsFunc(stored.Fields(), func(f parquet.Field) bool { return f.Name() == field.Name() }) {
			continue
		}
		for i := range rows {
			field.Value(reflect.ValueOf(&rows[i]).Elem()).SetZero()
		}
	}
}
