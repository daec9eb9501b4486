package dataset

import (
	"context"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/reader"
)

// ordered is a group that keeps its columns' order, where a plain one sorts them.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

func (f format) schema() *parquet.Schema {
	root := ordered{Group: parquet.Group{}}
	add := func(name string, node parquet.Node) {
		root.Group[name] = node
		root.fields = append(root.fields, parquet.Group{name: node}.Fields()...)
	}
	text, number := parquet.Encoded(parquet.String(), &parquet.RLEDictionary), parquet.Leaf(parquet.DoubleType)
	channel := parquet.Optional(number)
	if f.Grid.IsField() {
		channel = parquet.Optional(parquet.List(channel))
	}
	add("env", text)
	add("traj", text)
	add("time", number)
	for _, name := range f.Channels {
		add(name, channel)
	}
	if f.targets {
		add("task", text)
		add("t0", number)
	}
	return parquet.NewSchema("dataset", root)
}

func (f format) writeParquet(ctx context.Context, path string, all []series) error {
	options := []parquet.WriterOption{f.schema()}
	present := 1 // the definition level of a value
	if f.Grid.IsField() {
		options = append(options, parquet.KeyValueMetadata(reader.GridKey, f.Grid.String()))
		present = 3
	}
	return partfile.Write(ctx, path, func(w io.Writer, common ...parquet.WriterOption) error {
		writer := parquet.NewWriter(w, append(options, common...)...)
		var rows []parquet.Row
		for _, s := range all {
			env, name, task := parquet.ValueOf(s.Env), parquet.ValueOf(s.Name), parquet.ValueOf(s.task)
			rows = slices.Grow(rows[:0], len(s.Times))[:len(s.Times)]
			for i, time := range s.Times {
				row := append(rows[i][:0], env.Level(0, 0, 0), name.Level(0, 0, 1), parquet.DoubleValue(time).Level(0, 0, 2))
				for c, values := range f.channels(s, i) {
					if values == nil {
						row = append(row, parquet.NullValue().Level(0, 0, keyColumns+c))
					}
					for p, v := range values {
						row = append(row, parquet.DoubleValue(v).Level(min(p, 1), present, keyColumns+c))
					}
				}
				if next := keyColumns + len(f.Channels); f.targets {
					row = append(row, task.Level(0, 0, next), parquet.DoubleValue(s.t0).Level(0, 0, next+1))
				}
				rows[i] = row
			}
			if _, err := writer.WriteRows(rows); err != nil {
				return err
			}
		}
		return writer.Close()
	})
}
