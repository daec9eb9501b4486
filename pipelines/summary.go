package pipelines

import (
	"cmp"
	"context"
	"slices"

	"condp/schemas/spec"
	"condp/schemas/table"
	"condp/transforms"
)

// summarise writes the summary table from the cells' own results, and deletes
// what the unfinished ones have left.
func (r *run) summarise(ctx context.Context) error {
	var rows []table.Summary
	for _, planned := range r.manifest.Cells {
		c, err := r.simulatedCell(planned)
		if err != nil {
			return err
		}
		results := []table.Summary{{Cell: c.files.Keys, Error: new(cmp.Or(c.Error, "it was interrupted"))}}
		if c.Done {
			results, err = r.results(ctx, c)
		} else {
			err = c.files.Discard(ctx)
		}
		if err != nil {
			return err
		}
		for _, place := range c.Places {
			for _, row := range results {
				row.Sweep, row.Vary, row.Value = orNull(place.Sweep), orNull(place.Vary), place.Value
				row.Dataset, row.Checkpoint = orNull(c.Dataset), orNull(c.Checkpoint)
				rows = append(rows, row)
			}
		}
	}
	return table.Write(ctx, r.folder.Summary().Part(0), rows)
}

// results returns a row for each task, and for each name that the cell is scored under.
func (r *run) results(ctx context.Context, c cell) (rows []table.Summary, err error) {
	var sums []transforms.ErrorSums
	addScore := func(score table.Score) {
		i := slices.IndexFunc(rows, func(row table.Summary) bool { return row.Model == score.Model && *row.Task == score.Task })
		if i < 0 {
			i, rows, sums = len(rows), append(rows, table.Summary{Cell: score.Cell, Task: &score.Task}), append(sums, transforms.ErrorSums{})
		}
		rows[i].Environments++
		sums[i].Merge(score.Errors)
	}
	var seconds, equationError *float64
	addError := func(row table.Coefficient) {
		if row.Method == spec.STLSQ && c.experiment.PartOf(row.Env) >= c.experiment.New().From {
			equationError = plus(equationError, row.AbsError)
		}
	}
	err = cmp.Or(
		table.Each(ctx, r.folder.Scores(), addScore, c.files.Writers()...),
		table.Each(ctx, r.folder.Training(), func(row table.Round) { seconds = plus(seconds, &row.Seconds) }, c.Checkpoint),
		table.Each(ctx, r.folder.Coefficients(), addError, c.ID),
	)
	for i := range rows {
		row := &rows[i]
		row.Errors, row.Seconds = sums[i].Means(), seconds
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

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
