package dataset

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/reader"
	"condp/internal/record"
)

func (f format) columns() []arrow.Field {
	channel := record.Number
	if f.Grid.IsField() {
		channel = record.List
	}
	columns := slices.Concat(record.Required(record.Text, "env", "traj"), record.Required(record.Number, "time"), record.Optional(channel, f.Channels...))
	if f.targets {
		columns = slices.Concat(columns, record.Required(record.Text, "task"), record.Required(record.Number, "t0"))
	}
	return columns
}

func (f format) writeParquet(ctx context.Context, path string, all []series) error {
	return partfile.Write(ctx, path, func(w io.Writer, options ...parquet.WriterOption) error {
		return f.write(w, record.Parquet("dataset", options...), all)
	})
}

func (f format) write(file io.Writer, as record.Format, all []series) error {
	metadata := map[string]string{}
	if f.Grid.IsField() {
		metadata[reader.GridKey] = f.Grid.String()
	}
	w, err := record.NewWriter(file, as, f.columns(), metadata)
	if err != nil {
		return err
	}
	for _, s := range all {
		for i := range s.Times {
			w.Text(s.Env, s.Name)
			w.Number(&s.Times[i])
			f.addState(w, s.Values[i*f.Width():][:f.Width()])
			if f.targets {
				w.Text(s.task)
				w.Number(&s.t0)
			}
			if err := w.EndRow(); err != nil {
				return err
			}
		}
	}
	return w.Close()
}

// addState adds a cell for each channel. One that is wholly missing is null.
func (f format) addState(w *record.Writer, state []float64) {
	for values := range slices.Chunk(state, f.Grid.Points()) {
		switch {
		case !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }):
			w.Null()
		case f.Grid.IsField():
			w.List(values)
		default:
			w.Number(&values[0])
		}
	}
}
