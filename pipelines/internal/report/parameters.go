package report

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/internal/stats"
	"condp/schemas/table"
)

// parameterSection sums up the constants of the user's equations and of the refitted ones, and the covariates that they follow.
func (r Run) parameterSection(ctx context.Context) (section, error) {
	s, given := section{Title: "Parameters"}, ""
	if m := r.Manifest; m.Model != nil {
		given = m.Model.Equations
	}
	if given = strings.TrimSpace(given); given != "" {
		s.Blocks = append(s.Blocks, block{Code: &listing{"The given equations", strings.Split(given, "\n")}})
	}
	for _, source := range []struct {
		table table.Table
		whose string
	}{{r.Folder.Paths().Parameters, "the given equations"}, {r.Folder.Paths().Constants, "the refitted equations"}} {
		rows, err := readSample[table.Estimate](ctx, source.table, r.Cell.Keys.ID)
		if err != nil {
			return s, err
		}
		g := grid{Caption: "Of " + source.whose, Names: 2, Head: []string{"parameter", "fitted to", "median", "least", "greatest", "median standard error", "median 95% interval"}}
		names := lo.PartitionBy(rows, func(row table.Estimate) string { return row.Name })
		for _, estimates := range names[:min(len(names), mostRows)] {
			scope := "each environment"
			if estimates[0].Shared {
				scope = "all at once"
			}
			median := func(column func(table.Estimate) *float64) string {
				return prose.Number(stats.Median(pluck(estimates, func(e table.Estimate) float64 { return orNaN(column(e)) })))
			}
			interval := median(func(e table.Estimate) *float64 { return e.Lower }) + " to " + median(func(e table.Estimate) *float64 { return e.Upper })
			if !slices.ContainsFunc(estimates, func(e table.Estimate) bool { return e.Lower != nil }) {
				interval = prose.Absent
			}
			g.add(slices.Concat([]string{estimates[0].Name, scope}, spread(pluck(estimates, func(e table.Estimate) float64 { return orNaN(e.Value) })),
				[]string{median(func(e table.Estimate) *float64 { return e.SD }), interval})...)
		}
		s.tabulate(g)
	}
	trends, err := readAll[table.Trend](ctx, r.Folder.Paths().Trends, r.Cell.Keys.ID)
	g := grid{Caption: "Trends with the covariates", Names: 3, Head: []string{"parameter", "follows", "as", "R²"}}
	for _, rows := range lo.PartitionBy(trends, func(t table.Trend) string { return t.Name }) {
		g.add(rows[0].Name, strings.Join(pluck(rows, func(t table.Trend) string { return t.Covariate }), ", "), rows[0].Law, prose.Number(rows[0].R2))
	}
	s.tabulate(g)
	return s, err
}
