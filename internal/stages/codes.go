package stages

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"condp/internal/store"
	"condp/model"
	"condp/schemas/run"
	"condp/schemas/table"
)

// readCodes returns the codes of one part, by environment.
func (c Cell) readCodes(ctx context.Context, part int) (map[string]table.Code, error) {
	rows, err := table.Read[table.Code](ctx, c.Codes()(part))
	codes := make(map[string]table.Code, len(rows))
	for _, row := range rows {
		if row.Run != c.Keys.Run {
			return nil, store.Damaged(c.Codes()(part), fmt.Errorf("it belongs to the run %q", row.Run))
		}
		codes[row.Env] = row
	}
	return codes, err
}

func belief(row table.Code) *model.Code { return &model.Code{Mean: row.Mean, Precision: row.Precision} }

// IndexCodes returns the range of names in each of the cell's parts of the codes
// table, by which a forecast finds the few parts that it needs.
func (c Cell) IndexCodes(ctx context.Context, parts int) ([]run.Bucket, error) {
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

// fingerprint identifies a trajectory's measurements and what led to them, whatever
// its name. Later doses and inputs are left out, so that asking "what if" does not
// make old measurements count again.
func fingerprint(t model.Trajectory) int64 {
	lists := [][]float64{t.Times, t.Values}
	if len(t.Times) > 0 {
		last := t.Times[len(t.Times)-1]
		doses, _ := slices.BinarySearch(t.DoseTimes, last)
		changes, _ := slices.BinarySearch(t.InputTimes, last)
		if doses+changes+len(t.Covariates) > 0 {
			inputs := t.Inputs[:changes*len(t.Inputs)/max(len(t.InputTimes), 1)]
			lists = append(lists, []float64{t.Start, float64(doses)}, t.DoseTimes[:doses], t.Doses[:doses], t.InputTimes[:changes], inputs, t.Covariates)
		}
	}
	b := make([]byte, 0, 8*(len(t.Times)+len(t.Values)))
	for _, numbers := range lists {
		for _, v := range numbers {
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
		}
	}
	sum := sha256.Sum256(b)
	return int64(binary.LittleEndian.Uint64(sum[:]))
}
