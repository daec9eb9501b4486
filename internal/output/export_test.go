package output_test

import (
	"archive/zip"
	"context"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/parquet-go/parquet-go"
	"github.com/sbinet/npyio/npy"
	"pgregory.net/rapid"

	"condp/internal/output"
	"condp/internal/reader"
	"condp/internal/store"
	"condp/schemas/input"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// forecast gives each column its own offset from the means.
func forecast(env, traj string, times []float64, means ...float64) output.Forecast {
	plus := func(offset float64) []float64 {
		values := slices.Clone(means)
		for i := range values {
			values[i] += offset
		}
		return values
	}
	return output.Forecast{Task: "inductive", Env: env, Traj: traj, Times: times, Mean: plus(0), SD: plus(0.5), SDState: plus(0.25), Lower: plus(-1), Upper: plus(1)}
}

type adder = func(...output.Forecast) error

func write(path string, o output.Options, forecasts ...output.Forecast) string {
	check(output.Write(context.Background(), path, o, func(add adder) error { return add(forecasts...) }))
	return path
}

// readers give a table's header and rows as text, with "" for null.
var readers = map[string]func(*os.File) [][]string{
	"f.csv": func(file *os.File) [][]string { return must(csv.NewReader(file).ReadAll()) },
	"f.parquet": func(file *os.File) [][]string {
		r := parquet.NewReader(file)
		table := [][]string{nil}
		for _, field := range r.Schema().Fields() {
			table[0] = append(table[0], field.Name())
		}
		for range r.NumRows() {
			rows := []parquet.Row{nil}
			if _, err := r.ReadRows(rows); !errors.Is(err, io.EOF) {
				check(err)
			}
			cells := make([]string, len(rows[0]))
			for i, value := range rows[0] {
				if !value.IsNull() {
					cells[i] = value.String()
				}
			}
			table = append(table, cells)
		}
		return table
	},
	"f.arrow": func(file *os.File) [][]string {
		r := must(ipc.NewFileReader(file))
		table := [][]string{nil}
		for _, field := range r.Schema().Fields() {
			table[0] = append(table[0], field.Name)
		}
		for batch := range r.NumRecords() {
			record := must(r.Record(batch))
			for row := range int(record.NumRows()) {
				cells := make([]string, record.NumCols())
				for i, column := range record.Columns() {
					if column.IsValid(row) {
						cells[i] = column.ValueStr(row)
					}
				}
				table = append(table, cells)
			}
		}
		return table
	},
}

func readTable(path string) []string {
	file := must(os.Open(path))
	defer func() { check(file.Close()) }()
	var lines []string
	for _, cells := range readers[filepath.Base(path)](file) {
		lines = append(lines, strings.Join(cells, ","))
	}
	return lines
}

func TestTables(t *testing.T) {
	const header = "task,env,traj,time,channel,mean,sd,sd_state,lower,upper,status"
	const ending = ",origin,ahead,run"
	mixed := forecast("a", "0", []float64{0, 0.5}, 0, 2, 3, 4)
	mixed.Status, mixed.SD[1] = []string{output.Extrapolated, output.Failed}, math.NaN()
	mixed.Measured = true
	for name, c := range map[string]struct {
		options   output.Options
		forecasts []output.Forecast
		want      []string
	}{
		"nothing": {output.Options{Channels: []string{"x"}}, nil, []string{header + ending}},
		"channels": {output.Options{Channels: []string{"x", "y"}}, []output.Forecast{mixed, forecast("b", "1", []float64{7}, 5, math.Inf(1))}, []string{
			header + ending,
			"inductive,a,0,0,x,0,0.5,0.25,-1,1,extrapolated,0,false,r",
			"inductive,a,0,0,y,2,,2.25,1,3,extrapolated,0,false,r",
			"inductive,a,0,0.5,x,,,,,,failed,0,true,r",
			"inductive,a,0,0.5,y,,,,,,failed,0,true,r",
			"inductive,b,1,7,x,5,5.5,5.25,4,6,ok,,true,r",
			"inductive,b,1,7,y,,,,,,failed,,true,r",
		}},
		"field": {output.Options{Channels: []string{"u"}, Grid: input.Grid{1, 2, 3}}, []output.Forecast{forecast("a", "0", []float64{0}, 1, 2, 3, 4, 5, 6)}, []string{
			header + ",ix,iy" + ending,
			"inductive,a,0,0,u,1,1.5,1.25,0,2,ok,0,0,,true,r",
			"inductive,a,0,0,u,2,2.5,2.25,1,3,ok,0,1,,true,r",
			"inductive,a,0,0,u,3,3.5,3.25,2,4,ok,0,2,,true,r",
			"inductive,a,0,0,u,4,4.5,4.25,3,5,ok,1,0,,true,r",
			"inductive,a,0,0,u,5,5.5,5.25,4,6,ok,1,1,,true,r",
			"inductive,a,0,0,u,6,6.5,6.25,5,7,ok,1,2,,true,r",
		}},
	} {
		c.options.Run = "r"
		for file := range readers {
			t.Run(name+"/"+file, func(t *testing.T) {
				if got := readTable(write(filepath.Join(t.TempDir(), "new", file), c.options, c.forecasts...)); !slices.Equal(got, c.want) {
					t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
				}
			})
		}
	}
}

func TestManyBatchesFromReusedSlices(t *testing.T) {
	const trajs, times = 3, 9000
	for file := range readers {
		path := filepath.Join(t.TempDir(), file)
		f := forecast("a", "0", make([]float64, times), make([]float64, times)...)
		check(output.Write(t.Context(), path, output.Options{Channels: []string{"x"}}, func(add adder) error {
			for traj := range trajs {
				for i := range f.Mean {
					f.Mean[i] = float64(traj*times + i)
				}
				check(add(f))
			}
			return nil
		}))
		lines := readTable(path)[1:]
		if len(lines) != trajs*times {
			t.Fatalf("%s has %d rows", file, len(lines))
		}
		for i, line := range lines {
			if !strings.Contains(line, fmt.Sprintf(",x,%d,", i)) {
				t.Fatalf("row %d of %s is %s", i, file, line)
			}
		}
	}
}

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "@sum": "'@sum", "+a": "'+a", "-2+3": "'-2+3", "a;=1": "a;'=1", "\t=1": "\t'=1",
		"-5.5": "-5.5", "egg-ratio": "egg-ratio", "T=20": "T=20",
	} {
		path := write(filepath.Join(t.TempDir(), "f.csv"), output.Options{Channels: []string{name}}, forecast(name, name, []float64{-1}, -2))
		if got, want := readTable(path)[1], fmt.Sprintf("inductive,%s,%[1]s,-1,%[1]s,-2,", want); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// readArray prints an array of an .npz file: its shape, then its elements.
func readArray(path, name string) string {
	archive := must(zip.OpenReader(path))
	defer func() { check(archive.Close()) }()
	entry := must(archive.Open(name + ".npy"))
	descr := must(npy.NewReader(entry)).Header.Descr
	data := must(io.ReadAll(entry))
	if length, ok := strings.CutPrefix(descr.Type, "<U"); ok {
		runes := make([]rune, len(data)/4)
		must(binary.Decode(data, binary.LittleEndian, runes))
		var names []string
		for padded := range slices.Chunk(runes, must(strconv.Atoi(length))) {
			names = append(names, strings.TrimRight(string(padded), "\x00"))
		}
		return fmt.Sprintf("%v %q", descr.Shape, names)
	}
	values := make([]float64, len(data)/8)
	must(binary.Decode(data, binary.LittleEndian, values))
	return fmt.Sprint(descr.Shape, values)
}

func TestArrays(t *testing.T) {
	x := []string{"x0"}
	layout := &reader.Layout{Shape: []int{2, 1, 3, 1}, Times: []float64{1, 0, 1}}
	failed := forecast("1", "0", []float64{0, 1}, 3, 4)
	failed.Status = []string{output.OK, output.Failed}
	for name, c := range map[string]struct {
		options   output.Options
		forecasts []output.Forecast
		want      map[string]string
	}{
		"the input's layout": {
			output.Options{Channels: x, Layout: layout},
			[]output.Forecast{failed, forecast("0", "0", []float64{0, 1}, 1, 2)},
			map[string]string{"X": "[2 1 3 1] [2 1 2 NaN 3 NaN]", "t": "[3] [1 0 1]", "env": `[2] ["0" "1"]`},
		},
		"added times": {
			output.Options{Channels: x, Layout: layout},
			[]output.Forecast{forecast("0", "0", []float64{0, 1, 2}, 1, 2, 3), failed},
			map[string]string{"X": "[2 1 3 1] [1 2 3 3 NaN NaN]", "t": "[3] [0 1 2]"},
		},
		"a field's axes": {
			output.Options{Channels: x, Grid: input.Grid{1, 1, 2}, Layout: &reader.Layout{Shape: []int{1, 1, 1, 1, 1, 2}, Times: []float64{0}}},
			[]output.Forecast{forecast("0", "0", []float64{0}, 1, 2)},
			map[string]string{"X": "[1 1 1 1 1 2] [1 2]"},
		},
		"from a table": {
			output.Options{Channels: x},
			[]output.Forecast{forecast("Süd", "b", []float64{5}, 1), forecast("10", "r", []float64{0}, 2), forecast("2", "r", []float64{5}, 3), forecast("Süd", "a", []float64{0}, 4)},
			map[string]string{
				"X": "[3 2 2 1] [NaN 3 NaN NaN 2 NaN NaN NaN 4 NaN NaN 1]", "t": "[2] [0 5]",
				"env": `[3] ["2" "10" "Süd"]`, "traj": `[3 2] ["r" "" "r" "" "a" "b"]`, "channel": `[1] ["x0"]`,
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(filepath.Join(t.TempDir(), "f.npz"), c.options, c.forecasts...)
			for array, want := range c.want {
				if got := readArray(path, array); got != want {
					t.Errorf("%s is %s, want %s", array, got, want)
				}
			}
		})
	}
}

func TestArraysReadBackInAnyOrderOfWriting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.npz")
	rapid.Check(t, func(t *rapid.T) {
		envs, trajs := rapid.IntRange(1, 12).Draw(t, "envs"), rapid.IntRange(1, 12).Draw(t, "trajs")
		var forecasts []output.Forecast
		for i := range envs * trajs {
			forecasts = append(forecasts, forecast(strconv.Itoa(i/trajs), strconv.Itoa(i%trajs), []float64{0, 1}, float64(2*i), float64(2*i+1)))
		}
		write(path, output.Options{Channels: []string{"x0"}}, rapid.Permutation(forecasts).Draw(t, "order")...)
		rows := 0
		check(must(reader.Open(t.Context(), []string{path}, input.Mapping{}, store.Opener{})).Each(t.Context(), func(r reader.Row) error {
			if r.Values[0] != float64(rows) {
				t.Fatalf("row %d is %v", rows, r)
			}
			rows++
			return nil
		}))
		if rows != 2*envs*trajs {
			t.Fatalf("got %d rows", rows)
		}
	})
}

