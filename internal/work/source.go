package work

import (
	"context"
	"errors"
	"io/fs"

	"condp/internal/dataset"
	"condp/internal/gather"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/model"
	"condp/schemas/table"
)

// A Source is a table of trajectories, whose parts are sorted by environment.
type Source struct {
	Table  table.Table
	Layout dataset.Layout
	// Buckets is set for a user's data, which have a row for each whole
	// dataset.Trajectory, as the wide form has no place for what drives one.
	Buckets bool
	// Staged, unless it is empty, is where a command has left a user's data. The first stage to read one of its
	// parts gives the trajectories the Start that was settled afterwards, and stores the part in Table if there is one.
	Staged table.Table
	Start  *float64
}

// Trajectories returns those of a part, as they are stored.
func (s Source) Trajectories(ctx context.Context, part int) ([]dataset.Trajectory, error) {
	switch {
	case !s.Buckets:
		return s.Layout.Read(ctx, s.Table.Part(part))
	case s.Table == "":
		return s.staged(ctx, part)
	}
	trajectories, err := dataset.ReadMeasurements(ctx, s.Table.Part(part))
	if s.Staged == "" || !errors.Is(err, fs.ErrNotExist) {
		return trajectories, err
	}
	if trajectories, err = s.staged(ctx, part); err != nil {
		return nil, err
	}
	return trajectories, table.Write(ctx, s.Table.Part(part), trajectories)
}

func (s Source) staged(ctx context.Context, part int) ([]dataset.Trajectory, error) {
	trajectories, err := table.Read[dataset.Trajectory](ctx, s.Staged.Part(part))
	for i := range trajectories {
		gather.StartAt(s.Layout, s.Start, &trajectories[i])
	}
	return trajectories, err
}

// Environments returns the trajectories of each environment of a part, as they are stored.
func (s Source) Environments(ctx context.Context, part int) ([][]dataset.Trajectory, error) {
	trajectories, err := s.Trajectories(ctx, part)
	return predict.ByEnvironment(trajectories), err
}

// Modelled is like Environments, but returns the trajectories as a model sees them.
func (s Source) Modelled(ctx context.Context, part int) ([][]model.Trajectory, error) {
	stored, err := s.Environments(ctx, part)
	return predict.AllModelled(s.Layout, stored), err
}

// WriteAny writes a part only if it has rows.
func WriteAny[T any](ctx context.Context, path string, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	return table.Write(ctx, path, rows)
}

// ReadAny returns the rows of a part that need not have been written.
func ReadAny[T any](ctx context.Context, path string) ([]T, error) {
	rows, err := table.Read[T](ctx, path)
	return rows, store.UnlessAbsent(err)
}
