package output_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"pgregory.net/rapid"

	"condp/internal/output"
	"condp/internal/store"
	"condp/schemas/table"
)

// counting returns a forecast of two channels whose numbers all differ.
func counting(times, samples int) output.Forecast {
	next := 0.0
	numbers := func(n int) (list []float64) {
		for range n {
			next++
			list = append(list, next)
		}
		return list
	}
	n := 2 * times
	return output.Forecast{
		Env: "e", Traj: "0", Times: numbers(times), Mean: numbers(n), SD: numbers(n), SDState: numbers(n), Lower: numbers(n), Upper: numbers(n),
		Status: append(slices.Repeat([]string{output.OK}, times-1), output.Extrapolated), States: numbers(n * samples), Values: numbers(n * samples),
	}
}

func TestPiecesMakeTheSameFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.csv")
	rapid.Check(t, func(t *rapid.T) {
		samples, rows := rapid.IntRange(0, 5).Draw(t, "samples"), rapid.IntRange(2, 40).Draw(t, "rows")
		written := func(forecasts ...output.Forecast) []byte {
			o := output.Options{Channels: []string{"x", "y"}, Samples: samples}
			if err := output.Write(t.Context(), path, o, func(add func(...output.Forecast) error) error { return add(forecasts...) }); err != nil {
				t.Fatal(err)
			}
			content, _ := os.ReadFile(path)
			return content
		}
		whole := counting(rapid.IntRange(1, 9).Draw(t, "times"), samples)
		pieces := slices.Collect(whole.Pieces(rows))
		if slices.ContainsFunc(pieces, func(f output.Forecast) bool { return max(len(f.Mean), len(f.States)) > rows }) {
			t.Errorf("a piece has over %d rows", rows)
		}
		if got, want := written(pieces...), written(whole); !bytes.Equal(got, want) {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	})
}

func TestParquetUsesOnlyEncodingsThatEveryReaderKnows(t *testing.T) {
	forecast, part := filepath.Join(t.TempDir(), "f.parquet"), table.Table(t.TempDir()).Part(0)
	o := output.Options{Channels: []string{"x", "y"}}
	if err := output.Write(t.Context(), forecast, o, func(add func(...output.Forecast) error) error { return add(counting(2, 0)) }); err != nil {
		t.Fatal(err)
	}
	if err := table.Write(t.Context(), part, []table.Code{{Env: "e", Mean: []float64{1}, Evidence: []int64{1}}}); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{forecast, part} {
		content, _ := store.Read(t.Context(), path)
		file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			t.Fatal(err)
		}
		for _, column := range file.Metadata().RowGroups[0].Columns {
			for _, encoding := range column.MetaData.Encoding {
				if !slices.Contains([]format.Encoding{format.Plain, format.RLE, format.RLEDictionary}, encoding) {
					t.Errorf("%s: %v is %v", path, column.MetaData.PathInSchema, encoding)
				}
			}
		}
	}
}
