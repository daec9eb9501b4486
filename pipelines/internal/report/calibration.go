package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/pipelines/internal/chart"
)

// levels are those at which bands are tested.
var levels = [...]float64{0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99}

// halfWidth returns that of a central Gaussian band, in standard deviations.
func halfWidth(level float64) float64 { return distuv.UnitNormal.Quantile(0.5 + level/2) }

// A calibration counts the values that bands of each level would have held.
type calibration struct {
	name   string
	stored float64              // the half-width of the stored band, in standard deviations
	widths []float64            // of each level's band, as a share of the stored one's
	first  [len(levels) + 1]int // how many values each band was the first to hold
	total  int
}

func newCalibration(name string, stored float64) *calibration {
	return &calibration{name: name, stored: halfWidth(stored), widths: pluck(levels[:], func(level float64) float64 { return halfWidth(level) / halfWidth(stored) })}
}

// distance returns the width of the narrowest band that holds the truth, as a share of the stored one's.
func (c *calibration) distance(p point) float64 {
	const rounding = 1e-6
	switch {
	case p.lower > 0 && p.lower+p.upper-2*p.mean > rounding*(p.upper-p.lower): // The band is a log-normal's.
		if p.truth <= 0 {
			return math.Inf(1)
		}
		p.truth, p.lower, p.upper = math.Log(p.truth), math.Log(p.lower), math.Log(p.upper)
	case p.lower == 0 && p.sd > 0: // The band was cut at zero, and its mean may have been raised to zero too.
		p.lower = p.upper - 2*c.stored*p.sd
		if p.truth < 0 {
			return math.Inf(1)
		} else if p.truth == 0 && p.lower+p.upper < 0 {
			return 0
		}
	}
	return math.Abs(2*p.truth-p.lower-p.upper) / (p.upper - p.lower)
}

func (c *calibration) add(p point) {
	if distance := c.distance(p); !math.IsNaN(distance) {
		i, _ := slices.BinarySearch(c.widths, distance)
		c.first[i]++
		c.total++
	}
}

// held returns the share of the values within the band of each level.
func (c *calibration) held() []float64 {
	shares, sum := make([]float64, len(levels)), 0
	for i := range shares {
		sum += c.first[i]
		shares[i] = float64(sum) / float64(c.total)
	}
	return shares
}

// diagonal is the line on which two quantities agree.
func diagonal(name string, low, high float64) chart.Series {
	return chart.Series{Name: name, Style: chart.Style{Colour: chart.Grey, Line: chart.Dashed}, X: []float64{low, high}, Y: []float64{low, high}}
}

// mostDots bounds the markers of a panel.
const mostDots = 600

func calibrationSection(e evidence) section {
	const honest = "honest bands"
	s, total := section{Title: "Calibration"}, 0
	curves := chart.Panel{
		Title: "At each level", X: chart.Axis{Label: "level of the band (%)"}, Y: chart.Axis{Label: "values within it (%)"},
		Series: []chart.Series{diagonal(honest, 0, 100)},
	}
	hundredfold := func(share float64) float64 { return 100 * share }
	drawn := where(e.calibrations, func(c *calibration) bool { return c.total > 0 })
	for i, c := range drawn[:min(len(drawn), mostChannels)] {
		curves.Series = append(curves.Series, chart.Series{Name: clipped(c.name), Style: chart.Distinct(i), X: pluck(levels[:], hundredfold), Y: pluck(c.held(), hundredfold)})
		total += c.total
	}
	if total == 0 {
		return s
	}
	f := chart.Figure{Title: "Are the bands honest?", Columns: 2, Panels: []chart.Panel{curves}}
	caption := "Below the dashed line the bands are too narrow, and above it too wide. The curves count " + count(total, "value") + "."
	dots := chart.Series{Name: "an environment", Style: chart.Style{Marker: chart.Ring}}
	for _, o := range thinned(where(e.own(), func(o outcome) bool { return o.error > 0 }), mostDots) {
		dots.Add(o.error, 100*o.coverage)
	}
	if len(dots.X) > 1 {
		claim := diagonal(honest, slices.Min(dots.X), slices.Max(dots.X))
		claim.Y = []float64{100 * e.level, 100 * e.level}
		f.Panels = append(f.Panels, chart.Panel{
			Title: "In each environment", X: chart.Axis{Label: e.measure, Log: true}, Y: chart.Axis{Label: "within the " + percent(e.level) + " band (%)"},
			Series: []chart.Series{claim, dots},
		})
	}
	if e.noisy {
		caption += " The bands allow for measurement noise, which the targets lack, so they should look wide here."
	}
	s.draw("calibration", f, caption)
	return s
}
