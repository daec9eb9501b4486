package driver

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"condp/internal/partfile"
	"condp/model/assess"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// Summarise writes the summary table from the cells' own results, and deletes
// what the unfinished ones have left.
func (r *Run) Summarise(ctx context.Context) error {
	if err := r.discardUnfinished(ctx); err != nil {
		return err
	}
	parts := ledger{}
	for _, t := range []table.Table{r.Folder.Paths().Scores, r.Folder.Paths().Training, r.Folder.Paths().Coefficients} {
		var err error
		if parts[t], err = partfile.ByWriter(ctx, string(t)); err != nil {
			return err
		}
	}
	var rows []table.Summary
	for _, planned := range r.Manifest.Cells {
		c, err := r.SimulatedCell(planned)
		if err != nil {
			return err
		}
		results := []table.Summary{{Cell: c.Results.Keys, Error: new(cmp.Or(c.Error, "it was interrupted"))}}
		if c.Done {
			if results, err = r.results(ctx, c, parts); err != nil {
				return err
			}
		}
		for _, place := range c.Places {
			for _, row := range results {
				row.Sweep, row.Vary, row.Value = lo.EmptyableToPtr(place.Sweep), lo.EmptyableToPtr(place.Vary), place.Value
				row.Dataset, row.Checkpoint = lo.EmptyableToPtr(c.Dataset), lo.EmptyableToPtr(c.Checkpoint)
				rows = append(rows, row)
			}
		}
	}
	return table.Write(ctx, r.Folder.Paths().Summary.Part(0), rows)
}

// A ledger holds the parts of some tables, by writer. It spares each cell of a study a listing of all the others' parts.
type ledger map[table.Table]map[string][]string

// eachIn is like [table.Each], for a table in l.
func eachIn[T any](ctx context.Context, l ledger, t table.Table, visit func(T), writers ...string) error {
	var paths []string
	for _, writer := range writers {
		paths = append(paths, l[t][writer]...)
	}
	slices.Sort(paths)
	for _, path := range paths {
		rows, err := table.Read[T](ctx, path)
		if err != nil {
			return err
		}
		for _, row := range rows {
			visit(row)
		}
	}
	return nil
}

// results returns a row for each task, and for each name that the cell is scored under.
func (r *Run) results(ctx context.Context, c Cell, parts ledger) (rows []table.Summary, err error) {
	var errors [][]assess.Errors // of each row's environments
	addScore := func(score table.Score) {
		i := slices.IndexFunc(rows, func(row table.Summary) bool { return row.Model == score.Model && *row.Task == score.Task })
		if i < 0 {
			i, rows, errors = len(rows), append(rows, table.Summary{Cell: score.Cell, Task: &score.Task}), append(errors, nil)
		}
		rows[i].Environments++
		errors[i] = append(errors[i], assess.Errors(score.Errors))
	}
	var seconds, equationError *float64
	addError := func(row table.Coefficient) {
		if row.Method == spec.STLSQ && c.Experiment.PartOf(row.Env) >= c.Experiment.New().From {
			equationError = plus(equationError, row.AbsError)
		}
	}
	err = cmp.Or(
		eachIn(ctx, parts, r.Folder.Paths().Scores, addScore, run.Writers(c.ID)...),
		eachIn(ctx, parts, r.Folder.Paths().Training, func(row table.Round) { seconds = plus(seconds, &row.Seconds) }, c.Checkpoint),
		eachIn(ctx, parts, r.Folder.Paths().Coefficients, addError, c.ID),
	)
	for i := range rows {
		row := &rows[i]
		row.Errors, row.Seconds = table.Errors(assess.Pool(errors[i])), seconds
		if equationError != nil && *row.Task == table.Inductive && row.Model == c.Spec.Model.Name {
			row.EquationError = new(*equationError / float64(row.Environments))
		}
	}
	return rows, err
}

// plus adds as SQL's sum does: the total is null only if both are.
func plus(a, b *float64) *float64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}
