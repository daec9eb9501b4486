package output

import (
	"archive/zip"
	"context"
	"encoding/csv"
	"io"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"condp/internal/reader"
	"condp/internal/store"
	"condp/schemas/input"
)

// IsForecast reports whether the file at path is one that [Write] wrote. One to which a column or an array has been added is not.
func IsForecast(ctx context.Context, path string) (bool, error) {
	if extension(path) != ".npz" {
		columns, err := columnsOf(ctx, path)
		return areForecastColumns(columns), err
	}
	file, size, err := store.Opener{}.Open(ctx, path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return isForecastArchive(file, size), nil
}

// columnsOf returns the names of a table's columns, which any other file lacks.
func columnsOf(ctx context.Context, path string) ([]string, error) {
	const longestHeader = 1 << 16
	file, _, err := store.Opener{}.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if extension(path) == ".csv" {
		header, _ := csv.NewReader(io.NewSectionReader(file, 0, longestHeader)).Read()
		return header, nil
	}
	columns, _ := reader.Columns(ctx, path, store.Opener{})
	return columns, nil
}

// areForecastColumns reports whether some options give a table exactly these.
func areForecastColumns(names []string) bool {
	var o Options
	if slices.Contains(names, "timestamp") {
		o.Calendar.Origin = new(time.Time)
	}
	if slices.Contains(names, "ix") {
		o.Grid = input.Grid{1, 1, 1}
	}
	if slices.Contains(names, "sample") {
		o.Samples = 1
	}
	isNew := func(column arrow.Field) bool { return column.Name == "date" || column.Name == "origin" }
	o.Calendar.Dates = slices.Contains(names, "date")
	if columns := o.columns(); !slices.Contains(names, "origin") { // The first release's end before those.
		return areNamed(columns[:slices.IndexFunc(columns, isNew)], names)
	}
	// Any names may be those of keys, but only two or more, and in their place.
	if extra := len(names) - len(o.columns()); extra > 1 {
		first := slices.IndexFunc(o.columns(), isNew)
		o.Keys = names[first : first+extra]
	}
	return areNamed(o.columns(), names)
}

func areNamed(columns []arrow.Field, names []string) bool {
	return slices.EqualFunc(columns, names, func(column arrow.Field, name string) bool { return name == column.Name })
}

// isForecastArchive tells our arrays from measurements of the same names by their lack of a date, which NumPy always writes.
func isForecastArchive(file io.ReaderAt, size int64) bool {
	archive, err := zip.NewReader(file, size)
	return err == nil && slices.EqualFunc(archive.File, []string{"X", "t", "env", "traj", "channel"}, func(f *zip.File, name string) bool {
		return f.Name == name+".npy" && f.Modified.Year() < 1980
	})
}
