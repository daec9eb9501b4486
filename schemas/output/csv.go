package output

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
)

type csvEncoder struct {
	Options
	writer *csv.Writer
	record []string
}

func newCSV(w io.Writer, o Options) (encoder, error) {
	e := &csvEncoder{Options: o, writer: csv.NewWriter(w)}
	for _, field := range o.schema().Fields() {
		e.text(field.Name())
	}
	return e, e.endRow()
}

func (e *csvEncoder) write(f Forecast) error { return e.emitRows(f, e, e.endRow) }

func (e *csvEncoder) endRow() error {
	record := e.record
	e.record = e.record[:0]
	return e.writer.Write(record)
}

func (e *csvEncoder) text(s string) { e.record = append(e.record, asText(s)) }
func (e *csvEncoder) index(i int32) { e.record = append(e.record, strconv.Itoa(int(i))) }
func (e *csvEncoder) null()         { e.record = append(e.record, "") }

func (e *csvEncoder) instant(at time.Time) { e.record = append(e.record, at.Format(time.RFC3339Nano)) }

func (e *csvEncoder) number(x float64) {
	e.record = append(e.record, strconv.FormatFloat(x, 'g', -1, 64))
}

func (e *csvEncoder) finish() error {
	e.writer.Flush()
	return e.writer.Error()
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
