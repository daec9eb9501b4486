package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/internal/stats"
	"condp/pipelines/internal/chart"
	"condp/pipelines/internal/stages"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// mostRows bounds a table of terms or of parameters.
const mostRows = 40

var methodNames = map[string]string{spec.STLSQ: "Sparse regression (stlsq)", spec.Genetic: "Genetic search (genetic)", spec.Refit: "Refitted to the data (refit)"}

// refitted reports whether there is a recommended law.
func (c *Focus) refitted() bool { return len(c.Findings) > 0 && c.Findings[0].Method == spec.Refit }

func (f Finding) misfits() bool { return f.Checked > 0 && !stages.FitsMost(f.Fit, f.Checked) }

// equationSection gives the recommended law, any rivals, and then the other methods' equations.
func (r Run) equationSection(ctx context.Context) (section, error) {
	s, account, others := section{Title: "Equations"}, r.Cell.Account, r.Cell.Findings
	for _, sentence := range account.Verdict {
		s.say("%s", sentence)
	}
	if r.Cell.refitted() {
		s.list(methodNames[spec.Refit], others[0].Equations, false)
		others = others[1:]
		if err := cmp.Or(r.addEstimates(ctx, &s, r.Folder.Paths().Constants, "Its parameters"), r.addTrends(ctx, &s)); err != nil {
			return s, err
		}
	}
	s.say("%s", account.Doubt)
	for _, rival := range account.Rivals {
		s.list(rival.Caption, rival.Equations, false)
	}
	s.tabulate(r.Cell.verdicts())
	s.say("%s", strings.Join(account.Measure, " "))
	for _, f := range others {
		caption := methodNames[f.Method]
		if f.Env != "" {
			caption += ", in environment " + prose.Clipped(f.Env)
		}
		if f.misfits() {
			caption += ": does not fit"
		}
		s.list(caption, f.Equations, r.Cell.refitted())
	}
	rows, err := readSample[table.Coefficient](ctx, r.Folder.Paths().Coefficients, r.Cell.Keys.ID)
	methods := lo.PartitionBy(rows, func(row table.Coefficient) string { return row.Method })
	for _, method := range slices.Backward(methods) { // The refit comes first.
		g := terms(method)
		g.Folded = r.Cell.refitted()
		s.tabulate(g)
	}
	s.draw("coefficients", coefficientFigure(methods), "A marker is one term in one environment. A false term has a true coefficient of 0, and a missed one was found to be 0.")
	return s, err
}

func (c *Focus) verdicts() grid {
	g := grid{Caption: "Forecasts by the equations", Names: 1, Head: []string{"method", "error", "fits in"}}
	for _, f := range c.Findings {
		if f.Checked > 0 {
			g.add(f.Method, prose.Percent(f.Error), prose.Whole(f.Fit)+" of "+prose.Count(f.Checked, "environment"))
		}
	}
	if len(g.Rows) > 0 {
		g.add("the model itself", prose.Percent(c.ModelError), "")
	}
	return g
}

// terms sums up one method's coefficients over the environments, with the commonest terms first.
func terms(rows []table.Coefficient) grid {
	envs := len(lo.PartitionBy(rows, func(row table.Coefficient) string { return row.Env }))
	known := slices.ContainsFunc(rows, func(row table.Coefficient) bool { return row.Truth != nil })
	g := grid{
		Caption: fmt.Sprintf("Terms of %s, over %s", rows[0].Method, prose.Count(envs, "environment")), Names: 2,
		Head: []string{"rate", "term", "found in", "median coefficient", "least", "greatest"},
	}
	if known {
		g.Head = append(g.Head, "median truth", "mean error")
	}
	groups := lo.PartitionBy(rows, func(row table.Coefficient) [2]string { return [2]string{row.Channel, row.Term} })
	slices.SortStableFunc(groups, func(a, b []table.Coefficient) int { return cmp.Compare(len(b), len(a)) })
	if len(groups) > mostRows {
		g.Caption += fmt.Sprintf(": the commonest %d of %d", mostRows, len(groups))
	}
	for _, term := range groups[:min(len(groups), mostRows)] {
		found := where(pluck(term, func(row table.Coefficient) float64 { return row.Coefficient }), func(v float64) bool { return v != 0 })
		cells := append([]string{term[0].Channel + "′", term[0].Term, prose.Percent(float64(len(found)) / float64(envs))}, spread(found)...)
		if known {
			cells = append(cells, prose.Number(stats.Median(pluck(term, func(row table.Coefficient) float64 { return orNaN(row.Truth) }))),
				exponential(stats.Mean(pluck(term, func(row table.Coefficient) float64 { return orNaN(row.AbsError) }))))
		}
		g.add(cells...)
	}
	return g
}

// spread writes the median, the least and the greatest of some values.
func spread(values []float64) []string {
	values = where(values, isNumber)
	if len(values) == 0 {
		return []string{prose.Absent, prose.Absent, prose.Absent}
	}
	return []string{prose.Number(stats.Median(values)), prose.Number(slices.Min(values)), prose.Number(slices.Max(values))}
}

func coefficientFigure(methods [][]table.Coefficient) chart.Figure {
	found := chart.Panel{Title: "Found and true", X: chart.Axis{Label: "true coefficient"}, Y: chart.Axis{Label: "found coefficient"}}
	errors := chart.Panel{Title: "Their difference", X: found.X, Y: chart.Axis{Label: "absolute error", Log: true}}
	var truths []float64
	for i, rows := range methods {
		dots := chart.Series{Name: rows[0].Method, Style: chart.Distinct(i)}
		dots.Line = 0
		misses := dots
		for _, row := range thinned(where(rows, func(row table.Coefficient) bool { return row.Truth != nil }), mostDots) {
			dots.Add(*row.Truth, row.Coefficient)
			misses.Add(*row.Truth, orNaN(row.AbsError))
		}
		truths, found.Series, errors.Series = append(truths, dots.X...), append(found.Series, dots), append(errors.Series, misses)
	}
	if len(truths) == 0 {
		return chart.Figure{}
	}
	found.Series = slices.Insert(found.Series, 0, diagonal("exact", slices.Min(truths), slices.Max(truths)))
	return chart.Figure{Title: "Discovered coefficients", Columns: 2, Panels: []chart.Panel{found, errors}}
}
