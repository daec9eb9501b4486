package report

import (
	"cmp"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/schemas/table"
)

func byError(a, b table.Summary) int { return cmp.Compare(orNaN(a.MSE), orNaN(b.MSE)) }

// scoreSection lists each model's results on the one dataset of a run.
func scoreSection(summary []table.Summary) section {
	g := grid{Names: 2, Head: []string{"model", "task", "mean squared error", "environments", "negative log-likelihood", "within the 95% band", "failed values"}}
	for _, task := range []string{table.Inductive, table.Transductive} {
		for _, row := range where(summary, func(row table.Summary) bool { return lo.FromPtr(row.Task) == task }) {
			g.add(row.Model, task, exponential(orNaN(row.MSE)), prose.Whole(row.Environments), number(row.NLL), prose.Percent(orNaN(row.Coverage)), prose.Whole(row.Failed))
		}
	}
	s := section{Title: "Scores"}
	if len(g.Rows) > 0 {
		s.say("The inductive task is to forecast new environments, and the transductive one fresh trajectories of the training environments. " +
			"A model whose name ends in -untuned is given no code for the environment.")
		s.tabulate(g)
	}
	return s
}

// failedCells returns a row for each.
func failedCells(summary []table.Summary) []table.Summary {
	failed := where(summary, func(row table.Summary) bool { return row.Error != nil })
	return pluck(lo.PartitionBy(failed, func(row table.Summary) string { return row.ID }), func(rows []table.Summary) table.Summary { return rows[0] })
}

// failedCellsNote returns a sentence if there are any.
func failedCellsNote(summary []table.Summary) []string {
	if failed := failedCells(summary); len(failed) > 0 {
		return []string{prose.Count(len(failed), "cell") + " failed, and the last section says why."}
	}
	return nil
}

func failureSection(summary []table.Summary) section {
	const mostListed = 100
	s, failed := section{Title: "Failed cells"}, failedCells(summary)
	if len(failed) > 0 {
		s.say("The summary table lists them all. The same command tries them again.")
	}
	causes := lo.PartitionBy(failed, func(row table.Summary) string { return *row.Error })
	for _, rows := range causes[:min(len(causes), mostListed)] {
		which := rows[0].ID
		if len(rows) > 1 {
			which += " and " + prose.Count(len(rows)-1, "other")
		}
		s.say("%s: %s", which, *rows[0].Error)
	}
	return s
}
