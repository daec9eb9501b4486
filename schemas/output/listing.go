package output

import (
	"encoding/csv"
	"io"
	"iter"

	"condp/internal/reader"
	"condp/schemas/input"
)

// An Entry is one value of a user's data.
type Entry struct {
	Env, Traj  string
	Time       float64
	Name, Role string
	Value      float64
	Point      int // its place on the grid, or -1 if it has none
}

type listing struct {
	csv     csvEncoder
	mapping input.Mapping
}

// WriteEntries writes as CSV the values of data that were read with the resolved mapping m.
func WriteEntries(w io.Writer, m input.Mapping, entries iter.Seq2[Entry, error]) error {
	l := &listing{csvEncoder{writer: csv.NewWriter(w)}, m}
	if err := l.writeHeader(); err != nil {
		return err
	}
	for entry, err := range entries {
		if err == nil {
			err = l.write(entry)
		}
		if err != nil {
			return err
		}
	}
	return l.csv.finish()
}

func (l *listing) writeHeader() error {
	m, header := l.mapping, []string{"env", "traj", "time"}
	if m.Calendar.Origin != nil {
		header = append(header, "timestamp")
	}
	if header = append(header, "channel", "value"); reader.Driven(m) {
		header = append(header, "role")
	}
	if m.Grid.IsField() {
		header = append(header, "ix", "iy")
	}
	return l.csv.writer.Write(header)
}

func (l *listing) write(entry Entry) error {
	e, grid := &l.csv, l.mapping.Grid
	e.record = e.record[:0]
	e.text(entry.Env)
	e.text(entry.Traj)
	e.number(entry.Time)
	emitTimestamp(e, l.mapping.Calendar, entry.Time)
	e.text(entry.Name)
	if e.number(entry.Value); reader.Driven(l.mapping) {
		e.text(entry.Role)
	}
	if grid.IsField() && entry.Point < 0 {
		e.null()
		e.null()
	} else if grid.IsField() {
		e.index(int32(entry.Point / grid[2]))
		e.index(int32(entry.Point % grid[2]))
	}
	return e.writer.Write(e.record)
}
