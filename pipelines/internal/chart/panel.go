package chart

import (
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A frame is the part of a panel that holds the data.
type frame struct {
	draw.Canvas
	x, y    scale
	shading *Shading
}

func (f frame) shows(x, y float64) bool { return f.x.shows(x) && f.y.shows(y) }

func (f frame) at(x, y float64) vg.Point { return vg.Point{X: f.X(f.x.share(x)), Y: f.Y(f.y.share(y))} }

func (p Panel) scales() (x, y scale) {
	if p.Field != nil {
		return scale{p.X, -0.5, float64(p.Field.NX) - 0.5}, scale{p.Y, -0.5, float64(p.Field.NY) - 0.5}
	}
	x, y = p.X.empty(), p.Y.empty()
	firm, lines := y, y
	for _, s := range p.Series {
		x.include(s.X)
		lines.include(s.Y)
		for _, values := range [][]float64{s.Y, s.Lower, s.Upper} {
			y.include(values)
			if !s.Loose {
				firm.include(values)
			}
		}
	}
	if span := firm.high - firm.low; span > 0 {
		const bandSpans, lineSpans = 1, 8 // how far past the firm values a loose series may stretch the axis
		low, high := max(lines.low, firm.low-lineSpans*span), min(lines.high, firm.high+lineSpans*span)
		y.low, y.high = max(y.low, min(low, firm.low-bandSpans*span)), min(y.high, max(high, firm.high+bandSpans*span))
	}
	return x.padded(), y.padded()
}

func (p Panel) draw(c draw.Canvas) {
	const (
		gap, leastLabels, mostLabels = 4, 26, 110
		xTicks, yTicks               = 6, 6
	)
	x, y := p.scales()
	soft, labels := lettering(softInk), vg.Length(leastLabels)
	for _, t := range y.ticks(yTicks) {
		labels = min(max(labels, soft.Width(printable(t.label))), mostLabels)
	}
	left, right := labels+gap+1, vg.Length(margin)
	if p.Y.Label != "" {
		left += lineHeight
	}
	if p.Shading != nil {
		right = barWidth
	}
	f := frame{draw.Crop(c, left, -right, 2*lineHeight, -lineHeight-gap), x, y, p.Shading}
	if p.Field != nil {
		f.Max.X = min(f.Max.X, f.Min.X+f.Size().Y*vg.Length(max(float64(p.Field.NX)/float64(p.Field.NY), 0.25)))
	}
	write(c, lettering(ink), vg.Point{X: f.Min.X, Y: c.Max.Y - lineHeight/2}, p.Title, c.Max.X-f.Min.X)
	write(c, aligned(soft, text.XCenter), vg.Point{X: f.Center().X, Y: c.Min.Y + lineHeight/2}, x.label(xTicks), f.Size().X+2*margin)
	writeSideways(c, vg.Point{X: c.Min.X + lineHeight/2 - 1, Y: f.Center().Y}, p.Y.Label, f.Size().Y+lineHeight)

	grid := draw.LineStyle{Color: faintInk, Width: 0.8}
	for _, t := range y.ticks(yTicks) {
		at := f.Y(y.share(t.value))
		c.StrokeLine2(grid, f.Min.X, at, f.Max.X, at)
		write(c, aligned(soft, text.XRight), vg.Point{X: f.Min.X - gap, Y: at}, t.label, labels)
	}
	free := c.Min.X // where the last label ended
	for _, t := range x.ticks(xTicks) {
		at, half := f.X(x.share(t.value)), soft.Width(t.label)/2
		c.StrokeLine2(grid, at, f.Min.Y, at, f.Max.Y)
		if at-half >= free && at+half <= c.Max.X {
			c.FillText(aligned(soft, text.XCenter), vg.Point{X: at, Y: f.Min.Y - lineHeight/2}, t.label)
			free = at + half + gap
		}
	}
	c.StrokeLines(draw.LineStyle{Color: softInk, Width: 0.8}, []vg.Point{{X: f.Min.X, Y: f.Max.Y}, f.Min, {X: f.Max.X, Y: f.Min.Y}})
	p.drawData(f)
}

func (p Panel) drawData(f frame) {
	if p.Divider != nil && f.x.shows(*p.Divider) {
		if at := f.X(f.x.share(*p.Divider)); f.ContainsX(at) {
			f.StrokeLine2(draw.LineStyle{Color: softInk, Width: 0.8, Dashes: []vg.Length{1, 3}}, at, f.Min.Y, at, f.Max.Y)
		}
	}
	for _, s := range p.Series {
		s.drawBand(f)
	}
	for _, s := range p.Series {
		s.drawLine(f)
		s.drawMarkers(f)
	}
	if p.Field != nil {
		f.DrawImage(f.Rectangle, p.Shading.image(*p.Field))
	}
	if p.Shading != nil {
		p.Shading.drawBar(f)
	}
}

// writeSideways labels a vertical scale.
func writeSideways(c draw.Canvas, centre vg.Point, s string, room vg.Length) {
	style := aligned(lettering(softInk), text.XCenter)
	if style.Width(printable(s)) > style.Font.Size { // a lone letter is easier to read as it stands
		style.Rotation = math.Pi / 2
	}
	write(c, style, centre, s, room)
}
