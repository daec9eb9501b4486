package report

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/store"
)

// A point is a row of any table of forecasts, with NaN for what it lacks.
type point struct {
	env, traj, channel   string
	time                 float64
	index                [2]int32 // on a grid
	mean, lower, upper   float64
	sd                   float64
	truth                float64
	lastValue, meanCurve float64 // the naive forecasts
	bare                 bool    // a measurement alone, with no forecast asked for
	given                bool    // the model was shown the truth
}

func blankPoint() point {
	nan := math.NaN()
	return point{mean: nan, lower: nan, upper: nan, sd: nan, truth: nan, lastValue: nan, meanCurve: nan}
}

// scored reports whether there was a value to forecast.
func (p point) scored() bool { return !p.given && !math.IsNaN(p.truth) }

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
		"env":        func(p *point, v parquet.Value) { p.env = name(v) },
		"traj":       func(p *point, v parquet.Value) { p.traj = name(v) },
		"channel":    func(p *point, v parquet.Value) { p.channel = name(v) },
		"time":       func(p *point, v parquet.Value) { p.time = v.Double() },
		"ix":         func(p *point, v parquet.Value) { p.index[0] = v.Int32() },
		"iy":         func(p *point, v parquet.Value) { p.index[1] = v.Int32() },
		"mean":       func(p *point, v parquet.Value) { p.mean = v.Double() },
		"lower":      func(p *point, v parquet.Value) { p.lower = v.Double() },
		"upper":      func(p *point, v parquet.Value) { p.upper = v.Double() },
		"sd":         func(p *point, v parquet.Value) { p.sd = v.Double() },
		"value":      func(p *point, v parquet.Value) { p.truth = v.Double() },
		"last_value": func(p *point, v parquet.Value) { p.lastValue = v.Double() },
		"mean_curve": func(p *point, v parquet.Value) { p.meanCurve = v.Double() },
		"given":      func(p *point, v parquet.Value) { p.given = v.Boolean() },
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
			if n, err = reader.ReadValues(values); n > len(rows) {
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
