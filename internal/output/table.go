package output

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/reader"
	"condp/internal/record"
	"condp/schemas/input"
	"condp/schemas/table"
)

// columns returns those of a table. Only a field's has ix and iy, and only dates
// have a timestamp, as columns of nulls would make pandas' dropna drop every row.
func (o Options) columns() []arrow.Field {
	columns := slices.Concat(
		record.Required(record.Text, "task", "env", "traj"), timeColumns(o.Calendar), record.Required(record.Text, "channel"),
		record.Optional(record.Number, "mean", "sd", "sd_state", "lower", "upper"), record.Required(record.Text, "status"), gridColumns(o.Grid),
	)
	if o.Samples > 0 {
		columns = slices.Concat(columns, record.Required(record.Index, "sample"), record.Optional(record.Number, "state", "value"))
	}
	columns = append(columns, record.Optional(record.Text, KeyColumns(o.Keys)...)...)
	if o.Calendar.Dates {
		columns = append(columns, record.Optional(record.Date, "date")...)
	}
	return slices.Concat(columns, record.Optional(record.Number, "origin"), record.Required(record.Truth, "ahead"), record.Required(record.Text, "run"))
}

// KeyColumns returns the names that a forecast gives to the columns of some keys. One that any forecast may have of its own gains "env_".
func KeyColumns(keys []string) (names []string) {
	if len(keys) == 0 {
		return nil
	}
	fullest := Options{Grid: input.Grid{1, 1, 1}, Calendar: input.Calendar{Origin: new(time.Time), Dates: true}, Samples: 1}
	taken := lo.Map(fullest.columns(), func(column arrow.Field, _ int) string { return column.Name })
	for i, name := range keys {
		// SQL tells no letter cases apart.
		for slices.ContainsFunc(slices.Concat(taken, names, keys[i+1:]), func(other string) bool { return strings.EqualFold(other, name) }) {
			name = "env_" + name
		}
		names = append(names, name)
	}
	return names
}

func gridColumns(grid input.Grid) []arrow.Field {
	if !grid.IsField() {
		return nil
	}
	return record.Optional(record.Index, "ix", "iy")
}

func timeColumns(dates input.Calendar) []arrow.Field {
	columns := record.Required(record.Number, "time")
	if dates.Origin != nil {
		columns = append(columns, record.Optional(record.Instant, "timestamp")...)
	}
	return columns
}

// addTime adds the cells of timeColumns.
func addTime(w *record.Writer, dates input.Calendar, t float64) {
	w.Number(&t)
	if at, ok := calendar.Calendar(dates).Instant(t); ok {
		w.Instant(at)
	} else if dates.Origin != nil {
		w.Null()
	}
}

// A tableEncoder writes forecasts in any format that has rows.
type tableEncoder struct {
	Options
	table *record.Writer
}

func tableIn(format record.Format) func(io.Writer, Options) (encoder, error) {
	return func(w io.Writer, o Options) (encoder, error) {
		rows, err := record.NewWriter(w, format, o.columns(), nil)
		return tableEncoder{o, rows}, err
	}
}

func (e tableEncoder) write(f Forecast) error {
	w, at, keys := e.table, 0, reader.KeysOf(f.Env, len(e.Keys))
	for sample := range max(min(e.Samples, f.samples()), 1) {
		for r := range Rows(f, e.Channels, e.Grid) {
			w.Text(r.Task, r.Env, r.Traj)
			addTime(w, e.Calendar, r.Time)
			w.Text(r.Channel)
			w.Number(r.Mean, r.SD, r.SDState, r.Lower, r.Upper)
			w.Text(r.Status)
			if r.IX != nil {
				w.Index(*r.IX)
				w.Index(*r.IY)
			}
			if e.Samples > 0 {
				w.Index(int32(f.FirstSample + sample))
				w.Number(finite(&f.States[at]), finite(&f.Values[at]))
			}
			w.Text(keys...)
			for range len(e.Keys) - len(keys) { // of a file that had no such columns
				w.Null()
			}
			whole := f.InTable(table.Cell{}, r, calendar.Calendar(e.Calendar))
			if e.Calendar.Dates {
				w.Date(whole.Date)
			}
			w.Number(whole.Origin)
			w.Truth(whole.Ahead)
			w.Text(e.Run)
			at++
			if err := w.EndRow(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e tableEncoder) finish() error { return e.table.Close() }
