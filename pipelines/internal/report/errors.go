package report

import (
	"slices"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/model/assess"
	"condp/pipelines/internal/chart"
)

// errorSection shows how the errors are spread over the environments, and names the worst.
func errorSection(e evidence) section {
	const mostRanks, mostMarked, mostListed = 200, 20, 8
	s, own := section{Title: "Errors by environment"}, e.own()
	if len(own) < 2 {
		return s
	}
	f := chart.Figure{Title: "Environments from the best to the worst", Columns: 2}
	var names []string
	for _, rankings := range lo.PartitionBy(e.rankings, func(r ranking) string { return r.panel }) {
		p := chart.Panel{Title: rankings[0].panel, X: chart.Axis{Label: "share of the environments (%)"}, Y: chart.Axis{Label: e.measure, Log: true}}
		for _, r := range rankings {
			if !slices.Contains(names, r.name) {
				names = append(names, r.name)
			}
			line := chart.Series{Name: r.name, Style: chart.Distinct(slices.Index(names, r.name))}
			errors := slices.Sorted(slices.Values(pluck(r.outcomes, func(o assess.Outcome) float64 { return o.Error })))
			for i, v := range errors {
				line.Add(100*float64(i+1)/float64(len(errors)), v)
			}
			line.X, line.Y = thinned(line.X, mostRanks), thinned(line.Y, mostRanks)
			if len(errors) > mostMarked {
				line.Marker = 0
			}
			p.Series = append(p.Series, line)
		}
		f.Panels = append(f.Panels, p)
	}
	s.draw("errors", f, "A curve gives the error that a share of the environments stay under. Lower is better.")

	worst := grid{Caption: "The worst " + prose.Whole(min(len(own), mostListed)) + " of " + prose.Count(len(own), "environment"), Names: 1, Head: []string{"environment", e.measure, "within the band", "values", "failed"}}
	for _, o := range slices.Backward(own[max(len(own)-mostListed, 0):]) {
		worst.add(o.Env, prose.Number(o.Error), prose.Percent(o.Coverage), prose.Whole(o.Points), prose.Whole(o.Failed))
	}
	s.tabulate(worst)
	return s
}
