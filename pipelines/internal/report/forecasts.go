package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/prose"
	"condp/pipelines/internal/chart"
	"condp/schemas/input"
)

const (
	mostChannels = 9   // of a trajectory that are drawn
	mostPoints   = 300 // of a series
	// Lines between fewer forecasts would show a shape that the model does not have.
	fewestForCurve = 16
)

// A sketch says how trajectories are drawn.
type sketch struct {
	layout  dataset.Layout
	mapping input.Mapping // of a user's data
	level   float64
	exact   bool // the truth has no noise, and is drawn as a curve
}

func (r Run) forecastSection(e evidence) section {
	s, x := section{Title: "Forecasts"}, r.Cell.Experiment
	examples := where(e.examples, func(ex example) bool { return len(ex.points) > 0 })
	if len(examples) == 0 {
		return s
	}
	switch {
	case r.Manifest.Study:
		s.Title = "One cell’s forecasts"
		s.say("From here on, the report is about the cell %s: %s on %s, with %s. ‘condp report --cell’ chooses another.",
			r.Cell.Keys.ID, r.Cell.Keys.Model, x.Spec.System, describeMask(x.Spec.Mask))
	case x != nil:
		s.say("Test trajectories of %s, forecast by %s from the points that it was shown.", e.rankings[0].panel, r.Cell.Keys.Model)
	case r.Manifest.Validation != nil && r.Manifest.Validation.Horizon > 0:
		s.say("The dotted line is the first origin. Each value after it is forecast from the latest origin before it.")
	case r.Manifest.Validation != nil:
		s.say("Each trajectory is forecast by a model that has seen none of its withheld values.")
	default:
		s.say("Each environment’s longest trajectory is forecast from its first half, and from a code that was tuned on all of it.")
	}
	k := sketch{e.layout, r.Manifest.Mapping, e.review.Level, x != nil}
	if e.layout.Grid.IsField() {
		if len(examples) > 2 {
			examples = slices.Delete(examples, 1, len(examples)-1)
		}
		for i, ex := range examples {
			s.draw(numbered("forecasts", i), k.fieldFigure(ex), lo.Ternary(min(e.layout.Grid[1], e.layout.Grid[2]) == 1, "The error is the measured value less the forecast.", "Truth and forecast share a colour scale. The error is the forecast less the truth."))
		}
		return s
	}
	caption := "Environments are ranked by their errors. The median one shows its median trajectory, and the others their worst. A band may be too thin to see."
	if x == nil && r.Manifest.Validation == nil {
		caption = "Environments are ranked by their errors to the right of the dotted line."
	}
	if channels := len(e.layout.Channels); channels <= 3 {
		f := chart.Figure{Title: "Typical and worst forecasts"}
		for _, ex := range examples {
			f.Panels = append(f.Panels, k.panels(ex)...)
		}
		f.Columns = channels
		if channels == 1 {
			f.Columns = columnsFor(len(f.Panels))
		}
		s.draw("forecasts", f, caption)
		return s
	} else if channels > mostChannels {
		caption += fmt.Sprintf(" These are the first %d of %d channels.", mostChannels, channels)
	}
	for i, ex := range examples {
		panels := k.panels(ex)
		s.draw(numbered("forecasts", i), chart.Figure{Title: "Forecast, " + k.title(ex), Columns: columnsFor(len(panels)), Panels: panels}, caption)
		caption = ""
	}
	return s
}

func numbered(name string, i int) string {
	if i == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, i+1)
}

// title names an example by the file's own columns.
func (k sketch) title(ex example) string {
	name := prose.Clipped(ex.points[0].Env)
	if k.mapping.Keys == nil {
		name = prose.Clipped(cmp.Or(k.mapping.Env, "env")) + " " + name
	}
	if traj := ex.points[0].Traj; traj != "0" {
		name += ", " + prose.Clipped(cmp.Or(k.mapping.Traj, "traj")) + " " + prose.Clipped(traj)
	}
	if ex.role == "" {
		return name
	}
	return ex.role + ": " + name
}

