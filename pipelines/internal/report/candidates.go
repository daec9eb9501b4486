package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/schemas/table"
)

// candidateSection lists the forms that a model tried while it sized itself, the chosen ones first.
func (r Run) candidateSection(ctx context.Context) (section, error) {
	s := section{Title: "The model’s form"}
	writers := r.Cell.Trainings[:min(len(r.Cell.Trainings), mostFolds)]
	rows, err := readAll[table.Candidate](ctx, r.Folder.Paths().Candidates, writers...)
	if len(rows) == 0 {
		return s, err
	}
	s.say("The model tried several forms. Its forecasts average those with a share, which are in bold. " +
		"The error is the ranked probability score of held-out forecasts, in the channels’ standard deviations. " +
		"A neural field has seen those values, so it must win by a margin.")
	for _, tried := range lo.PartitionBy(rows, func(row table.Candidate) string { return row.ID }) {
		g := grid{Caption: "Forms that were tried", Names: 2, Head: []string{"terms", "hidden states", "code size", "weights", "error", "share"}}
		if len(writers) > 1 {
			g.Caption, g.Folded = fmt.Sprint(g.Caption, " in fold ", slices.Index(writers, tried[0].ID)+1), true
		}
		slices.SortStableFunc(tried, func(a, b table.Candidate) int {
			return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(lo.FromPtrOr(a.Error, math.Inf(1)), lo.FromPtrOr(b.Error, math.Inf(1))))
		})
		for i, c := range tried {
			g.add(c.Terms, strings.TrimSpace(prose.Whole(c.Hidden)+" "+c.Wiring), prose.Whole(c.CodeSize), prose.Whole(c.Weights), prose.Number(orNaN(c.Error)), prose.Percent(c.Share))
			for j := range g.Rows[i] {
				g.Rows[i][j].Best = c.Share > 0
			}
		}
		s.tabulate(g)
	}
	return s, nil
}
