package pipelines

import (
	"context"
	"errors"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/schemas/dataset"
	"condp/schemas/table"
)

// spill writes the rows as parts of whole environments, and then frees them.
// Extra gives how many values an environment will grow by. Where the cuts fall depends on nothing else.
func (s *sorted) spill(ctx context.Context, to table.Table, extra func([]dataset.Trajectory) int) (stages.Source, stages.Span, error) {
	// Small data still get several parts, so that the cores can share them.
	const fewestParts = 8
	limit := min(int(s.rows.Count())*s.layout.Width()/fewestParts, stages.PartValues/4)
	data, parts := stages.Source{Table: to, Layout: s.layout, Buckets: true}, stages.Span{}
	var bucket []dataset.Trajectory
	values, position := 0, 0
	flush := func() error {
		path, full := to.Part(parts.To), bucket
		bucket, values, parts.To = nil, 0, parts.To+1
		if done, err := store.Exists(ctx, path); done || err != nil {
			return err
		}
		return table.Write(ctx, path, full)
	}
	for env, err := range s.environments(ctx) {
		if err != nil {
			return data, parts, err
		}
		if values >= max(limit, 1) {
			if err := flush(); err != nil {
				return data, parts, err
			}
		}
		if bucket == nil {
			s.first = append(s.first, position)
		}
		bucket, values, position = append(bucket, env...), values+extra(env), position+1
		for _, t := range env {
			values += len(t.Values)
		}
	}
	err := errors.Join(flush(), s.rows.Close())
	return data, parts, err
}

func noExtra([]dataset.Trajectory) int { return 0 }
