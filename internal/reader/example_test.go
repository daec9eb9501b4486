package reader_test

import (
	"context"
	"fmt"
	"log"

	"condp/internal/reader"
	"condp/schemas/input"
)

func Example() {
	// A program passes store.Opener{} in place of these files in memory.
	store := files{"pond.csv": `Pond survey
Site;Day;Algae (mg/l);Depth
north;0;1,5;2
north;3;NA;2
north;7;4,25;2
`}
	ctx := context.Background()
	source, err := reader.Open(ctx, []string{"pond.csv"}, input.Mapping{Env: "site", Time: "day"}, store)
	if err != nil {
		log.Fatal(err)
	}
	for _, notice := range source.Notices {
		fmt.Println(notice)
	}
	for _, column := range source.Roles {
		fmt.Println(column.Name, "→", column.Role)
	}
	if err := source.Each(ctx, func(row reader.Row) error {
		fmt.Println(row.Env, row.Time, row.Values)
		return nil
	}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// pond.csv: skipped 1 row(s) above the header
	// left out the column "Depth": it never changes within a trajectory
	// Site → env
	// Day → time
	// Algae (mg/l) → state
	// Depth → unused
	// north 0 [1.5]
	// north 3 [NaN]
	// north 7 [4.25]
}

func ExampleError() {
	_, err := reader.Open(context.Background(), []string{"pond.csv"}, input.Mapping{}, files{"pond.csv": "day,algae\n0,1.5\n"})
	fmt.Println(err)
	// Output:
	// pond.csv: there is no column "time"; the columns are "day", "algae"
	// Name the time column with --time.
}
