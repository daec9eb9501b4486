package driver

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"condp/internal/partfile"
	"condp/internal/pool"
	"condp/internal/runs"
	"condp/model/assess"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// Summarise writes the summary table from the cells' own results, and deletes
// what the unfinished ones have left.
func (r *Run) Summarise(ctx context.Context) error {
	if err := r.discardUnfinished(ctx); err != nil {
		return err
	}
	parts := map[table.Table]map[string][]string{} // by writer, which spares each cell a listing of all the others'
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

// results returns a row for each task, and for each name that the cell is scored under.
func (r *Run) results(ctx context.Context, c runs.Simulated, parts map[table.Table]map[string][]string) (rows []table.Summary, err error) {
	p := r.Folder.Paths()
	scored := lo.FlatMap(partfile.Writers(c.ID), func(writer string, _ int) []string { return parts[p.Scores][writer] })
	scores, scoresErr := pool.Fetch(ctx, slices.Sorted(slices.Values(scored)), table.Read[table.Score])
	rounds, roundsErr := pool.Fetch(ctx, parts[p.Training][c.Checkpoint], table.Read[table.Round])
	coefficients, err := pool.Fetch(ctx, parts[p.Coefficients][c.ID], table.Read[table.Coefficient])
	var seconds, equationError *float64
	for _, row := range slices.Concat(rounds...) {
		seconds = plus(seconds, &row.Seconds)
	}
	for _, row := range slices.Concat(coefficients...) {
		if row.Method == spec.STLSQ && c.Experiment.PartOf(row.Env) >= c.Experiment.New().From {
			equationError = plus(equationError, row.AbsError)
		}
	}
	for _, envs := range lo.PartitionBy(slices.Concat(scores...), func(s table.Score) [2]string { return [2]string{s.Model, s.Task} }) {
		errors := assess.Pool(lo.Map(envs, func(s table.Score, _ int) assess.Errors { return assess.Errors(s.Errors) }))
		row := table.Summary{Cell: envs[0].Cell, Task: &envs[0].Task, Environments: int64(len(envs)), Errors: table.Errors(errors), Seconds: seconds}
		if equationError != nil && *row.Task == table.Inductive && row.Model == c.Spec.Model.Name {
			row.EquationError = new(*equationError / float64(row.Environments))
		}
		rows = append(rows, row)
	}
	return rows, cmp.Or(scoresErr, roundsErr, err)
}

// plus adds as SQL's sum does: the total is null only if both are.
func plus(a, b *float64) *float64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}
