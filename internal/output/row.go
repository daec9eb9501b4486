package output

import (
	"fmt"
	"iter"
	"math"

	"condp/internal/calendar"
	"condp/schemas/input"
	"condp/schemas/table"
)

// The statuses of a forecast.
const (
	OK           = "ok"
	Extrapolated = "extrapolated"
	Failed       = "failed"
)

// Forecast is the forecast of one trajectory.
type Forecast struct {
	Task, Env, Traj string
	Times           []float64
	// Origin is the time of the last measurement that the model was shown, if Measured says that there was one.
	Origin   float64
	Measured bool
	// Each of these is flattened time, channel, x, y.
	Mean, SD, SDState, Lower, Upper []float64
	// Status has an entry for each time. Nil means that all are OK.
	Status []string
	// States holds joint draws of the state, each like Mean, end to end. Values holds a measurement of each.
	States, Values []float64
	FirstSample    int // the number of the first of those draws
}

// Rows expands a forecast into a row per time, channel and grid point, in that
// order. A mean that is not finite is failed whatever its status, and any other
// number that is not finite is null. The rows point into f's slices.
func Rows(f Forecast, channels []string, grid input.Grid) iter.Seq[table.Row] {
	return func(yield func(table.Row) bool) {
		indices := make([]int32, max(grid[1], grid[2]))
		for i := range indices {
			indices[i] = int32(i)
		}
		i := 0
		for t, time := range f.Times {
			for _, channel := range channels {
				for point := range grid.Points() {
					row := table.Row{Task: f.Task, Env: f.Env, Traj: f.Traj, Time: time, Channel: channel, Status: f.status(t, i)}
					if row.Status != Failed {
						row.Mean, row.SD, row.SDState = &f.Mean[i], finite(&f.SD[i]), finite(&f.SDState[i])
						row.Lower, row.Upper = finite(&f.Lower[i]), finite(&f.Upper[i])
					}
					if grid.IsField() {
						row.IX, row.IY = &indices[point/grid[2]], &indices[point%grid[2]]
					}
					if !yield(row) {
						return
					}
					i++
				}
			}
		}
	}
}

// InTable completes one of f's rows.
func (f *Forecast) InTable(keys table.Cell, row table.Row, dates calendar.Calendar) table.Forecast {
	whole := table.Forecast{Cell: keys, Row: row, Date: dates.Date(row.Time), Ahead: !f.Measured || row.Time > f.Origin}
	if f.Measured {
		whole.Origin = new(f.Origin)
	}
	return whole
}

// check reports slices whose lengths do not fit the times.
func (f *Forecast) check(width, samples int) error {
	fits := (f.Status == nil || len(f.Status) == len(f.Times)) && (samples == 0 || len(f.States) >= len(f.Mean) && len(f.Values) == len(f.States))
	for _, values := range [][]float64{f.Mean, f.SD, f.SDState, f.Lower, f.Upper} {
		fits = fits && len(values) == len(f.Times)*width
	}
	if !fits {
		return fmt.Errorf("the forecast of %s/%s does not have %d values at each of %d times", f.Env, f.Traj, width, len(f.Times))
	}
	return nil
}

// status returns the status of value i, which belongs to time t.
func (f *Forecast) status(t, i int) string {
	switch {
	case finite(&f.Mean[i]) == nil:
		return Failed
	case f.Status == nil:
		return OK
	}
	return f.Status[t]
}

func finite(x *float64) *float64 {
	if math.IsNaN(*x) || math.IsInf(*x, 0) {
		return nil
	}
	return x
}
