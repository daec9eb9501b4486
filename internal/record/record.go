// Package record writes tables whose columns are known only at run time. Their rows are
// gathered into Arrow records, which each format encodes: Parquet, Arrow IPC and CSV.
package record

import (
	"io"
	"maps"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"condp/internal/version"
)

// The types of column.
var (
	Text    = arrow.BinaryTypes.String
	Number  = arrow.PrimitiveTypes.Float64
	Index   = arrow.PrimitiveTypes.Int32
	Instant = arrow.FixedWidthTypes.Timestamp_us
	Date    = arrow.FixedWidthTypes.Date32
	Truth   = arrow.FixedWidthTypes.Boolean
	List    = arrow.ListOf(Number)
)

// Required returns columns of one type that hold no null.
func Required(t arrow.DataType, names ...string) []arrow.Field { return columns(t, false, names) }

// Optional returns columns of one type that may hold nulls.
func Optional(t arrow.DataType, names ...string) []arrow.Field { return columns(t, true, names) }

func columns(t arrow.DataType, nullable bool, names []string) (fields []arrow.Field) {
	for _, name := range names {
		fields = append(fields, arrow.Field{Name: name, Type: t, Nullable: nullable})
	}
	return fields
}

// A Format starts a file in a stream.
type Format func(io.Writer, *arrow.Schema) (Encoder, error)

// An Encoder adds records to a file. Close ends the file, and leaves its stream open.
type Encoder interface {
	Write(arrow.Record) error
	Close() error
}

// A record is passed on once it has so many rows, or so many numbers in its lists.
const batchRows, batchListed = 8192, 1 << 15

// A Writer takes the cells of each row from left to right, and then [Writer.EndRow].
type Writer struct {
	to      Encoder
	builder *array.RecordBuilder
	column  int // the next to append to
	listed  int
}

// NewWriter starts a table. Its metadata, which may be nil, gain the version of the format.
func NewWriter(w io.Writer, format Format, columns []arrow.Field, metadata map[string]string) (*Writer, error) {
	keys := map[string]string{version.Key: strconv.Itoa(version.Table)}
	maps.Copy(keys, metadata)
	schema := arrow.NewSchema(columns, new(arrow.MetadataFrom(keys)))
	to, err := format(w, schema)
	return &Writer{to: to, builder: array.NewRecordBuilder(memory.DefaultAllocator, schema)}, err
}

func (w *Writer) next() array.Builder {
	w.column++
	return w.builder.Field(w.column - 1)
}

// Null adds an empty cell of any type.
func (w *Writer) Null() { w.next().AppendNull() }

// Text adds a cell for each text.
func (w *Writer) Text(texts ...string) {
	for _, s := range texts {
		w.next().(*array.StringBuilder).Append(s)
	}
}

// Number adds a cell for each number, which is null if it is nil.
func (w *Writer) Number(numbers ...*float64) {
	for _, x := range numbers {
		if x == nil {
			w.Null()
		} else {
			w.next().(*array.Float64Builder).Append(*x)
		}
	}
}

// Index adds a whole number.
func (w *Writer) Index(i int32) { w.next().(*array.Int32Builder).Append(i) }

// Instant adds a time, to the microsecond.
func (w *Writer) Instant(at time.Time) {
	w.next().(*array.TimestampBuilder).Append(arrow.Timestamp(at.UnixMicro()))
}

// Date adds a number of days since 1970, which is null if it is nil.
func (w *Writer) Date(days *int32) {
	if days == nil {
		w.Null()
	} else {
		w.next().(*array.Date32Builder).Append(arrow.Date32(*days))
	}
}

// Truth adds true or false.
func (w *Writer) Truth(b bool) { w.next().(*array.BooleanBuilder).Append(b) }

// List adds one cell that holds some numbers, and at least one.
func (w *Writer) List(numbers []float64) {
	list := w.next().(*array.ListBuilder)
	list.Append(true)
	list.ValueBuilder().(*array.Float64Builder).AppendValues(numbers, nil)
	w.listed += len(numbers)
}

// EndRow follows the last cell of a row.
func (w *Writer) EndRow() error {
	w.column = 0
	if w.builder.Field(0).Len() < batchRows && w.listed < batchListed {
		return nil
	}
	defer w.builder.Reserve(w.builder.Field(0).Len()) // for the next, which is likely to be as long
	return w.flush()
}

func (w *Writer) flush() error {
	record := w.builder.NewRecord()
	defer record.Release()
	w.listed = 0
	return w.to.Write(record)
}

// Close writes the last rows, and ends the file.
func (w *Writer) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.to.Close()
}
