// Package export writes forecasts as Parquet, Arrow IPC, CSV or NumPy .npz.
package export

import (
	"errors"

	"condp/schemas/input"
)

// Options describes the forecasts that a [Writer] will be given.
type Options struct {
	Channels []string
	Grid     input.Grid    // zero unless the state is a field
	Layout   *input.Layout // nil unless the input was an .npz file
}

// Check refuses, with an [*input.Error], a path that [Create] could not write:
// one with an unknown extension, or that is a folder.
func Check(path string) error { return errors.ErrUnsupported }

// Writer writes forecasts to one file, which appears only once it is whole.
type Writer struct{}

// Create starts a file in the format that path's extension names, and makes
// its folder if need be. The caller must call Close or Abort.
func Create(path string, o Options) (*Writer, error) { return nil, errors.ErrUnsupported }

// Write adds the forecast of one trajectory, and keeps none of its slices.
// Tables hold their rows in the order written.
func (w *Writer) Write(f Forecast) error { return errors.ErrUnsupported }

// Close finishes the file and moves it to its path. After any error, in Write
// too, the path is left as it was.
func (w *Writer) Close() error { return errors.ErrUnsupported }

// Abort discards the file. After Close it does nothing, so it can be deferred.
func (w *Writer) Abort() error { return errors.ErrUnsupported }
