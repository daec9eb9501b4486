// Package export writes forecasts as Parquet, Arrow IPC, CSV or NumPy .npz.
package export

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"condp/schemas/input"
)

// Options describes the forecasts that a [Writer] will be given.
type Options struct {
	Channels []string
	Grid     input.Grid     // zero unless the state is a field
	Calendar input.Calendar // adds a timestamp column, if it has an origin
	Layout   *input.Layout  // nil unless the input was an .npz file
	Samples  int            // repeats each row for so many draws, with the columns sample, state and value
}

// width is how many values a forecast has at each time.
func (o Options) width() int { return len(o.Channels) * o.Grid.Points() }

// encoder writes one format to a file, which it does not close.
type encoder interface {
	write(Forecast) error
	finish() error
}

var formats = map[string]func(*os.File, Options) (encoder, error){
	".parquet": newParquet,
	".arrow":   newArrow,
	".csv":     newCSV,
	".npz":     newNPZ,
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Check refuses, with an [*input.Error], a path that [Create] could not write:
// one with an unknown extension, or that is a folder.
func Check(path string) error {
	if formats[extension(path)] == nil {
		return &input.Error{File: path, Problem: "forecasts cannot be written in this format", Advice: "End --out in .parquet, .arrow, .csv or .npz."}
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return &input.Error{File: path, Problem: "it is a folder", Advice: "Give --out the name of a file."}
	}
	return nil
}

// Writer writes forecasts to one file, which appears only once it is whole.
type Writer struct {
	path    string
	options Options
	file    *os.File // nil once closed
	encoder encoder
	err     error // the first from Write
}

// Create starts a file in the format that path's extension names, and makes
// its folder if need be. The caller must call Close or Abort.
func Create(path string, o Options) (*Writer, error) {
	if err := Check(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// Unlike os.CreateTemp, this leaves the permissions to the umask.
	temporary := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()+".tmp")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	w := &Writer{path: path, options: o, file: file}
	if w.encoder, err = formats[extension(path)](file, o); err != nil {
		return nil, errors.Join(w.blame(err), w.Abort())
	}
	return w, nil
}

// Write adds the forecast of one trajectory, and keeps none of its slices.
// Tables hold their rows in the order written.
func (w *Writer) Write(f Forecast) error {
	if w.file == nil {
		return os.ErrClosed
	}
	if w.err == nil {
		w.err = f.check(w.options.width(), w.options.Samples)
	}
	if w.err == nil {
		w.err = w.blame(w.encoder.write(f))
	}
	return w.err
}

// Close finishes the file and moves it to its path. After any error, in Write
// too, the path is left as it was.
func (w *Writer) Close() error {
	if w.file == nil {
		return os.ErrClosed
	}
	err := w.err
	if err == nil {
		err = w.blame(w.encoder.finish())
	}
	if err == nil {
		err = w.file.Sync()
	}
	if err != nil {
		return errors.Join(err, w.Abort())
	}
	file := w.file
	w.file = nil
	if err = file.Close(); err == nil {
		err = os.Rename(file.Name(), w.path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// Abort discards the file. After Close it does nothing, so it can be deferred.
func (w *Writer) Abort() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// blame names the output in an encoder's error.
func (w *Writer) blame(err error) error {
	if mistake, ok := errors.AsType[*input.Error](err); ok {
		mistake.File = w.path
	} else if err != nil {
		return fmt.Errorf("writing %s: %w", w.path, err)
	}
	return err
}
