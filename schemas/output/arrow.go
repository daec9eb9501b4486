package output

import (
	"io"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/parquet-go/parquet-go"

	"condp/internal/version"
	"condp/schemas/internal/arrowfile"
)

var arrowTypes = map[parquet.Kind]arrow.DataType{
	parquet.ByteArray: arrow.BinaryTypes.String,
	parquet.Double:    arrow.PrimitiveTypes.Float64,
	parquet.Int64:     arrow.FixedWidthTypes.Timestamp_us,
	parquet.Int32:     arrow.PrimitiveTypes.Int32,
}

type arrowEncoder struct {
	Options
	writer  *ipc.FileWriter
	builder *array.RecordBuilder
	column  int // the next to append to
}

func newArrow(w io.Writer, o Options) (encoder, error) {
	var fields []arrow.Field
	for _, field := range o.schema().Fields() {
		fields = append(fields, arrow.Field{Name: field.Name(), Type: arrowTypes[field.Type().Kind()], Nullable: field.Optional()})
	}
	schema := arrow.NewSchema(fields, new(arrow.MetadataFrom(map[string]string{version.Key: strconv.Itoa(version.Table)})))
	writer, err := arrowfile.NewWriter(w, schema)
	return &arrowEncoder{Options: o, writer: writer, builder: array.NewRecordBuilder(memory.DefaultAllocator, schema)}, err
}

func (e *arrowEncoder) write(f Forecast) error {
	return e.emitRows(f, e, func() error {
		if e.column = 0; e.builder.Field(0).Len() < batchRows {
			return nil
		}
		return e.flush()
	})
}

func (e *arrowEncoder) next() array.Builder {
	e.column++
	return e.builder.Field(e.column - 1)
}

func (e *arrowEncoder) text(s string)    { e.next().(*array.StringBuilder).Append(s) }
func (e *arrowEncoder) number(x float64) { e.next().(*array.Float64Builder).Append(x) }
func (e *arrowEncoder) index(i int32)    { e.next().(*array.Int32Builder).Append(i) }
func (e *arrowEncoder) null()            { e.next().AppendNull() }

func (e *arrowEncoder) instant(at time.Time) {
	e.next().(*array.TimestampBuilder).Append(arrow.Timestamp(at.UnixMicro()))
}

func (e *arrowEncoder) flush() error {
	record := e.builder.NewRecord()
	defer record.Release()
	return e.writer.Write(record)
}

func (e *arrowEncoder) finish() error {
	if err := e.flush(); err != nil {
		return err
	}
	return e.writer.Close()
}
