package record

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// CSV is the [Format] of text with a header. It has no lists. Arrow's own writer of CSV
// would let a name run as a formula, and leave a time's zone unsaid.
func CSV(w io.Writer, schema *arrow.Schema) (Encoder, error) {
	e := csvEncoder{csv.NewWriter(w), make([]string, schema.NumFields())}
	for i, field := range schema.Fields() {
		e.cells[i] = asText(field.Name)
	}
	return e, e.writer.Write(e.cells)
}

type csvEncoder struct {
	writer *csv.Writer
	cells  []string
}

func (e csvEncoder) Write(record arrow.Record) error {
	for row := range int(record.NumRows()) {
		for i, column := range record.Columns() {
			e.cells[i] = cellText(column, row)
		}
		if err := e.writer.Write(e.cells); err != nil {
			return err
		}
	}
	return nil
}

func (e csvEncoder) Close() error {
	e.writer.Flush()
	return e.writer.Error()
}

func cellText(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return ""
	}
	switch c := column.(type) {
	case *array.String:
		return asText(c.Value(row))
	case *array.Timestamp:
		return time.UnixMicro(int64(c.Value(row))).UTC().Format(time.RFC3339Nano)
	}
	return column.ValueStr(row) // the fewest digits that read back as the same number
}

var signedNumber = regexp.MustCompile(`^[-+]\d+(\.\d+)?$`)

// formulaStart matches where a spreadsheet would begin a formula: at the start
// of a name, or, where the list separator is a semicolon, after one in it.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([ "]*[-+=@])`)

// asText puts an apostrophe before anything in a name that a spreadsheet would
// run as a formula. A name such as -5 is harmless, and stays as it is so that it
// still joins with the input.
func asText(name string) string {
	if !strings.ContainsAny(name, "-+=@") || signedNumber.MatchString(name) {
		return name
	}
	return formulaStart.ReplaceAllString(name, "$1'$2")
}
