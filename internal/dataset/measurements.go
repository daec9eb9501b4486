package dataset

import (
	"context"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/store"
)

// ReadMeasurements returns the trajectories of a part that has a row for each. It refuses one that
// lacks a column, which [partfile.Rows] would take for empty, but for those that came later.
func ReadMeasurements(ctx context.Context, path string) ([]Trajectory, error) {
	later := []string{"InputsUntil", "Regimens", "Bounds"}
	file, err := partfile.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, column := range parquet.SchemaOf(Trajectory{}).Columns() {
		if _, ok := file.Schema().Lookup(column...); !ok && !slices.Contains(later, column[0]) {
			return nil, store.Damaged(path, fmt.Errorf("it lacks the column %s", column[0]))
		}
	}
	return partfile.Rows[Trajectory](file, path)
}
