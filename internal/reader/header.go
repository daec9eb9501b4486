package reader

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"condp/schemas/input"
)

// headerSearchRows is how far down a text file or a sheet its header may be.
const headerSearchRows = 100

// How sure it is that a row is the header.
const (
	anyRow       = iota
	namesTime    // a cell names the time column
	aboveNumbers // and the cell below that is a time
)

// header is the row of a text file or a sheet that names its columns.
type header struct {
	separator rune
	line      int
	unitsRow  int // the line of a row of units just below, if there is one
	units     []string
	titleRows int
	names     []string
	certainty int
	// strayData is the line of a row above the header that looks like data.
	strayData int
}

func (h header) beats(other header) bool {
	if h.certainty != other.certainty {
		return h.certainty > other.certainty
	}
	return len(h.names) > len(other.names)
}

// end returns the last line before the data.
func (h header) end() int { return max(h.line, h.unitsRow) }

// table returns the table that has this header.
func (h header) table(rows rowReader, m input.Mapping) *table {
	t := &table{headers: h.names, titleRows: h.titleRows, unitsRow: h.unitsRow, units: h.units, semicolons: h.separator == ';', rows: rows}
	if time := timeColumn(h.names, m); time >= 0 && m.Layout == input.LayoutColumns {
		t.end = &tableEnd{time: time, width: len(h.names), last: h.end()}
	}
	return t
}

// findHeader finds a text file's separator and header together: the header is
// the row in which some separator sets the name of the time column apart. If
// there is none, the widest row serves to tell the user what the columns are.
func findHeader(text textSource, m input.Mapping) (header, error) {
	var best header
	var failure error
	for _, separator := range ",;\t| " {
		if separator == ' ' && (!IsRecords(m) || best.certainty > anyRow) {
			break
		}
		rows, err := newTextRows(text, separator, m)
		if err != nil {
			return best, err
		}
		h, err := headerAmong(rows.record, m)
		h.separator = separator
		if failure == nil {
			failure = err
		}
		if h.beats(best) {
			best = h
		}
	}
	if best.certainty == anyRow && failure != nil {
		return best, failure
	}
	return best, best.check()
}

// check refuses the best header that a file has, if that will not do.
func (h header) check() error {
	switch {
	case h.names == nil:
		return &Error{Problem: "the file has no header and no rows", Advice: "Export or copy it again."}
	case strings.Contains(strings.Join(h.names, ""), "\x00"):
		return &Error{Problem: "the file is not text in UTF-8, or in UTF-16 with a byte-order mark", Advice: "Save it as CSV in UTF-8."}
	case h.certainty > anyRow && h.strayData > 0:
		return &Error{Row: h.strayData, Problem: "there is a row of numbers above the header", Advice: "Move the header above all the data."}
	}
	return nil
}

// headerAmong finds the header among the rows that next returns with their numbers.
func headerAmong(next func() ([]string, int, error), m input.Mapping) (header, error) {
	var best, last header
	lastTime := -1
	numericRows := map[int]int{} // from a width to the line of such a row
	for i := range headerSearchRows {
		record, line, err := next()
		if isQuoteError(err) {
			continue
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return best, err
		}
		if 0 <= lastTime && lastTime < len(record) && isTime(record[lastTime]) {
			last.certainty = aboveNumbers
			if len(last.names) >= len(best.names) || best.certainty == anyRow {
				return last, nil
			}
		}
		// A row with no number in it holds no data, so nothing is lost by skipping it.
		if lastTime >= 0 && last.unitsRow == 0 && !slices.ContainsFunc(record, isTime) && timeColumn(record, m) < 0 {
			last.unitsRow, last.units = line, slices.Clone(record)
			continue
		}
		names := slices.Clone(record[:width(record)])
		names[0] = strings.TrimPrefix(names[0], "# ") // as numpy.savetxt writes a header
		last = header{line: line, titleRows: i, names: names, strayData: numericRows[len(names)]}
		if len(names) > MaxColumns {
			return best, checkColumns(len(names))
		}
		lastTime = timeColumn(names, m)
		if lastTime >= 0 {
			last.certainty = namesTime
		}
		if last.beats(best) {
			best = last
		}
		if first := slices.IndexFunc(record, isNumber); first >= 0 && slices.ContainsFunc(record[first+1:], isNumber) {
			numericRows[len(names)] = line
		}
	}
	return best, nil
}

// timeColumn returns the first cell that could name the time column, or -1.
func timeColumn(headers []string, m input.Mapping) int {
	columns, _ := nameColumns(headers, m)
	found := lookUp(columns, m.Time, true)
	if found == nil && (m.Time == "" || m.Resolved) {
		found = lookUp(columns, roleTime, true)
	}
	if found == nil {
		return -1
	}
	return found[0]
}

func isTime(text string) bool {
	_, stamped := parseStamp(text)
	return stamped || isNumber(text)
}

func isNumber(text string) bool { return !math.IsNaN(parseNumeral(text).value) }
