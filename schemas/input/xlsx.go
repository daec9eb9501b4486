package input

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// A cell holds a date as a number, and only its format says so. excelize streams
// no formats, so these replace the workbook's own, and each row is read twice: as
// it is stored, and as it would now be shown.
const (
	showsNumber = "\ue000"
	showsDate   = "\ue001"
	showsClock  = "\ue002"
)

// workbook is an open .xlsx file.
type workbook struct {
	*excelize.File
	from1904 bool
}

// sheetRows reads one sheet.
type sheetRows struct {
	book          workbook
	stored, shown *excelize.Rows
	row           int
	cells         []cell
}

func openXLSX(file *io.SectionReader, m Mapping) (_ *table, err error) {
	if err := checkArchive(file); err != nil {
		return nil, err
	}
	f, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: MaxBlockBytes})
	defer func() {
		if err != nil && f != nil {
			closeInto(&err, f)
		}
	}()
	if err != nil {
		return nil, err
	}
	properties, err := f.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	book := workbook{f, properties.Date1904 != nil && *properties.Date1904}
	if err := book.markFormats(); err != nil {
		return nil, err
	}
	sheet, head, err := book.findTable(m)
	if err != nil {
		return nil, err
	}
	r, err := book.open(sheet)
	for err == nil && r.row < head.end() {
		_, _, err = r.record()
	}
	if err != nil {
		return nil, err
	}
	r.cells = make([]cell, len(head.names))
	t := &table{headers: head.names, titleRows: head.titleRows, units: head.units, rows: r}
	if f.SheetCount > 1 {
		t.sheet = sheet
	}
	return t, nil
}

// checkArchive refuses a workbook that is too large by its directory alone, and
// then tests the checksums, which excelize does not.
func checkArchive(file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return fmt.Errorf("%w, or locked by a password", err)
	}
	var bytes uint64
	for _, entry := range archive.File {
		if bytes += min(entry.UncompressedSize64, math.MaxInt64); bytes > MaxBlockBytes {
			return tooLarge("the workbook, decompressed,", bytes, MaxBlockBytes, "Save the sheet as CSV.")
		}
	}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, content)
		if closeInto(&err, content); err != nil {
			return err
		}
	}
	return nil
}

func (b workbook) markFormats() error {
	if b.Styles == nil || b.Styles.CellXfs == nil {
		return nil
	}
	kinds := make([]string, len(b.Styles.CellXfs.Xf))
	for i := range kinds {
		kinds[i] = b.formatKind(b.Styles.CellXfs.Xf[i].NumFmtID)
	}
	marked := map[string]*int{}
	for _, kind := range []string{showsNumber, showsDate, showsClock} {
		style, err := b.NewStyle(&excelize.Style{CustomNumFmt: new(`"` + kind + `"`)})
		if err != nil {
			return err
		}
		marked[kind] = b.Styles.CellXfs.Xf[style].NumFmtID
	}
	for i, kind := range kinds {
		b.Styles.CellXfs.Xf[i].NumFmtID = marked[kind]
	}
	return nil
}

// formatKind says what a number format shows. The built-in ones are those of ECMA-376, part 1, 18.8.30.
func (b workbook) formatKind(format *int) string {
	if format == nil {
		return showsNumber
	}
	if b.Styles.NumFmts != nil {
		for _, custom := range b.Styles.NumFmts.NumFmt {
			if custom.NumFmtID == *format {
				return customKind(custom.FormatCode)
			}
		}
	}
	switch id := *format; {
	case 18 <= id && id <= 21, 45 <= id && id <= 47, id == 32, id == 33:
		return showsClock
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return showsDate
	}
	return showsNumber
}

func customKind(code string) string {
	parser, letters := nfp.NumberFormatParser(), ""
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeElapsedDateTimes:
				return showsClock
			case nfp.TokenTypeDateTimes:
				letters += strings.ToLower(token.TValue)
			}
		}
	}
	switch {
	case letters == "":
		return showsNumber
	case strings.ContainsAny(letters, "hs") && !strings.ContainsAny(letters, "yd"):
		return showsClock
	}
	return showsDate
}

