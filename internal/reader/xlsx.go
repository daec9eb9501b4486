package reader

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"condp/schemas/input"

	"github.com/xuri/excelize/v2"
)

// sheetRows reads one sheet of a workbook.
type sheetRows struct {
	book    *workbook
	part    *markup
	row     int
	cells   []cell // of that row, up to the last that is not empty
	columns int    // of the table
	end     *tableEnd
}

func openXLSX(file *io.SectionReader, m input.Mapping) (*table, error) {
	book, err := openWorkbook(file)
	if err != nil {
		return nil, err
	}
	chosen, head, err := book.findTable(m)
	if err != nil {
		return nil, err
	}
	r, err := book.openSheet(chosen)
	if err != nil {
		return nil, err
	}
	if err := r.skipHeader(head); err != nil {
		return nil, cmp.Or(err, r.Close())
	}
	t := head.table(r, m)
	r.columns, r.end = len(head.names), t.end
	if len(book.sheets) > 1 {
		t.sheet = chosen.name
	}
	return t, nil
}

// findTable returns the sheet that m names, or else the one that has the time column.
func (b *workbook) findTable(m input.Mapping) (chosen sheet, best header, err error) {
	var names, tables []string
	for _, s := range b.sheets {
		names = append(names, s.name)
		if m.Sheet == "" && !s.visible || m.Sheet != "" && fold(s.name) != fold(m.Sheet) {
			continue
		}
		r, err := b.openSheet(s)
		if err != nil {
			return chosen, best, err
		}
		head, err := headerAmong(r.record, m)
		if err := cmp.Or(err, r.Close()); err != nil {
			return chosen, best, err
		}
		if head.certainty == aboveNumbers {
			tables = append(tables, s.name)
		}
		if chosen.part == "" || head.beats(best) {
			chosen, best = s, head
		}
	}
	switch {
	case chosen.part == "":
		return chosen, best, &Error{Problem: fmt.Sprintf("there is no sheet %s among %s", Quote(m.Sheet), listNames(names)), Advice: "Name one of them with --sheet."}
	case len(tables) > 1:
		return chosen, best, &Error{Problem: fmt.Sprintf("the sheets %s each hold a table with times", listNames(tables)), Advice: "Choose one with --sheet, or put them in one sheet with a column of environments."}
	}
	return chosen, best, best.check()
}

func (b *workbook) openSheet(s sheet) (*sheetRows, error) {
	part, err := b.open(s.part, MaxBlockBytes)
	return &sheetRows{book: b, part: part}, err
}

func (r *sheetRows) skipHeader(head header) error {
	for r.row < head.end() {
		if err := r.advance(); err != nil {
			return err
		}
		if r.row >= head.line && slices.ContainsFunc(r.cells, func(c cell) bool { return c.kind == formulaCell }) {
			return uncomputed("", r.row, "")
		}
	}
	return nil
}

func uncomputed(path string, row int, column string) *Error {
	return &Error{File: path, Row: row, Column: column, Problem: "a formula was saved without its value", Advice: "Open the workbook in a spreadsheet, recalculate it and save it; or write values in place of formulas."}
}

// advance reads the next row that is not empty. It meets io.EOF only once the sheet's checksum has passed.
func (r *sheetRows) advance() error {
	for e, err := range r.part.within(0) {
		if err != nil {
			return err
		}
		if e.name != "row" || r.part.depth != 3 { // in worksheet and sheetData
			continue
		}
		r.row = cmp.Or(atoi(e.attribute("r")), r.row+1)
		if err := r.readRow(); err != nil || len(r.cells) > 0 {
			return err
		}
	}
	return io.EOF
}

func (r *sheetRows) readRow() error {
	r.cells = r.cells[:0]
	column, bytes := 0, 0
	for e, err := range r.part.within(r.part.depth) {
		if err != nil {
			return err
		}
		if e.name != "c" {
			continue
		}
		column++
		if name := e.attribute("r"); name != "" {
			if column, _, err = excelize.CellNameToCoordinates(name); err != nil {
				return err
			}
		}
		c, err := r.readCell(e)
		bytes += len(c.text)
		switch {
		case err != nil:
			return err
		case bytes > MaxRowBytes:
			return longRow(r.row, "Keep fewer columns, or less text in them.")
		case column <= len(r.cells) || column > excelize.MaxColumns:
			return fmt.Errorf("a cell of row %d is out of place", r.row)
		case c.kind != nullCell && (c.kind != textCell || c.text != ""):
			r.cells = append(append(r.cells, make([]cell, column-1-len(r.cells))...), c)
		}
	}
	return nil
}

// readCell reads the cell that has just been opened.
func (r *sheetRows) readCell(start element) (cell, error) {
	var value string
	var saved, formula bool
	for e, err := range r.part.within(r.part.depth) {
		switch e.name {
		case "f":
			formula = true
		case "v":
			value, err = r.part.text()
			saved = true
		case "is":
			value, err = richText(r.part)
			saved = true
		}
		if err != nil {
			return cell{}, err
		}
	}
	value = trim(value)
	kind := start.attribute("t")
	// A program that computes nothing saves no value, an empty one or 0. Only text can come out empty.
	absent := !saved || value == "" && kind != "str"
	switch {
	case formula && (absent || r.book.recalculates && (value == "" || value == "0")):
		return cell{kind: formulaCell, text: "=…"}, nil
	case value == "":
		return cell{}, nil
	case kind == "s":
		text, err := r.book.sharedText(value)
		return textOf(text), err
	case kind == "str":
		return textOf(unescape(value)), nil
	case kind == "b":
		return textOf(strings.ToUpper(strconv.FormatBool(value == "1" || value == "true"))), nil
	case kind == "" || kind == "n":
		return r.book.number(value, atoi(start.attribute("s"))), nil
	}
	return textOf(value), nil
}

// number reads a cell that is stored as one, and has that style.
func (b *workbook) number(stored string, style int) cell {
	x, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return textOf(stored)
	}
	if 0 <= style && style < len(b.styles) && b.styles[style] != showsNumber {
		return textOf(serialText(x, b.styles[style], b.from1904))
	}
	if n, err := strconv.ParseInt(stored, 10, 64); err == nil {
		return cell{kind: integerCell, integer: n}
	}
	return cell{kind: float64Cell, number: x}
}

// record returns the next row that is not empty, as a CSV file would have it, and its number.
func (r *sheetRows) record() ([]string, int, error) {
	err := r.advance()
	return r.spelt(), r.row, err
}

func (r *sheetRows) spelt() []string {
	record := make([]string, len(r.cells))
	for i := range r.cells {
		record[i] = r.cells[i].String()
		if r.cells[i].kind == formulaCell {
			record[i] = "0" // so that its row passes for data, and is not skipped
		}
	}
	return record
}

func (r *sheetRows) next() ([]cell, int, error) {
	if err := r.advance(); err != nil {
		return nil, 0, err
	}
	if r.end.followsGap(r.row) {
		if err := r.end.skipNotes(r.spelt(), r.row, r.record); err != nil {
			return nil, 0, err
		}
	}
	n := len(r.cells)
	if n > r.columns {
		name, _ := excelize.CoordinatesToCellName(n, r.row)
		return nil, 0, &Error{Row: r.row, Problem: fmt.Sprintf("the cell %s holds %s, and has no header", name, Quote(r.cells[n-1].String())), Advice: "Name its column, or move it to another sheet."}
	}
	r.cells = append(r.cells, make([]cell, r.columns-n)...)
	return r.cells, r.row, nil
}

func (r *sheetRows) Close() error { return r.part.Close() }
