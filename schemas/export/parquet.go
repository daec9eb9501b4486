package export

import (
	"os"

	"github.com/parquet-go/parquet-go"
)

const (
	// batchRows is how many rows are handed to a library at once.
	batchRows = 8192
	// groupRows bounds a Parquet row group, which is held until it is full.
	groupRows = 1 << 18
)

// parquetEncoder writes the part T of each Row.
type parquetEncoder[T any] struct {
	Options
	writer *parquet.GenericWriter[T]
	part   func(Row) T
	batch  []T
}

//nolint:unparam // every format's constructor has this signature
func newParquet(file *os.File, o Options) (encoder, error) {
	if o.Grid.IsField() {
		return newParquetOf(file, o, func(r Row) Row { return r }), nil
	}
	return newParquetOf(file, o, func(r Row) Estimate { return r.Estimate }), nil
}

func newParquetOf[T any](file *os.File, o Options, part func(Row) T) encoder {
	writer := parquet.NewGenericWriter[T](file, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows))
	return &parquetEncoder[T]{Options: o, writer: writer, part: part}
}

func (e *parquetEncoder[T]) write(f Forecast) error {
	for row := range Rows(f, e.Channels, e.Grid) {
		if e.batch = append(e.batch, e.part(row)); len(e.batch) == batchRows {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return e.flush() // The rows point into f.
}

func (e *parquetEncoder[T]) flush() error {
	_, err := e.writer.Write(e.batch)
	e.batch = e.batch[:0]
	return err
}

func (e *parquetEncoder[T]) finish() error { return e.writer.Close() }