// findTable returns the sheet that m names, or else the one that has the time column.
func (b workbook) findTable(m Mapping) (sheet string, best header, err error) {
	var tables []string
	for _, name := range b.GetSheetList() {
		if visible, _ := b.GetSheetVisible(name); m.Sheet == "" && !visible || m.Sheet != "" && fold(name) != fold(m.Sheet) {
			continue
		}
		r, err := b.open(name)
		if err != nil {
			return "", best, err
		}
		head, err := headerAmong(r.record, m)
		if err := cmp.Or(err, r.closeSheet()); err != nil {
			return "", best, err
		}
		if head.certainty == aboveNumbers {
			tables = append(tables, name)
		}
		if sheet == "" || head.beats(best) {
			sheet, best = name, head
		}
	}
	switch {
	case sheet == "":
		return "", best, &Error{Problem: fmt.Sprintf("there is no sheet %s among %s", quote(m.Sheet), listNames(b.GetSheetList())), Advice: "Name one of them with --sheet."}
	case len(tables) > 1:
		return "", best, &Error{Problem: fmt.Sprintf("the sheets %s each hold a table with times", listNames(tables)), Advice: "Choose one with --sheet, or put them in one sheet with a column of environments."}
	}
	return sheet, best, best.check()
}

func (b workbook) open(sheet string) (r *sheetRows, err error) {
	r = &sheetRows{book: b}
	if r.stored, err = b.Rows(sheet); err == nil {
		r.shown, err = b.Rows(sheet)
	}
	return r, err
}

// record returns the next row that is not empty, as a CSV file would have it, and its number.
func (r *sheetRows) record() ([]string, int, error) {
	for r.stored.Next() && r.shown.Next() {
		r.row++
		record, err := r.stored.Columns(excelize.Options{RawCellValue: true})
		shown, shownErr := r.shown.Columns()
		if err := cmp.Or(err, shownErr); err != nil {
			return nil, 0, err
		}
		for i := range record[:min(len(record), len(shown))] {
			record[i] = r.book.spell(trim(record[i]), shown[i])
		}
		if width(record) > 0 {
			return record, r.row, nil
		}
	}
	return nil, 0, cmp.Or(r.stored.Error(), io.EOF)
}

// storedNumber matches how programs store a number, and nobody types a name: 1.0, 5.7000000000000002 or 1E-3.
var storedNumber = regexp.MustCompile(`^-?(\d+\.0|\d+\.\d{9,}|\d(\.\d+)?[eE][-+]\d+)$`)

func (b workbook) spell(stored, shown string) string {
	x, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return stored
	case shown == "TRUE" || shown == "FALSE":
		return shown
	case strings.HasSuffix(shown, showsClock):
		return clockText(serialDuration(x))
	case strings.HasSuffix(shown, showsDate):
		return b.date(x)
	case storedNumber.MatchString(stored):
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return stored
}

// serialDuration rounds days to the millisecond, which is all that a spreadsheet keeps.
func serialDuration(days float64) time.Duration {
	return time.Duration(math.Round(days*float64(day/time.Millisecond))) * time.Millisecond
}

// date spells a serial date. It stands in for excelize.ExcelDateToTime, which drops fractions of a second.
func (b workbook) date(serial float64) string {
	const leapDay = 60 // 29 February 1900, which spreadsheets count though there was none
	zero := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if b.from1904 {
		zero = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if 0 <= serial && serial < leapDay {
		serial++
	}
	days, fraction := math.Modf(serial)
	return zero.AddDate(0, 0, int(days)).Add(serialDuration(fraction)).Format("2006-01-02 15:04:05.999")
}

func (r *sheetRows) next() ([]cell, int, error) {
	record, row, err := r.record()
	if err != nil {
		return nil, 0, err
	}
	if n := width(record); n > len(r.cells) {
		name, _ := excelize.CoordinatesToCellName(n, row)
		return nil, 0, &Error{Row: row, Problem: fmt.Sprintf("the cell %s holds %s, and has no header", name, quote(record[n-1])), Advice: "Name its column, or move it to another sheet."}
	}
	clear(r.cells)
	for i, text := range record[:width(record)] {
		r.cells[i] = textOf(text)
	}
	return r.cells, row, nil
}

func (r *sheetRows) closeSheet() error { return errors.Join(r.stored.Close(), r.shown.Close()) }

func (r *sheetRows) Close() error { return errors.Join(r.closeSheet(), r.book.Close()) }
