package chart

import (
	"image/color"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// sans has the widths of Arial and Helvetica, which stand in for it where it is not installed.
var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

var typesetter = sync.OnceValue(func() text.Handler {
	face, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // the font is part of the program
	}
	return text.Plain{Fonts: font.NewCache(font.Collection{{Font: sans, Face: face}})}
})

// centred puts the middle of a digit on the point. text.YCenter puts it a little lower.
const centred text.YAlignment = -0.4

// lettering returns the style of a text that starts at a point.
func lettering(c color.Color) text.Style {
	return text.Style{Color: c, Font: font.From(sans, 11), YAlign: centred, Handler: typesetter()}
}

func aligned(style text.Style, x text.XAlignment) text.Style {
	style.XAlign = x
	return style
}

// printable returns the start of a user's text, as one line that XML can hold.
func printable(s string) string {
	const longest = 160
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, s))
	return string(runes[:min(len(runes), longest)])
}

// write draws a line of text, cut short if it is wider than room.
func write(c draw.Canvas, style text.Style, at vg.Point, s string, room vg.Length) {
	s = printable(s)
	for runes := []rune(s); len(runes) > 1 && style.Width(s) > room; s = string(runes) + "…" {
		runes = runes[:len(runes)-1]
	}
	c.FillText(style, at, s)
}
