package stages

import (
	"context"

	"condp/internal/predict"
	"condp/schemas/run"
	"condp/schemas/table"
)

// readCodes returns the codes of one part, by environment.
func (c Fitted) readCodes(ctx context.Context, part int) (map[string]table.Code, error) {
	return predict.ReadCodes(ctx, c.Codes()(part), c.Keys.Run)
}

// IndexCodes returns the range of names in each of the cell's parts of the codes
// table, by which a forecast finds the few parts that it needs.
func (c Fitted) IndexCodes(ctx context.Context, parts int) ([]run.Bucket, error) {
	index := make([]run.Bucket, parts)
	for part := range index {
		rows, err := table.Read[table.Code](ctx, c.Codes()(part))
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			index[part] = run.Bucket{First: rows[0].Env, Last: rows[len(rows)-1].Env}
		}
	}
	return index, nil
}
