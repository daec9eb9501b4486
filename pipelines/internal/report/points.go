package report

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/internal/censor"
	"condp/internal/partfile"
	"condp/internal/store"
	"condp/model/assess"
)

// A point is a row of any table of forecasts.
type point struct {
	assess.Point
	time  float64
	index [2]int32 // on a grid
	bare  bool     // a measurement alone, with no forecast asked for
}

func blankPoint() point {
	nan := math.NaN()
	return point{Point: assess.Point{Mean: nan, Lower: nan, Upper: nan, SD: nan, Truth: nan, LastValue: nan, MeanCurve: nan, Seasonal: nan}}
}

// scored reports whether there was a value to forecast.
func (p point) scored() bool { return !p.Given && censor.Recorded(p.Truth) }

// record takes the truth from whichever column has a number.
func (p *point) record(side censor.Side, number float64) {
	if isNumber(number) {
		p.Truth = censor.New(side, number)
	}
}

// readPoints reads a part by its columns, which is many times as fast as by its rows.
func readPoints(ctx context.Context, path string) ([]point, error) {
	file, err := partfile.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	var last string // rows share a name with their neighbours
	name := func(v parquet.Value) string {
		if last != string(v.ByteArray()) {
			last = string(v.ByteArray())
		}
		return last
	}
	points := slices.Repeat([]point{blankPoint()}, int(file.NumRows()))
	for column, set := range map[string]func(*point, parquet.Value){
		"env":        func(p *point, v parquet.Value) { p.Env = name(v) },
		"traj":       func(p *point, v parquet.Value) { p.Traj = name(v) },
		"channel":    func(p *point, v parquet.Value) { p.Channel = name(v) },
		"time":       func(p *point, v parquet.Value) { p.time = v.Double() },
		"ix":         func(p *point, v parquet.Value) { p.index[0] = v.Int32() },
		"iy":         func(p *point, v parquet.Value) { p.index[1] = v.Int32() },
		"mean":       func(p *point, v parquet.Value) { p.Mean = v.Double() },
		"lower":      func(p *point, v parquet.Value) { p.Lower = v.Double() },
		"upper":      func(p *point, v parquet.Value) { p.Upper = v.Double() },
		"sd":         func(p *point, v parquet.Value) { p.SD = v.Double() },
		"value":      func(p *point, v parquet.Value) { p.record(censor.None, v.Double()) },
		"below":      func(p *point, v parquet.Value) { p.record(censor.Below, v.Double()) },
		"above":      func(p *point, v parquet.Value) { p.record(censor.Above, v.Double()) },
		"last_value": func(p *point, v parquet.Value) { p.LastValue = v.Double() },
		"mean_curve": func(p *point, v parquet.Value) { p.MeanCurve = v.Double() },
		"seasonal":   func(p *point, v parquet.Value) { p.Seasonal = v.Double() },
		"given":      func(p *point, v parquet.Value) { p.Given = v.Boolean() },
	} {
		if err := fill(points, file, column, set); err != nil {
			return nil, store.Damaged(path, err)
		}
	}
	return points, nil
}

// fill passes set each value of a column that is not null, with its row. The file need not have the column.
func fill[T any](rows []T, file *parquet.File, column string, set func(*T, parquet.Value)) error {
	leaf, ok := file.Schema().Lookup(column)
	if !ok {
		return nil
	}
	values := make([]parquet.Value, 1024)
	for _, group := range file.RowGroups() {
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[leaf.ColumnIndex])
		var err error
		for err == nil {
			var n int
			n, err = reader.ReadValues(values)
			if n > len(rows) {
				n, err = 0, errors.New("a column is longer than the file")
			}
			for i, v := range values[:n] {
				if !v.IsNull() {
					set(&rows[i], v)
				}
			}
			rows = rows[n:]
		}
		if closeErr := reader.Close(); !errors.Is(err, io.EOF) || closeErr != nil {
			return errors.Join(err, closeErr)
		}
	}
	return nil
}
