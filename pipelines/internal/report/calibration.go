package report

import (
	"slices"

	"condp/internal/prose"
	"condp/model/assess"
	"condp/pipelines/internal/chart"
)

// diagonal is the line on which two quantities agree.
func diagonal(name string, low, high float64) chart.Series {
	return chart.Series{Name: name, Style: chart.Style{Colour: chart.Grey, Line: chart.Dashed}, X: []float64{low, high}, Y: []float64{low, high}}
}

// mostDots bounds the markers of a panel.
const mostDots = 600

func calibrationSection(e evidence) section {
	const honest = "honest bands"
	s := section{Title: "Calibration"}
	curves := chart.Panel{
		Title: "At each level", X: chart.Axis{Label: "level of the band (%)"}, Y: chart.Axis{Label: "values within it (%)"},
		Series: []chart.Series{diagonal(honest, 0, 100)},
	}
	hundredfold := func(share float64) float64 { return 100 * share }
	drawn := where(e.curves, func(c calibration) bool { return c.held != nil })
	for i, c := range drawn[:min(len(drawn), mostChannels)] {
		curves.Series = append(curves.Series, chart.Series{Name: prose.Clipped(c.name), Style: chart.Distinct(i), X: pluck(e.review.Levels, hundredfold), Y: pluck(c.held, hundredfold)})
	}
	if len(drawn) == 0 {
		return s
	}
	f := chart.Figure{Title: "Are the bands honest?", Columns: 2, Panels: []chart.Panel{curves}}
	caption := "Below the dashed line the bands are too narrow, and above it too wide. The curves count " + prose.Count(e.values, "value") + "."
	dots := chart.Series{Name: "an environment", Style: chart.Style{Marker: chart.Ring}}
	for _, o := range thinned(where(e.own(), func(o assess.Outcome) bool { return o.Error > 0 }), mostDots) {
		dots.Add(o.Error, 100*o.Coverage)
	}
	if len(dots.X) > 1 {
		claim := diagonal(honest, slices.Min(dots.X), slices.Max(dots.X))
		claim.Y = []float64{100 * e.review.Level, 100 * e.review.Level}
		f.Panels = append(f.Panels, chart.Panel{
			Title: "In each environment", X: chart.Axis{Label: e.measure, Log: true}, Y: chart.Axis{Label: "within the " + prose.Percent(e.review.Level) + " band (%)"},
			Series: []chart.Series{claim, dots},
		})
	}
	if e.noisy {
		caption += " The bands allow for measurement noise, which the targets lack, so they should look wide here."
	}
	s.draw("calibration", f, caption)
	return s
}
