package output

import (
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
)

const (
	// batchRows is how many rows are in an Arrow record batch.
	batchRows = 8192
	// parquetBatchRows is how many are handed to the Parquet writer at once.
	parquetBatchRows = 256
	// groupRows bounds a Parquet row group, which is held until it is full.
	groupRows = 1 << 18
)

type parquetEncoder struct {
	Options
	writer *parquet.GenericWriter[any]
	levels []int       // the definition level of a value in each column
	values parquet.Row // of the rows not yet written, end to end
}

//nolint:unparam // every format's constructor has this signature
func newParquet(w io.Writer, o Options) (encoder, error) {
	schema := o.schema()
	e := &parquetEncoder{Options: o}
	e.writer = parquet.NewGenericWriter[any](w, append(partfile.Options(), schema, parquet.MaxRowsPerRowGroup(groupRows))...)
	for _, path := range schema.Columns() {
		column, _ := schema.Lookup(path...)
		e.levels = append(e.levels, column.MaxDefinitionLevel)
	}
	return e, nil
}

func (e *parquetEncoder) write(f Forecast) error {
	return e.emitRows(f, e, func() error {
		if len(e.values) < parquetBatchRows*len(e.levels) {
			return nil
		}
		return e.flush()
	})
}

func (e *parquetEncoder) add(v parquet.Value) {
	column, level := len(e.values)%len(e.levels), 0
	if !v.IsNull() {
		level = e.levels[column]
	}
	e.values = append(e.values, v.Level(0, level, column))
}

func (e *parquetEncoder) text(s string)        { e.add(parquet.ByteArrayValue([]byte(s))) }
func (e *parquetEncoder) number(x float64)     { e.add(parquet.DoubleValue(x)) }
func (e *parquetEncoder) index(i int32)        { e.add(parquet.Int32Value(i)) }
func (e *parquetEncoder) instant(at time.Time) { e.add(parquet.Int64Value(at.UnixMicro())) }
func (e *parquetEncoder) null()                { e.add(parquet.NullValue()) }

func (e *parquetEncoder) flush() error {
	_, err := e.writer.WriteRows(slices.Collect(slices.Chunk(e.values, len(e.levels))))
	e.values = e.values[:0]
	return err
}

func (e *parquetEncoder) finish() error {
	if err := e.flush(); err != nil {
		return err
	}
	return e.writer.Close()
}
