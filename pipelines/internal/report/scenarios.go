package report

import (
	"cmp"
	"slices"

	"condp/internal/output"
	"condp/internal/prose"
	"condp/pipelines/internal/chart"
)

// scenarioFigure draws several forecasts in each channel's panel, with the measurements that they share.
func (p Plot) scenarioFigure(k sketch, measured []point) chart.Figure {
	var panels []chart.Panel
	for _, channel := range k.layout.Channels[:min(len(k.layout.Channels), mostChannels)] {
		panel := k.panel(measured, channel)
		for i, f := range p.Forecasts {
			curve := k.panel(p.pointsOf(f), channel)
			s := curve.Series[0]
			s.Name, s.Colour, s.Loose = prose.Clipped(f.Env), chart.Distinct(i).Colour, false
			panel.Title, panel.Series = cmp.Or(panel.Title, curve.Title), slices.Insert(panel.Series, i, s)
		}
		panels = append(panels, panel)
	}
	return figureOf("Scenarios, with their "+prose.Percent(k.level)+" bands", panels)
}

func (p Plot) pointsOf(f output.Forecast) (points []point) {
	for row := range output.Rows(f, slices.Concat(p.Layout.Channels, p.Derived), p.Layout.Grid) {
		at := blankPoint()
		at.Env, at.Traj, at.time, at.Channel = row.Env, row.Traj, row.Time, row.Channel
		at.Mean, at.Lower, at.Upper = orNaN(row.Mean), orNaN(row.Lower), orNaN(row.Upper)
		if row.IX != nil {
			at.index = [2]int32{*row.IX, *row.IY}
		}
		points = append(points, at)
	}
	return points
}
