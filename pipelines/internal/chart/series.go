package chart

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func (s Series) visible() bool {
	number := func(v float64) bool { return !math.IsNaN(v) }
	return slices.ContainsFunc(s.Y, number) || slices.ContainsFunc(s.Lower, number)
}

// stretches yields the bounds of each run of the numbers below n that are good.
func stretches(n int, good func(int) bool) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < n; from++ {
			to := from
			for to < n && good(to) {
				to++
			}
			if to > from && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

func (s Series) drawBand(f frame) {
	if f.y.Log { // a band that reaches zero ends at the foot of the axis
		s.Lower = slices.Clone(s.Lower)
		for i, lower := range s.Lower {
			s.Lower[i] = max(lower, math.Pow(10, f.y.low))
		}
	}
	for from, to := range stretches(len(s.Lower), func(i int) bool { return f.shows(s.X[i], s.Lower[i]) && f.y.shows(s.Upper[i]) }) {
		var lower, upper []vg.Point
		for i := from; i < to; i++ {
			lower, upper = append(lower, f.at(s.X[i], s.Lower[i])), append(upper, f.at(s.X[i], s.Upper[i]))
		}
		slices.Reverse(upper)
		if len(lower) == 1 {
			f.StrokeLines(draw.LineStyle{Color: s.wash(), Width: 6}, f.ClipLinesXY(append(lower, upper...))...)
		} else {
			f.FillPolygon(s.wash(), f.ClipPolygonXY(append(lower, upper...)))
		}
	}
}

func (s Series) drawLine(f frame) {
	if s.Line == 0 {
		return
	}
	for from, to := range stretches(len(s.Y), func(i int) bool { return f.shows(s.X[i], s.Y[i]) }) {
		var points []vg.Point
		for i := from; i < to; i++ {
			points = append(points, f.at(s.X[i], s.Y[i]))
		}
		if len(points) > 1 {
			f.StrokeLines(s.line(), f.ClipLinesXY(points)...)
		} else if s.Marker == 0 {
			f.DrawGlyph(Style{Colour: s.Colour, Marker: Square}.glyph(), points[0])
		}
	}
}

func (s Series) drawMarkers(f frame) {
	if s.Marker == 0 {
		return
	}
	const crowd = 60
	glyph := s.glyph()
	if len(s.Y) > crowd {
		glyph.Radius *= 0.75
	}
	var taken []vg.Rectangle
	for i, y := range s.Y {
		if !f.shows(s.X[i], y) {
			continue
		}
		at := f.at(s.X[i], y)
		if s.Shades != nil {
			glyph.Color = f.shading.colour(s.Shades[i])
		}
		f.DrawGlyph(glyph, at)
		if s.Labels != nil {
			taken = f.label(at, s.Labels[i], taken)
		}
	}
}

// label names a marker, on the side that has room, unless that would cover another label.
func (f frame) label(marker vg.Point, name string, taken []vg.Rectangle) []vg.Rectangle {
	const offset, room = 6, 80
	style := lettering(softInk)
	size := vg.Point{X: min(style.Width(printable(name)), room), Y: style.Font.Size}
	marker.X += offset
	if marker.X+size.X > f.Max.X {
		marker.X -= size.X + 2*offset
	}
	box := vg.Rectangle{Min: marker, Max: marker.Add(size)}
	if slices.ContainsFunc(taken, func(r vg.Rectangle) bool {
		return r.Min.X < box.Max.X && box.Min.X < r.Max.X && r.Min.Y < box.Max.Y && box.Min.Y < r.Max.Y
	}) {
		return taken
	}
	write(f.Canvas, style, marker, name, room)
	return append(taken, box)
}

// drawKey draws a sample of the series, for a legend.
func (s Series) drawKey(c draw.Canvas) {
	f := frame{Canvas: c, x: scale{low: 0, high: 1}, y: scale{low: 0, high: 1}}
	sample := Series{Style: s.Style, X: []float64{0, 1}, Y: []float64{0.5, 0.5}, Lower: []float64{0.2, 0.2}, Upper: []float64{0.8, 0.8}}
	if s.Lower != nil {
		sample.drawBand(f)
	}
	sample.drawLine(f)
	sample.X, sample.Y = sample.Y[:1], sample.Y[:1]
	sample.drawMarkers(f)
}
