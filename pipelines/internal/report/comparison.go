package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"condp/internal/prose"
	"condp/pipelines/internal/chart"
	"condp/schemas/table"
)

// inPaper reports whether the paper has results like the sweep's. It tries no noise.
func (w sweep) inPaper() bool { return !w.noisy && slices.Contains(publishedSystems, w.system) }

func (st study) tableOne() section {
	s := section{Title: "Table 1: models"}
	if len(st.main) == 0 {
		return s
	}
	s.say("Mean squared errors, averaged over the ratios and seeds of one sweep for each system: %s. The lowest is in bold, leaving aside any oracle, which is told the true equations.",
		strings.Join(pluck(st.main, func(w sweep) string {
			return fmt.Sprintf("%s at ρ\u00a0=\u00a0%s", w.name, strings.Join(pluck(w.ratios, prose.Number), ", "))
		}), "; "))
	panels := where(pluck(st.main, st.errorDots), func(p chart.Panel) bool { return len(p.Y.Names) > 0 })
	f := chart.Figure{Title: "Errors of each model", Columns: columnsFor(len(panels)), Panels: panels}
	if slices.ContainsFunc(st.main, sweep.inPaper) {
		s.say("The paper’s own values are in italics beside ours. Its protocol is reconstructed here, so that comparison is only indicative.")
	}
	s.draw("table-1", f, "Further left is better.")
	for _, task := range []string{table.Inductive, table.Transductive} {
		s.tabulate(st.taskTable(task))
	}
	return s
}

func (st study) taskTable(task string) grid {
	g := grid{Caption: fmt.Sprintf("In %s (%s)", describeTask(task), task), Names: 1, Head: []string{"model"}}
	for _, w := range st.main {
		g.Head = append(g.Head, w.system)
		if w.inPaper() {
			g.Head = append(g.Head, "paper")
		}
	}
	for _, model := range st.modelsOf(st.main...) {
		row, scored := []entry{{Text: model}}, false
		for _, w := range st.main {
			rows, ranked := w.of(model, task), st.standings(w, task)
			e := entry{Text: averaged(rows), Best: len(ranked) > 1 && ranked[0].model == model}
			if w.partial(rows) {
				e.Text = "†" + e.Text
			}
			row, scored = append(row, e), scored || len(rows) > 0
			if w.inPaper() {
				row = append(row, entry{Text: exponential(publishedError(model, w.system, task)), Quoted: true})
			}
		}
		if scored {
			g.Rows = append(g.Rows, row)
		}
	}
	return g
}

func (st study) errorDots(w sweep) chart.Panel {
	p := st.dots(w, "mean squared error, "+w.task(), errorOf)
	paper := chart.Series{Name: "in the paper", Style: chart.Style{Colour: chart.Vermilion, Marker: chart.Ring}}
	for i, model := range p.Y.Names {
		if value := publishedError(model, w.system, w.task()); w.inPaper() && !math.IsNaN(value) {
			paper.Add(value, float64(i))
		}
	}
	p.Series = append(p.Series, paper)
	return p
}
