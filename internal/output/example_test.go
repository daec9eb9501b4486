package output_test

import (
	"fmt"

	"condp/internal/output"
	"condp/schemas/input"
)

func ExampleRows() {
	f := output.Forecast{
		Task: "inductive", Env: "pond", Traj: "0",
		Times:   []float64{0, 10},
		Mean:    []float64{1.5, 0},
		SD:      []float64{0.1, 0},
		SDState: []float64{0.05, 0},
		Lower:   []float64{1.3, 0},
		Upper:   []float64{1.7, 0},
		Status:  []string{output.OK, output.Failed},
	}
	for row := range output.Rows(f, []string{"algae"}, input.Grid{}) {
		if row.Mean == nil {
			fmt.Println(row.Time, row.Channel, row.Status)
		} else {
			fmt.Println(row.Time, row.Channel, *row.Mean, "±", *row.SD)
		}
	}
	// Output:
	// 0 algae 1.5 ± 0.1
	// 10 algae failed
}