func (k sketch) timeAxis() chart.Axis {
	m := k.mapping
	axis := chart.Axis{Label: cmp.Or(m.Time, "time"), Calendar: calendar.Calendar(m.Calendar)}
	if m.Calendar.Origin == nil {
		axis.Label = withUnit(axis.Label, cmp.Or(m.Calendar.Unit, m.Units.Time))
	}
	return axis
}

func (k sketch) channelLabel(channel string) string {
	if c := slices.Index(k.mapping.States, channel); c >= 0 {
		return withUnit(channel, lo.NthOrEmpty(k.mapping.Units.States, c))
	}
	return channel
}

// panels returns one for each channel of a trajectory.
func (k sketch) panels(ex example) (panels []chart.Panel) {
	for _, channel := range k.layout.Channels[:min(len(k.layout.Channels), mostChannels)] {
		p := k.panel(ex.points, channel)
		p.Title = k.title(ex) + p.Title
		panels = append(panels, p)
	}
	return panels
}

// panel draws one channel. Its title is empty unless the forecast failed.
func (k sketch) panel(points []point, channel string) chart.Panel {
	p := chart.Panel{X: k.timeAxis(), Y: chart.Axis{Label: k.channelLabel(channel)}}
	forecast := chart.Series{Name: "forecast and its " + prose.Percent(k.level) + " band", Style: chart.Style{Colour: chart.Blue, Line: chart.Solid}, Loose: true}
	given := chart.Series{Name: "shown to the model", Style: chart.Style{Colour: chart.Vermilion, Marker: chart.Dot}}
	truth := chart.Series{Name: "measured later", Style: chart.Style{Marker: chart.Ring}}
	if k.exact {
		truth = chart.Series{Name: "truth", Style: chart.Style{Line: chart.Dashed}}
	}
	for _, at := range points {
		if at.Given {
			p.Divider = &at.time
		}
	}
	points = where(points, func(at point) bool { return at.Channel == channel })
	for _, at := range thinned(where(points, func(at point) bool { return at.Given && isNumber(at.Truth) }), mostPoints) {
		given.Add(at.time, at.Truth)
	}
	for _, at := range thinned(where(points, func(at point) bool { return !at.Given && isNumber(at.Truth) }), mostPoints) {
		truth.Add(at.time, at.Truth)
	}
	for _, at := range thinned(where(points, func(at point) bool { return !at.bare }), 2*mostPoints) {
		forecast.Add(at.time, at.Mean)
		if math.IsNaN(at.Mean) {
			p.Title = " (failed)"
		}
		forecast.Lower, forecast.Upper = append(forecast.Lower, at.Lower), append(forecast.Upper, at.Upper)
	}
	if len(forecast.X) < fewestForCurve {
		forecast = apart(forecast)
	}
	p.Series = slices.Concat([]chart.Series{forecast, truth, given}, limits(points))
	return p
}

// limits marks each censored value at its limit, by a triangle that points into its range. Its colour says whether the model was shown it.
func limits(points []point) (all []chart.Series) {
	for _, side := range []censor.Side{censor.Below, censor.Above} {
		for _, given := range []bool{false, true} {
			s := chart.Series{
				Name:  lo.Ternary(side == censor.Below, "below", "above") + " this limit, " + lo.Ternary(given, "shown", "later"),
				Style: chart.Style{Colour: lo.Ternary(given, chart.Vermilion, chart.Ink), Marker: lo.Ternary(side == censor.Below, chart.Nabla, chart.Triangle)},
			}
			for _, at := range points {
				if own, limit := censor.Split(at.Truth); own == side && at.Given == given {
					s.Add(at.time, limit)
				}
			}
			s.X, s.Y = thinned(s.X, mostPoints), thinned(s.Y, mostPoints)
			if len(s.X) > 0 {
				all = append(all, s)
			}
		}
	}
	return all
}

// apart returns s as a marker and a bar at each time.
func apart(s chart.Series) chart.Series {
	for _, values := range []*[]float64{&s.X, &s.Y, &s.Lower, &s.Upper} {
		var parted []float64
		for _, v := range *values {
			parted = append(parted, v, math.NaN())
		}
		*values = parted
	}
	s.Line, s.Marker = 0, chart.Square
	return s
}
