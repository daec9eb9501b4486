// Package output writes forecasts as Parquet, Arrow IPC, CSV or NumPy .npz, and their metrics as any but the last.
package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"condp/internal/partfile"
	"condp/internal/reader"
	"condp/internal/record"
	"condp/internal/store"
	"condp/schemas/input"
)

// Options describes the forecasts that [Write] will be given.
type Options struct {
	Run      string   // the id of the model
	Keys     []string // the columns that name an environment, if there are several
	Channels []string
	Grid     input.Grid     // zero unless the state is a field
	Calendar input.Calendar // adds a timestamp column, if it has an origin, and a date if it has whole dates
	Layout   *reader.Layout // nil unless the input was an .npz file
	Samples  int            // repeats each row for so many draws, with the columns sample, state and value
}

// width is how many values a forecast has at each time.
func (o Options) width() int { return len(o.Channels) * o.Grid.Points() }

// encoder writes one format to a stream.
type encoder interface {
	write(Forecast) error
	finish() error
}

var formats = map[string]func(io.Writer, Options) (encoder, error){
	".parquet": tableIn(record.Parquet("forecast", partfile.Options()...)),
	".arrow":   tableIn(record.Arrow),
	".csv":     tableIn(record.CSV),
	".npz":     newNPZ,
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Check refuses, with an [*reader.Error], a path at which [Write] could not put forecasts
// with that number of samples: a folder, or a file whose extension names no format for them.
func Check(path string, samples int) error {
	refuse := func(problem, advice string) error { return &reader.Error{File: path, Problem: problem, Advice: advice} }
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return refuse("it is a folder", "Give --out the name of a file, or end it in / for a folder of Parquet parts.")
	} else if store.IsInFile(err) {
		return refuse("one of its folders is a file", "Use another --out.")
	}
	switch format := extension(path); {
	case formats[format] == nil:
		return refuse("forecasts cannot be written in this format", "End --out in .parquet, .arrow, .csv or .npz, or in / for a folder of Parquet parts.")
	case format == ".npz" && samples > 0:
		return refuse("an .npz file holds only the mean, and has no place for --samples", "End --out in .parquet, .arrow, .csv or /.")
	}
	return nil
}

// Write replaces the file at path, in the format that its extension names, with the forecasts that
// fill adds. Tables hold their rows in that order, and add keeps no slice. After any error the path is left as it was.
func Write(ctx context.Context, path string, o Options, fill func(add func(...Forecast) error) error) error {
	if err := Check(path, o.Samples); err != nil {
		return err
	}
	var failure error // which is not always the file's, as the store would have it
	err := store.Write(ctx, path, func(w io.Writer) error {
		e, err := formats[extension(path)](w, o)
		failure = blame(path, err)
		if failure != nil {
			return failure
		}
		err = fill(func(forecasts ...Forecast) error {
			for _, f := range forecasts {
				if failure == nil {
					failure = f.check(o.width(), o.Samples)
				}
				if failure == nil {
					failure = blame(path, e.write(f))
				}
			}
			return failure
		})
		failure = cmp.Or(err, failure)
		if failure != nil {
			return failure
		}
		return e.finish()
	})
	return cmp.Or(failure, err)
}

// blame names the output in an encoder's error.
func blame(path string, err error) error {
	if mistake, ok := errors.AsType[*reader.Error](err); ok {
		mistake.File = path
	} else if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return err
}
