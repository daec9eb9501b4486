package reader

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/samber/lo"

	"condp/schemas/input"
)

// npzKeys is how many columns come before the channels: env, traj and time.
const npzKeys = 3

// npzRows presents X[env, traj, time, state] and t[time] as a table.
type npzRows struct {
	*npyArray
	times  []float64
	grid   input.Grid
	values []float64
	cells  []cell
	row    int
}

func openNPZ(file *io.SectionReader, m input.Mapping) (_ *table, err error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, err
	}
	x, err := openArray(archive, "X")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			closeInto(&err, x)
		}
	}()
	grid, err := npzGrid(x.shape, m)
	if err != nil {
		return nil, err
	}
	times, err := readTimes(archive, x.shape)
	if err != nil {
		return nil, err
	}
	r := &npzRows{npyArray: x, times: times, grid: grid, values: make([]float64, lo.Product(x.shape[npzKeys:]))}
	headers := []string{roleEnv, roleTraj, roleTime}
	for i := range len(r.values) / grid.Points() {
		headers = append(headers, "x"+strconv.Itoa(i))
	}
	r.cells = make([]cell, len(headers))
	return &table{headers: headers, grid: grid, layout: &Layout{Shape: x.shape, Times: times}, rows: r}, nil
}

// npzGrid checks the shape of X, and returns its grid if it is a field.
func npzGrid(shape []int, m input.Mapping) (input.Grid, error) {
	switch {
	case len(shape) == npzKeys+len(input.Grid{}):
		grid := input.Grid(shape[npzKeys:])
		return grid, checkGrid(grid)
	case len(shape) == npzKeys+2:
		line := input.Grid{shape[npzKeys], shape[npzKeys+1], 1}
		return line, checkGrid(line)
	case len(shape) != npzKeys+1:
		return input.Grid{}, &Error{
			Problem: fmt.Sprintf("X has the shape %v", shape),
			Advice:  "Save it as [env, traj, time, state], or a field as [env, traj, time, channel, x] or [env, traj, time, channel, x, y], keeping axes of length 1.",
		}
	case m.Grid.IsField() && shape[npzKeys] != lo.Product(m.Grid[:]):
		return input.Grid{}, gridMismatch(m, fmt.Sprintf("a state of X has %d values, and the grid %s has %d", shape[npzKeys], m.Grid, lo.Product(m.Grid[:])))
	case !m.Grid.IsField() && shape[npzKeys] > MaxChannels:
		return input.Grid{}, tooWide(shape[npzKeys])
	}
	return m.Grid, nil
}

func readTimes(archive *zip.Reader, shape []int) (_ []float64, err error) {
	t, err := openArray(archive, "t")
	if err != nil {
		return nil, err
	}
	defer closeInto(&err, t)
	n := shape[npzKeys-1]
	if len(t.shape) != 1 || t.shape[0] != n {
		return nil, &Error{
			Problem: fmt.Sprintf("t has the shape %v, and X, of shape %v, has %d times", t.shape, shape, n),
			Advice:  "Save X as [env, traj, time, state] and t as [time]. Times that differ between trajectories go in CSV or Parquet.",
		}
	}
	if bytes := 8 * uint64(n); bytes > MaxBlockBytes {
		return nil, tooLarge("t", bytes, MaxBlockBytes, "Split the recording into shorter trajectories.")
	}
	times := make([]float64, n)
	if err := t.read(times); err != nil {
		return nil, err
	}
	for i, time := range times {
		if math.IsNaN(time) || math.IsInf(time, 0) {
			return nil, &Error{Problem: fmt.Sprintf("t[%d] is %v", i, time), Advice: "Give every time a finite number."}
		}
	}
	return times, t.finish()
}

func (r *npzRows) next() ([]cell, int, error) {
	if r.row == lo.Product(r.shape[:npzKeys]) {
		if err := r.finish(); err != nil {
			return nil, 0, err
		}
		return nil, 0, io.EOF
	}
	if err := r.read(r.values); err != nil {
		return nil, 0, err
	}
	trajectory, time := r.row/len(r.times), r.row%len(r.times)
	env, traj := trajectory/r.shape[1], trajectory%r.shape[1]
	points := r.grid.Points()
	for i, x := range r.values {
		if math.IsInf(x, 0) {
			return nil, 0, &Error{
				Column:  "x" + strconv.Itoa(i/points),
				Problem: fmt.Sprintf("X[%d, %d, %d] holds %v", env, traj, time, x),
				Advice:  "Correct it, or make it NaN, which is missing.",
			}
		}
	}
	r.cells[0] = cell{kind: integerCell, integer: int64(env)}
	r.cells[1] = cell{kind: integerCell, integer: int64(traj)}
	r.cells[2] = cell{kind: float64Cell, number: r.times[time]}
	for i := range r.cells[npzKeys:] {
		if r.grid.IsField() {
			r.cells[npzKeys+i] = cell{kind: listCell, list: r.values[i*points:][:points]}
		} else {
			r.cells[npzKeys+i] = cell{kind: float64Cell, number: r.values[i]}
		}
	}
	r.row++
	return r.cells, r.row, nil
}
