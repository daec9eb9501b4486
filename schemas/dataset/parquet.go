package dataset

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/schemas/input"
	"condp/schemas/internal/part"
	"condp/schemas/store"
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
		options = append(options, parquet.KeyValueMetadata(input.GridKey, f.Grid.String()))
		present = 3
	}
	return part.Write(ctx, path, func(w io.Writer, common ...parquet.WriterOption) error {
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

func (f format) readParquet(ctx context.Context, path string) ([]series, error) {
	file, err := part.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(file.Schema().Columns(), f.schema().Columns(), slices.Equal) {
		return nil, store.Damaged(path, errors.New("its columns are not the dataset's"))
	}
	var all []series
	reader, rows := parquet.NewReader(file), make([]parquet.Row, 64)
	for err == nil {
		var n int
		n, err = reader.ReadRows(rows)
		for _, row := range rows[:n] {
			all = f.appendRow(all, row)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, store.Damaged(path, err)
	}
	if slices.ContainsFunc(all, func(s series) bool { return len(s.Values) != len(s.Times)*f.Width() }) {
		return nil, store.Damaged(path, errors.New("a snapshot does not fit the grid"))
	}
	return all, reader.Close()
}

func (f format) appendRow(all []series, row parquet.Row) []series {
	env, name, values := row[0].ByteArray(), row[1].ByteArray(), row[keyColumns:]
	if n := len(all); n == 0 || all[n-1].Env != string(env) || all[n-1].Name != string(name) {
		all = append(all, series{Trajectory: Trajectory{Env: string(env), Name: string(name)}})
	}
	s := &all[len(all)-1]
	if f.targets {
		last := len(values) - 1
		if len(s.Times) == 0 {
			s.task, s.t0 = string(values[last-1].ByteArray()), values[last].Double()
		}
		values = values[:last-1]
	}
	s.Times = append(s.Times, row[2].Double())
	for _, v := range values {
		if !v.IsNull() {
			s.Values = append(s.Values, v.Double())
			continue
		}
		for range f.Grid.Points() {
			s.Values = append(s.Values, math.NaN())
		}
	}
	return all
}
