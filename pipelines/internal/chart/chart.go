// Package chart draws figures of small panels, as SVG that follows a page's theme or as PNG.
//
// It draws on gonum/plot's canvases, but has its own axes. Those of gonum/plot label
// 1000.01 to 1000.04 alike, leave a logarithmic axis within one decade bare, let long
// names crowd out the data, and do not finish on some extreme ranges.
package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Figure is a grid of panels with one legend.
type Figure struct {
	Title   string
	Columns int // 2 or 3
	Panels  []Panel
}

// A Panel is one pair of axes. Values that an axis cannot show, such as NaN, leave gaps.
type Panel struct {
	Title   string
	X, Y    Axis
	Series  []Series
	Divider *float64 // an x to mark with a vertical line
	Field   *Field   // fills the panel, in place of series
	Shading *Shading // colours the field, or the series' Shades
}

// A Series is a line, markers or a band, or several of them.
type Series struct {
	Name string // in the legend; empty leaves it out
	Style
	X, Y         []float64
	Lower, Upper []float64 // of a band
	Shades       []float64 // a value for each marker's colour
	Labels       []string  // for each marker
	// Loose values stretch the y axis only so far, so that a forecast that
	// diverges does not flatten the data beside it.
	Loose bool
}

// Add appends a point.
func (s *Series) Add(x, y float64) { s.X, s.Y = append(s.X, x), append(s.Y, y) }

// A Field holds the value of point (x, y) at index x·NY + y.
type Field struct {
	NX, NY int
	Values []float64
}

// Sizes, in the pixels of a page at its full width.
const (
	panelHeight = 220
	keyWidth    = 26
	lineHeight  = 18
	margin      = 10
)

func (f Figure) panelWidth() vg.Length {
	if f.Columns == 2 {
		return 420
	}
	return 320
}

// Legend returns the first series of each name.
func (f Figure) Legend() (keys []Series) {
	for _, p := range f.Panels {
		for _, s := range p.Series {
			if s.Name != "" && s.visible() && !slices.ContainsFunc(keys, func(key Series) bool { return key.Name == s.Name }) {
				keys = append(keys, s)
			}
		}
	}
	return keys
}

// layout returns the size of the whole figure, and a function that draws it.
func (f Figure) layout() (width, height vg.Length, paint func(draw.Canvas)) {
	columns := max(min(f.Columns, len(f.Panels)), 1)
	width = vg.Length(columns)*(f.panelWidth()+margin) + margin
	keys, at := f.Legend(), vg.Point{X: margin, Y: margin + 2*lineHeight}
	places := make([]vg.Point, len(keys)) // from the top left
	for i, key := range keys {
		needs := keyWidth + lettering(ink).Width(printable(key.Name)) + 2*margin
		if at.X+needs > width && at.X > margin {
			at = vg.Point{X: margin, Y: at.Y + lineHeight}
		}
		places[i], at.X = at, at.X+needs
	}
	head, rows := at.Y+margin, (len(f.Panels)+columns-1)/columns
	height = head + vg.Length(rows)*(panelHeight+margin)
	return width, height, func(c draw.Canvas) {
		title := lettering(ink)
		title.Font.Size += 3
		write(c, title, vg.Point{X: margin, Y: height - margin - lineHeight/2}, f.Title, width-2*margin)
		for i, key := range keys {
			box := within(c, places[i].X, height-places[i].Y, keyWidth, lineHeight)
			key.drawKey(box)
			write(c, lettering(ink), vg.Point{X: box.Max.X + 4, Y: box.Center().Y}, key.Name, width-box.Max.X)
		}
		for i, p := range f.Panels {
			left, top := margin+vg.Length(i%columns)*(f.panelWidth()+margin), head+vg.Length(i/columns)*(panelHeight+margin)
			p.draw(within(c, left, height-top-panelHeight, f.panelWidth(), panelHeight))
		}
	}
}

func within(c draw.Canvas, x, y, width, height vg.Length) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: vg.Point{X: x, Y: y}, Max: vg.Point{X: x + width, Y: y + height}}
	return c
}
