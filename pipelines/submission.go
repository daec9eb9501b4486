package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"condp/internal/dataset"
	"condp/internal/experiment"
	"condp/internal/gather"
	"condp/internal/reader"
	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/input"
)

// A walk passes on a file's rows.
type walk = func(context.Context, func(reader.Row) error) error

// readSubmission enters a file of forecasts in sub, and returns its digest.
func readSubmission(ctx context.Context, path string, sub stages.Submission) (digest string, err error) {
	if err := store.Check(path); err != nil {
		return "", err
	}
	each, err := valuesOf(ctx, path, sub.Experiment)
	if err != nil {
		return "", err
	}
	var sorter shuffle.Sorter
	defer func() { err = errors.Join(err, sorter.Close()) }()
	err = each(ctx, func(row reader.Row) error {
		return sorter.Add(shuffle.Record{Name: row.Env, Data: gather.Pack(nil, row)})
	})
	if err != nil {
		return "", err
	}

	e, part := sub.Experiment, -1
	var held []dataset.Trajectory
	flush := func() error {
		if part < 0 {
			return nil
		}
		return sub.Enter(ctx, part, held)
	}
	var totals gather.Totals
	plain := reader.Unfiled(input.Mapping{})
	err = sorter.Each(func(r shuffle.Record) error {
		next := e.PartOf(r.Name)
		if next < 0 {
			return fault.Inputf("%s: the run has no environment %q\nUse the names in %s.", path, r.Name, e.Dataset.Test.Parquet)
		}
		if next != part {
			if err := flush(); err != nil {
				return err
			}
			part, held = next, nil
		}
		env, err := totals.Environment(plain, r.Name, r.Data)
		held = append(held, env...)
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return "", err
	}
	return totals.Digest(), flush()
}

// valuesOf reads a file in the form that its columns show.
func valuesOf(ctx context.Context, path string, e experiment.Experiment) (walk, error) {
	columns, err := reader.Columns(ctx, path, store.Opener{})
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(columns, func(column string) bool { return strings.EqualFold(column, name) })
	}
	if has("channel") {
		return longValues(ctx, path, e, has("sd"))
	}
	return wideValues(ctx, path, e)
}

// wideValues reads a file with a column for each channel, as the dataset has.
func wideValues(ctx context.Context, path string, e experiment.Experiment) (walk, error) {
	source, err := reader.Open(ctx, []string{path}, input.Mapping{States: e.Layout.Channels, Grid: e.Layout.Grid}, store.Opener{})
	return func(ctx context.Context, yield func(reader.Row) error) error {
		return source.Each(ctx, func(row reader.Row) error {
			for place, mean := range row.Values {
				row.Values = []float64{float64(place), mean, math.NaN()}
				if err := yield(row); err != nil {
					return err
				}
			}
			return nil
		})
	}, err
}

// longValues reads a file with a row for each value, as forecasts has.
func longValues(ctx context.Context, path string, e experiment.Experiment, banded bool) (walk, error) {
	columns, grid := []string{"mean"}, e.Layout.Grid
	if grid.IsField() {
		columns = append(columns, "ix", "iy")
	}
	if banded {
		columns = append(columns, "sd")
	}
	source, err := reader.Open(ctx, []string{path}, input.Mapping{States: columns}, store.Opener{})
	if mistake, ok := errors.AsType[*reader.Error](err); ok && strings.Contains(mistake.Advice, "--") {
		mistake.Advice = "Name the columns env, traj, time, channel, " + strings.Join(columns, ", ") + "."
	}
	return func(ctx context.Context, yield func(reader.Row) error) error {
		return source.EachLabelled(ctx, "channel", func(name string, row reader.Row) error {
			place := slices.IndexFunc(e.Layout.Channels, func(channel string) bool { return strings.EqualFold(channel, name) })
			if place < 0 {
				return &reader.Error{Column: "channel", Problem: fmt.Sprintf("%q is no channel of the run", name), Advice: "Use " + strings.Join(e.Layout.Channels, ", ") + "."}
			}
			for axis := 1; grid.IsField() && axis <= 2; axis++ {
				i := row.Values[axis]
				if i != math.Floor(i) || i < 0 || i >= float64(grid[axis]) {
					return &reader.Error{Column: columns[axis], Problem: fmt.Sprintf("%v is not on the grid", i), Advice: fmt.Sprintf("Count from 0 to %d.", grid[axis]-1)}
				}
				place = place*grid[axis] + int(i)
			}
			sd := math.NaN()
			if banded {
				sd = row.Values[len(columns)-1]
			}
			if sd < 0 {
				return &reader.Error{Column: "sd", Problem: fmt.Sprintf("%v is negative", sd), Advice: "Give the standard deviation, or leave the column out."}
			}
			row.Values = []float64{float64(place), row.Values[0], sd}
			return yield(row)
		})
	}, err
}
