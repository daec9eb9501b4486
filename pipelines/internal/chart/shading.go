package chart

import (
	"image"
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
)

// A Shading turns values into colours, and is shown as a bar beside its panel.
type Shading struct {
	label     string
	scale     scale
	diverging bool
}

// Sequential returns a shading that grows lighter over the range of some values.
func Sequential(label string, values []float64) *Shading {
	s := Axis{}.empty()
	s.include(values)
	return &Shading{label: label, scale: s.padded()}
}

// Diverging returns a shading for signed values, from blue through a pale zero to red.
func Diverging(label string, values []float64) *Shading {
	s := Sequential(label, values)
	size := max(math.Abs(s.scale.low), math.Abs(s.scale.high))
	s.scale.low, s.scale.high, s.diverging = -size, size, true
	return s
}

const (
	shades   = 128
	barWidth = 74 // with its labels
)

var palettes = sync.OnceValue(func() map[bool]color.Palette {
	// The stops follow viridis, without the darkest part, which a dark page would hide.
	rising, err := moreland.NewLuminance([]color.Color{
		color.NRGBA{72, 52, 130, 255}, color.NRGBA{44, 114, 142, 255}, color.NRGBA{40, 174, 128, 255}, color.NRGBA{160, 218, 57, 255}, color.NRGBA{245, 225, 40, 255},
	})
	if err != nil {
		panic(err) // the stops do grow lighter
	}
	sample := func(m palette.ColorMap) (p color.Palette) {
		m.SetMax(shades)
		for i := range shades {
			c, _ := m.At(float64(i) + 0.5) // fails only out of range
			p = append(p, color.NRGBAModel.Convert(c))
		}
		return append(p, colours[Grey]) // for a value that is missing
	}
	return map[bool]color.Palette{false: sample(rising), true: sample(moreland.SmoothBlueRed())}
})

func (s *Shading) index(v float64) uint8 {
	if !s.scale.shows(v) {
		return shades
	}
	return uint8(min(max(s.scale.share(v)*shades, 0), shades-1))
}

func (s *Shading) colour(v float64) color.Color { return palettes()[s.diverging][s.index(v)] }

// image repeats each point, as a viewer would blur a small image in enlarging it.
func (s *Shading) image(f Field) image.Image {
	const pixels = 256
	zoom := max(pixels/max(f.NX, f.NY), 1)
	img := image.NewPaletted(image.Rect(0, 0, f.NX*zoom, f.NY*zoom), palettes()[s.diverging])
	for i, v := range f.Values {
		index, corner := s.index(v), img.PixOffset(i/f.NY*zoom, (f.NY-1-i%f.NY)*zoom)
		for p := range zoom * zoom {
			img.Pix[corner+p/zoom*img.Stride+p%zoom] = index
		}
	}
	return img
}

func (s *Shading) drawBar(f frame) {
	const gap, width, ticks = 6, 8, 5
	bar, ramp := within(f.Canvas, f.Max.X+gap, f.Min.Y, width, f.Size().Y), Field{NX: 1, NY: shades}
	for i := range shades {
		ramp.Values = append(ramp.Values, s.scale.low+(float64(i)+0.5)/shades*(s.scale.high-s.scale.low))
	}
	bar.DrawImage(bar.Rectangle, s.image(ramp))
	var widest vg.Length
	for _, t := range s.scale.ticks(ticks) {
		widest = max(widest, lettering(softInk).Width(t.label))
		write(bar, lettering(softInk), vg.Point{X: bar.Max.X + 3, Y: bar.Y(s.scale.share(t.value))}, t.label, barWidth-gap-width-lineHeight)
	}
	writeSideways(bar, vg.Point{X: min(bar.Max.X+widest+2*gap, f.Max.X+barWidth-lineHeight/2+1), Y: f.Center().Y}, s.label, f.Size().Y)
}
