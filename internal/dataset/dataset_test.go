package dataset_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"condp/internal/dataset"
	"condp/internal/reader"
	"condp/internal/store"
	"condp/schemas/fault"
	"condp/schemas/input"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same compares by text, in which NaN equals NaN.
func same(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestBothFormatsReadBackAsWritten(t *testing.T) {
	for _, grid := range []input.Grid{{}, {2, 4, 5}} {
		layout, ctx := dataset.Layout{Channels: []string{"v", "u"}, Grid: grid}, t.Context()
		values := make([]float64, 3*layout.Width())
		for i := range values {
			values[i] = float64(i) / 7
			if i/grid.Points() == 2 || i == len(values)-1 {
				values[i] = math.NaN() // a whole channel, and a single value
			}
		}
		times := []float64{0, 0.5, 2}
		want := []dataset.Trajectory{{Env: "a", Name: "0", Times: times, Values: values}, {Env: "b", Name: "0", Times: times, Values: values}}
		parquet, arrow := filepath.Join(t.TempDir(), "p.parquet"), filepath.Join(t.TempDir(), "p.arrow")
		check(t, layout.Write(ctx, parquet, want))
		check(t, layout.ToArrow(ctx, parquet, arrow, false))
		got, err := layout.Read(ctx, parquet)
		check(t, err)
		same(t, got, want)

		for _, path := range []string{parquet, arrow} {
			source, err := reader.Open(ctx, []string{path}, input.Mapping{}, store.Opener{})
			check(t, err)
			same(t, dataset.Layout{Channels: source.Mapping.States, Grid: source.Mapping.Grid}, layout)
			var read []float64
			check(t, source.Each(ctx, func(row reader.Row) error {
				read = append(read, row.Values...)
				return nil
			}))
			same(t, read, slices.Concat(values, values))
		}

		targets := []dataset.Target{{Task: "inductive", Env: "a", Name: "0", T0: -1, Times: times, Truth: values}}
		check(t, layout.WriteTargets(ctx, parquet, targets))
		read, err := layout.ReadTargets(ctx, parquet)
		check(t, err)
		same(t, read, targets)
		if _, err := layout.Read(ctx, parquet); !fault.IsInput(err) {
			t.Errorf("reading targets as trajectories gave %v", err)
		}
	}
}

func TestAPartOfManyRecordsReadsBackAsWritten(t *testing.T) {
	for grid, times := range map[input.Grid]int{{}: 300_000, {1, 32, 32}: 100} {
		layout, path := dataset.Layout{Channels: []string{"u"}, Grid: grid}, filepath.Join(t.TempDir(), "p.parquet")
		values := floats.Span(make([]float64, times*layout.Width()), 0, 1)
		check(t, layout.Write(t.Context(), path, []dataset.Trajectory{{Env: "a", Times: values[:times], Values: values}}))
		got, err := layout.Read(t.Context(), path)
		check(t, err)
		if len(got) != 1 || !slices.Equal(got[0].Times, values[:times]) || !slices.Equal(got[0].Values, values) {
			t.Errorf("%d times on the grid %v came back changed", times, grid)
		}
	}
}

func ExampleLayout_Width() {
	fmt.Println(dataset.Layout{Channels: []string{"u", "v"}, Grid: input.Grid{2, 32, 32}}.Width())
	// Output: 2048
}
