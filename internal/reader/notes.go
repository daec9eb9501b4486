package reader

import "fmt"

// tableEnd finds where a plate's table ends, and the reader's summaries begin. A nil one finds no end.
type tableEnd struct {
	time, width int // the table's time column, and how many it has
	last        int // its latest row
	notes       int // the first row below it, once that is known
}

// followsGap takes each row's number, and reports whether an empty row precedes it.
func (e *tableEnd) followsGap(row int) bool {
	if e == nil {
		return false
	}
	gap := row > e.last+1
	e.last = row
	return gap
}

// skipNotes returns io.EOF if this row, which follows a gap, has no time. No later one may then be a row of data.
func (e *tableEnd) skipNotes(record []string, row int, next func() ([]string, int, error)) error {
	timed := func(record []string) bool { return e.time < len(record) && isTime(record[e.time]) }
	if timed(record) {
		return nil
	}
	e.notes = row
	for {
		record, row, err := next()
		switch {
		case isQuoteError(err):
		case err != nil:
			return err
		case timed(record) && width(record) == e.width:
			return &Error{Row: row, Problem: fmt.Sprintf("the table ends before row %d, and this looks like a row of another", e.notes), Advice: "Keep one table in a file, with no notes among its rows."}
		}
	}
}
