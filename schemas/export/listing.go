package export

import (
	"encoding/csv"
	"io"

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

// A Listing writes entries as CSV.
type Listing struct {
	csv     csvEncoder
	mapping input.Mapping
}

// NewListing starts a listing of data that were read with the resolved mapping m.
func NewListing(w io.Writer, m input.Mapping) (*Listing, error) {
	l := &Listing{csvEncoder{writer: csv.NewWriter(w)}, m}
	header := []string{"env", "traj", "time"}
	if m.Calendar.Origin != nil {
		header = append(header, "timestamp")
	}
	if header = append(header, "channel", "value"); m.Driven() {
		header = append(header, "role")
	}
	if m.Grid.IsField() {
		header = append(header, "ix", "iy")
	}
	return l, l.csv.writer.Write(header)
}

// Write adds a row.
func (l *Listing) Write(entry Entry) error {
	e, grid := &l.csv, l.mapping.Grid
	e.record = e.record[:0]
	e.text(entry.Env)
	e.text(entry.Traj)
	e.number(entry.Time)
	emitTimestamp(e, l.mapping.Calendar, entry.Time)
	e.text(entry.Name)
	if e.number(entry.Value); l.mapping.Driven() {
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

// Flush ends the listing.
func (l *Listing) Flush() error { return l.csv.finish() }
