package dataset

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/record"
	"condp/internal/store"
)

var errRagged = errors.New("a column does not fit the rows, or a snapshot the grid")

// readParquet goes column by column, as putting rows together would take most of its time.
func (f format) readParquet(ctx context.Context, path string) ([]series, error) {
	file, err := partfile.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(file.Schema().Columns(), record.ParquetSchema("", f.columns()).Columns(), slices.Equal) {
		return nil, store.Damaged(path, errors.New("its columns are not the dataset's"))
	}
	c := columns{file: file, rows: int(file.NumRows()), buffer: make([]parquet.Value, 1024)}
	envs, names, times := c.texts(0), c.texts(1), c.numbers(2)
	width, points := f.Width(), f.Grid.Points()
	values := make([]float64, c.rows*width)
	for channel := range f.Channels {
		c.channel(keyColumns+channel, values[min(channel*points, len(values)):], points, width)
	}
	var tasks []string
	var t0s []float64
	if next := keyColumns + len(f.Channels); f.targets {
		tasks, t0s = c.texts(next), c.numbers(next+1)
	}
	if c.err != nil {
		return nil, store.Damaged(path, c.err)
	}
	var all []series
	for from, to := 0, 0; from < c.rows; from = to {
		for to < c.rows && envs[to] == envs[from] && names[to] == names[from] {
			to++
		}
		s := series{Trajectory: Trajectory{Env: envs[from], Name: names[from]}}
		s.Times, s.Values = slices.Clip(times[from:to]), slices.Clip(values[from*width:to*width])
		if f.targets {
			s.task, s.t0 = tasks[from], t0s[from]
		}
		all = append(all, s)
	}
	return all, nil
}

// columns reads whole columns of a file, and keeps the first error.
type columns struct {
	file   *parquet.File
	rows   int
	buffer []parquet.Value
	err    error
}

func (c *columns) texts(column int) []string {
	all, last := make([]string, 0, c.rows), ""
	c.each(column, func(values []parquet.Value) {
		for _, v := range values {
			if text := v.ByteArray(); last != string(text) {
				last = string(text)
			}
			all = append(all, last)
		}
	})
	c.require(len(all) == c.rows)
	return all
}

func (c *columns) numbers(column int) []float64 {
	all := make([]float64, c.rows)
	c.channel(column, all, 1, 1)
	return all
}

// channel puts the points of each row at the start of that row's width in dst. A null is all NaN.
func (c *columns) channel(column int, dst []float64, points, width int) {
	row, point := -1, points
	c.each(column, func(values []parquet.Value) {
		for _, v := range values {
			if v.RepetitionLevel() == 0 {
				c.require(point == points)
				row, point = row+1, 0
			}
			c.require(row < c.rows && point < points)
			if c.err != nil {
				return
			}
			if !v.IsNull() {
				dst[row*width+point] = v.Double()
				point++
				continue
			}
			for ; point < points; point++ {
				dst[row*width+point] = math.NaN()
			}
		}
	})
	c.require(row == c.rows-1 && point == points)
}

func (c *columns) require(fits bool) {
	if !fits && c.err == nil {
		c.err = errRagged
	}
}

// each passes a column's values to visit, some at a time.
func (c *columns) each(column int, visit func([]parquet.Value)) {
	for _, group := range c.file.RowGroups() {
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[column])
		for c.err == nil {
			n, err := reader.ReadValues(c.buffer)
			visit(c.buffer[:n])
			if errors.Is(err, io.EOF) {
				break
			}
			c.err = errors.Join(c.err, err)
		}
		c.err = errors.Join(c.err, reader.Close())
	}
}
