package dataset

import (
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"condp/internal/reader"
	"condp/internal/store"
	"condp/internal/version"
	"condp/schemas/internal/arrowfile"
)

func (f format) arrowSchema() *arrow.Schema {
	text, number := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64
	channel, keys := number, map[string]string{version.Key: strconv.Itoa(version.Table)}
	if f.Grid.IsField() {
		channel, keys[reader.GridKey] = arrow.ListOf(number), f.Grid.String()
	}
	fields := []arrow.Field{{Name: "env", Type: text}, {Name: "traj", Type: text}, {Name: "time", Type: number}}
	for _, name := range f.Channels {
		fields = append(fields, arrow.Field{Name: name, Type: channel, Nullable: true})
	}
	if f.targets {
		fields = append(fields, arrow.Field{Name: "task", Type: text}, arrow.Field{Name: "t0", Type: number})
	}
	return arrow.NewSchema(fields, new(arrow.MetadataFrom(keys)))
}

func (f format) writeArrow(ctx context.Context, path string, all []series) error {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, f.arrowSchema())
	defer builder.Release()
	text := func(column int, v string) { builder.Field(column).(*array.StringBuilder).Append(v) }
	number := func(column int, v float64) { builder.Field(column).(*array.Float64Builder).Append(v) }
	for _, s := range all {
		for i, time := range s.Times {
			text(0, s.Env)
			text(1, s.Name)
			number(2, time)
			for c, values := range f.channels(s, i) {
				switch column := keyColumns + c; {
				case values == nil:
					builder.Field(column).AppendNull()
				case f.Grid.IsField():
					list := builder.Field(column).(*array.ListBuilder)
					list.Append(true)
					list.ValueBuilder().(*array.Float64Builder).AppendValues(values, nil)
				default:
					number(column, values[0])
				}
			}
			if next := keyColumns + len(f.Channels); f.targets {
				text(next, s.task)
				number(next+1, s.t0)
			}
		}
	}
	record := builder.NewRecord()
	defer record.Release()
	return store.Write(ctx, path, func(w io.Writer) error {
		writer, err := arrowfile.NewWriter(w, record.Schema())
		if err != nil {
			return err
		}
		return errors.Join(writer.Write(record), writer.Close())
	})
}