func wantMistake(t *testing.T, err error, phrase string) {
	t.Helper()
	if _, ok := errors.AsType[*reader.Error](err); !ok || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an *reader.Error with %q", err, phrase)
	}
}

func TestPaddingIsLimited(t *testing.T) {
	err := output.Write(t.Context(), filepath.Join(t.TempDir(), "f.npz"), output.Options{Channels: []string{"x"}}, func(add adder) (err error) {
		for i := 0; err == nil && i < 20_000; i++ {
			err = add(forecast(strconv.Itoa(i), "0", []float64{float64(i)}, 1))
		}
		return err
	})
	wantMistake(t, err, "f.npz: X would be at least 11586 × 1 × 11586 × 1")
}

func TestCheck(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "f.csv")
	check(os.Mkdir(folder, 0o777))
	wantMistake(t, output.Check(folder, 0), "it is a folder")
	wantMistake(t, output.Check("f.xlsx", 0), ".parquet, .arrow, .csv or .npz, or in /")
	wantMistake(t, output.Check("gs://runs/f.npz", 3), "gs://runs/f.npz: an .npz file holds only the mean")
	if err := errors.Join(output.Check("F.CSV", 3), output.Check("f.npz", 0)); err != nil {
		t.Error(err)
	}
}

func TestUnfinishedFileLeavesTheOldOne(t *testing.T) {
	for want, c := range map[string]struct {
		times []float64
		err   error
	}{
		"the job failed":      {[]float64{0}, errors.New("the job failed")},
		"the forecast of a/0": {[]float64{0, 1}, nil},
	} {
		path := filepath.Join(t.TempDir(), "f.csv")
		check(os.WriteFile(path, []byte("old"), 0o666))
		err := output.Write(t.Context(), path, output.Options{Channels: []string{"x"}}, func(add adder) error {
			_ = add(forecast("a", "0", c.times, 1)) // Write must remember a failure itself.
			return c.err
		})
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left := must(os.ReadDir(filepath.Dir(path))); string(must(os.ReadFile(path))) != "old" || len(left) != 1 {
			t.Errorf("after %q, the folder holds %v", want, left)
		}
	}
}
