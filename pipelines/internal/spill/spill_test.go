package spill

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"testing"

	"pgregory.net/rapid"

	"condp/internal/reader"
	"condp/schemas/input"
)

func over(rows []reader.Row) func(context.Context, func(reader.Row) error) error {
	return func(_ context.Context, yield func(reader.Row) error) error {
		for _, row := range rows {
			if err := yield(row); err != nil {
				return err
			}
		}
		return nil
	}
}

func Example() {
	ctx := context.Background()
	rows, err := Sort(ctx, input.Mapping{}, over([]reader.Row{
		{Env: "warm", Traj: "0", Time: 1, Values: []float64{5}},
		{Env: "cold", Traj: "0", Time: 0, Values: []float64{1}},
		{Env: "warm", Traj: "0", Time: 0, Values: []float64{3}},
	}))
	if err != nil {
		log.Fatal(err)
	}
	for env, err := range rows.Environments(ctx) {
		fmt.Println(env[0].Env, env[0].Times, env[0].Values, err)
	}
	if err := rows.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cold [0] [1] <nil>
	// warm [0 1] [3 5] <nil>
}

func TestNeitherOrderNorMemoryChangesTheResult(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	name, number := rapid.SampledFrom([]string{"a", "ab", "b"}), rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, 2.5})
	row := rapid.Custom(func(t *rapid.T) reader.Row {
		values := rapid.SliceOfN(rapid.OneOf(number, rapid.Just(math.NaN())), 2, 2).Draw(t, "values")
		return reader.Row{Env: name.Draw(t, "env"), Traj: name.Draw(t, "traj"), Time: number.Draw(t, "time"), Values: values}
	})
	rapid.Check(t, func(t *rapid.T) {
		result := func(all []reader.Row, limit int) string {
			rows, err := sortWithin(t.Context(), input.Mapping{}, over(all), limit)
			if err != nil {
				t.Fatal(err)
			}
			text := rows.Digest()
			for env, err := range rows.Environments(t.Context()) {
				text += fmt.Sprintln(env, err)
			}
			return fmt.Sprint(text, rows.Close())
		}
		rows := rapid.SliceOfN(row, 1, 60).Draw(t, "rows")
		want := result(rows, heldBytes)
		if got := result(rapid.Permutation(rows).Draw(t, "shuffled"), rapid.IntRange(1, 3000).Draw(t, "limit")); got != want {
			t.Fatalf("got\n%swant\n%s", got, want)
		}
	})
	if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
		t.Errorf("%d temporary files are left: %v", len(left), err)
	}
}
