package record

import (
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/parquet-go/parquet-go"
)

// groupRows bounds a row group, which is held until it is full.
const groupRows = 1 << 18

var nodes = map[arrow.Type]parquet.Node{
	arrow.STRING:    parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
	arrow.FLOAT64:   parquet.Leaf(parquet.DoubleType),
	arrow.INT32:     parquet.Int(32),
	arrow.TIMESTAMP: parquet.Timestamp(parquet.Microsecond),
	arrow.DATE32:    parquet.Date(),
	arrow.BOOL:      parquet.Leaf(parquet.BooleanType),
	arrow.LIST:      parquet.List(parquet.Optional(parquet.Leaf(parquet.DoubleType))),
}

// ordered is a group that keeps its columns' order, where a plain one sorts them.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

// ParquetSchema returns the schema that [Parquet] gives to some columns.
func ParquetSchema(name string, columns []arrow.Field) *parquet.Schema {
	root := ordered{Group: parquet.Group{}}
	for _, column := range columns {
		node := nodes[column.Type.ID()]
		if column.Nullable {
			node = parquet.Optional(node)
		}
		root.Group[column.Name] = node
		root.fields = append(root.fields, parquet.Group{column.Name: node}.Fields()...)
	}
	return parquet.NewSchema(name, root)
}

// Parquet returns the [Format] of a Parquet file whose schema has a name. Arrow's own
// writer of Parquet will not do: it drops the error of a write that ends a row group.
func Parquet(name string, options ...parquet.WriterOption) Format {
	return func(w io.Writer, schema *arrow.Schema) (Encoder, error) {
		all := append([]parquet.WriterOption{ParquetSchema(name, schema.Fields())}, options...)
		for i, key := range schema.Metadata().Keys() {
			all = append(all, parquet.KeyValueMetadata(key, schema.Metadata().Values()[i]))
		}
		return &parquetEncoder{writer: parquet.NewGenericWriter[any](w, all...)}, nil
	}
}

type parquetEncoder struct {
	writer *parquet.GenericWriter[any]
	rows   int64 // in the current group
	values []parquet.Value
}

func (e *parquetEncoder) Write(record arrow.Record) error {
	if record.NumRows() == 0 { // A column writer would compute a pointer into no values.
		return nil
	}
	for i, column := range e.writer.ColumnWriters() {
		e.values = appendColumn(e.values[:0], record, i)
		if _, err := column.WriteRowValues(e.values); err != nil {
			return err
		}
	}
	e.rows += record.NumRows()
	if e.rows < groupRows {
		return nil
	}
	e.rows = 0
	return e.writer.Flush()
}

func (e *parquetEncoder) Close() error { return e.writer.Close() }

// appendColumn gives each value its definition level: the number of optional and repeated nodes down to it.
func appendColumn(values []parquet.Value, record arrow.Record, i int) []parquet.Value {
	column, defined := record.Column(i), 0
	if record.Schema().Field(i).Nullable {
		defined = 1
	}
	for row := range column.Len() {
		if column.IsNull(row) {
			values = append(values, parquet.NullValue().Level(0, 0, i))
			continue
		}
		switch c := column.(type) {
		case *array.String:
			values = append(values, parquet.ByteArrayValue(c.ValueBytes()[c.ValueOffset(row):c.ValueOffset(row+1)]).Level(0, defined, i))
		case *array.Float64:
			values = append(values, parquet.DoubleValue(c.Value(row)).Level(0, defined, i))
		case *array.Int32:
			values = append(values, parquet.Int32Value(c.Value(row)).Level(0, defined, i))
		case *array.Timestamp:
			values = append(values, parquet.Int64Value(int64(c.Value(row))).Level(0, defined, i))
		case *array.Date32:
			values = append(values, parquet.Int32Value(int32(c.Value(row))).Level(0, defined, i))
		case *array.Boolean:
			values = append(values, parquet.BooleanValue(c.Value(row)).Level(0, defined, i))
		case *array.List:
			from, to := c.ValueOffsets(row)
			for k, x := range c.ListValues().(*array.Float64).Float64Values()[from:to] {
				values = append(values, parquet.DoubleValue(x).Level(min(k, 1), defined+2, i))
			}
		}
	}
	return values
}
