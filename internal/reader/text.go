package reader

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"condp/schemas/input"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textRows reads CSV and TSV.
type textRows struct {
	lines *lineReader
	csv   *csv.Reader
	cells []cell
	// needed is the width of the header without its trailing separators.
	needed   int
	end      *tableEnd
	comments bool // may stand among the rows
}

// textSource returns the bytes of a text file from their start, each time that it is called.
type textSource func() (io.Reader, error)

func openPlainText(file *io.SectionReader, m input.Mapping) (*table, error) {
	return openText(func() (io.Reader, error) { return io.NewSectionReader(file, 0, file.Size()), nil }, m)
}

func openText(text textSource, m input.Mapping) (*table, error) {
	head, err := findHeader(text, m)
	if err != nil {
		return nil, err
	}
	if err := checkColumns(len(head.names)); err != nil {
		return nil, err
	}
	r, err := newTextRows(text, head.separator, m)
	if err != nil {
		return nil, err
	}
	for line := 0; line < head.end(); {
		// The quotes in a title need not balance.
		if _, line, err = r.record(); err != nil && !isQuoteError(err) {
			return nil, err
		}
	}
	t := head.table(r, m)
	r.cells, r.needed, r.end = make([]cell, len(head.names)), width(head.names), t.end
	r.comments = IsRecords(m)
	if r.comments {
		r.csv.Comment = '#' // so that its quotes need not balance
	}
	return t, nil
}

func newTextRows(text textSource, separator rune, m input.Mapping) (*textRows, error) {
	bytes, err := text()
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReaderSize(bytes, 64<<10)
	var decoder transform.Transformer = transform.Nop
	if named, err := htmlindex.Get(m.Encoding); err == nil {
		decoder = named.NewDecoder()
	}
	lines := &lineReader{text: transform.NewReader(raw, unicode.BOMOverride(decoder))}
	r := csv.NewReader(lines)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = separator, -1, true
	r.TrimLeadingSpace = separator != '\t' // It would take empty cells for space.
	return &textRows{lines: lines, csv: r}, nil
}

// record returns the next row that is not empty, trimmed, and its first line.
func (r *textRows) record() ([]string, int, error) {
	for {
		r.lines.budget = MaxRowBytes
		record, err := r.csv.Read()
		if r.lines.budget < 0 {
			return nil, 0, longRow(r.lines.last+1, "Look for a quote that is never closed, or keep fewer columns. A field goes in an .npz or Parquet file, with --grid.")
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, syntax.StartLine, err
		} else if err != nil {
			return nil, 0, err
		}
		r.lines.last, _ = r.csv.FieldPos(0)
		for i, text := range record {
			record[i] = trim(text)
		}
		if width(record) > 0 {
			return record, r.lines.last, nil
		}
	}
}

func (r *textRows) next() ([]cell, int, error) {
	record, line, err := r.record()
	for r.comments && err == nil && width(record) != r.needed && commentLine.MatchString(record[0]) {
		record, line, err = r.record()
	}
	if isQuoteError(err) {
		return nil, 0, &Error{
			Row:     line,
			Problem: "a quote is out of place, or never closed",
			Advice:  `Put quotes around the whole of a cell, and write a quote inside it as "".`,
		}
	} else if err != nil {
		return nil, 0, err
	}
	if r.end.followsGap(line) {
		if err := r.end.skipNotes(record, line, r.record); err != nil {
			return nil, 0, err
		}
	}
	if len(record) < r.needed || width(record) > r.needed {
		return nil, 0, &Error{
			Row:     line,
			Problem: fmt.Sprintf("the row that starts with %s has %d cells, and the header has %d", Quote(record[0]), len(record), r.needed),
			Advice:  fmt.Sprintf("Give each row a cell for each column, quote any cell that holds %q, and remove notes below the table.", r.csv.Comma),
		}
	}
	for i, text := range record[:r.needed] {
		r.cells[i].kind, r.cells[i].text = textCell, text
	}
	return r.cells, line, nil
}

func (r *textRows) Close() error { return nil }

func longRow(row int, advice string) *Error {
	return &Error{Row: row, Problem: fmt.Sprintf("the row is longer than the limit of %d bytes", MaxRowBytes), Advice: advice}
}

func isQuoteError(err error) bool {
	return errors.Is(err, csv.ErrQuote) || errors.Is(err, csv.ErrBareQuote)
}

// width returns the length of a record without its trailing empty cells.
func width(record []string) int {
	n := len(record)
	for n > 0 && record[n-1] == "" {
		n--
	}
	return n
}

// lineReader ends every line with \n, and gives out once a row has used up its
// budget, as encoding/csv and encoding/xml would hold one of any length.
type lineReader struct {
	text    io.Reader
	budget  int // in bytes; negative once exceeded
	last    int // the line of the last row read
	afterCR bool
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.budget < 0 {
		return 0, io.EOF
	}
	n, err := l.text.Read(p)
	l.budget -= n
	kept := 0
	for _, c := range p[:n] {
		skip := c == '\n' && l.afterCR
		l.afterCR = c == '\r'
		if l.afterCR {
			c = '\n'
		}
		if !skip {
			p[kept] = c
			kept++
		}
	}
	return kept, err
}
