package dataset

import (
	"context"
	"fmt"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/store"
	"condp/schemas/table"
)

// ReadMeasurements returns the trajectories of a part that has a row for each. It refuses one that
// lacks a column, which [table.Read] would take for empty, but for the one that came later.
func ReadMeasurements(ctx context.Context, path string) ([]Trajectory, error) {
	const later = "InputsUntil"
	file, err := partfile.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, column := range parquet.SchemaOf(Trajectory{}).Columns() {
		if _, ok := file.Schema().Lookup(column...); !ok && column[0] != later {
			return nil, store.Damaged(path, fmt.Errorf("it lacks the column %s", column[0]))
		}
	}
	trajectories, err := table.Read[Trajectory](ctx, path)
	if _, ok := file.Schema().Lookup(later); !ok {
		for i := range trajectories {
			trajectories[i].InputsUntil = nil // and not the one zero that it is read as
		}
	}
	return trajectories, err
}
