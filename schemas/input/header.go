package input

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
)

// headerSearchRows is how far down a text file its header may be.
const headerSearchRows = 100

// How sure it is that a row is the header.
const (
	anyRow       = iota
	namesTime    // a cell names the time column
	aboveNumbers // and the cell below that is a number
)

// header is the row of a text file that names its columns.
type header struct {
	separator rune
	line      int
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

// findHeader finds a text file's separator and header together: the header is
// the row in which some separator sets the name of the time column apart. If
// there is none, the widest row serves to tell the user what the columns are.
func findHeader(file *io.SectionReader, m Mapping) (header, error) {
	var best header
	var failure error
	for _, separator := range ",;\t|" {
		h, err := headerWith(file, separator, m)
		if failure == nil {
			failure = err
		}
		if h.beats(best) {
			best = h
		}
	}
	switch {
	case best.certainty == anyRow && failure != nil:
		return best, failure
	case best.names == nil:
		return best, &Error{Problem: "the file has no header and no rows", Advice: "Export or copy it again."}
	case strings.Contains(strings.Join(best.names, ""), "\x00"):
		return best, &Error{Problem: "the file is not text in UTF-8, or in UTF-16 with a byte-order mark", Advice: "Save it as CSV in UTF-8."}
	case best.certainty > anyRow && best.strayData > 0:
		return best, &Error{Row: best.strayData, Problem: "there is a row of numbers above the header", Advice: "Move the header above all the data."}
	}
	return best, nil
}

func headerWith(file *io.SectionReader, separator rune, m Mapping) (header, error) {
	r := newTextRows(file, separator)
	var best, last header
	lastTime := -1
	numericRows := map[int]int{} // from a width to the line of such a row
	for i := range headerSearchRows {
		record, line, err := r.record()
		if isQuoteError(err) {
			continue
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return best, err
		}
		if 0 <= lastTime && lastTime < len(record) && isNumber(record[lastTime]) {
			last.certainty = aboveNumbers
			if len(last.names) >= len(best.names) || best.certainty == anyRow {
				return last, nil
			}
		}
		names := slices.Clone(record[:width(record)])
		names[0] = strings.TrimPrefix(names[0], "# ") // as numpy.savetxt writes a header
		last = header{separator: separator, line: line, titleRows: i, names: names, strayData: numericRows[len(names)]}
		if len(names) > MaxColumns {
			return best, checkColumns(len(names))
		}
		if lastTime = timeColumn(names, m); lastTime >= 0 {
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
func timeColumn(headers []string, m Mapping) int {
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

func isNumber(text string) bool { return !math.IsNaN(parseNumeral(text).value) }
