package chart

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// These two tell our files from a user's own pictures.
const (
	svgStyle = `style="color:#1c2128;background:#fff"`
	pngMark  = "tEXtSoftware\x00condp"
)

// SVG returns the whole figure as a file, black on white.
func (f Figure) SVG() string {
	width, height, paint := f.layout()
	return svg(width, height, f.Title, svgStyle, paint)
}

// PanelSVG returns one panel as an element of a page, whose text colour it takes.
func (f Figure) PanelSVG(i int) string {
	p := f.Panels[i]
	return svg(f.panelWidth(), panelHeight, strings.TrimSuffix(f.Title+": "+p.Title, ": "), `role="img"`, p.draw)
}

// KeySVG returns a sample of the series, as an element of a page's legend.
func (s Series) KeySVG() string {
	return svg(keyWidth, lineHeight, "", `aria-hidden="true"`, s.drawKey)
}

// WritePNG writes the whole figure, with two dots to a pixel.
func (f Figure) WritePNG(w io.Writer) error {
	width, height, paint := f.layout()
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(2*int(vg.Inch)))
	paint(draw.New(canvas))
	var file bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: canvas}).WriteTo(&file); err != nil {
		return err
	}
	// Go's encoder writes no text, so the chunk is put in before the last, which is empty.
	const emptyChunk = 12
	end := file.Len() - emptyChunk
	text := binary.BigEndian.AppendUint32(nil, uint32(len(pngMark)-len("tEXt")))
	text = binary.BigEndian.AppendUint32(append(text, pngMark...), crc32.ChecksumIEEE([]byte(pngMark)))
	_, err := w.Write(slices.Concat(file.Bytes()[:end], text, file.Bytes()[end:]))
	return err
}

// IsFigure reports whether a file's content came from [Figure.SVG] or [Figure.WritePNG].
func IsFigure(content []byte) bool {
	start, _, _ := bytes.Cut(content, []byte(">"))
	return bytes.HasPrefix(start, []byte("<svg xmlns")) && bytes.Contains(start, []byte(svgStyle)) || bytes.Contains(content, []byte(pngMark))
}

func svg(width, height vg.Length, title, attributes string, paint func(draw.Canvas)) string {
	canvas := vgsvg.New(width, height)
	paint(draw.New(canvas))
	var out strings.Builder
	_, _ = canvas.WriteTo(&out) // a Builder does not fail
	_, body, _ := strings.Cut(out.String(), "<g ")
	// Each pattern holds a quotation mark, which is escaped in a user's text.
	body = strings.NewReplacer(
		`"fill:none;stroke:#000000`, `"fill:none;stroke:currentColor`,
		`"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`, `"`,
		`xlink:href="data:image/jpg`, `preserveAspectRatio="none" href="data:image/png`,
	).Replace(body)
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%v" height="%v" viewBox="0 0 %[1]v %[2]v" %s fill="currentColor" `+
		`stroke-linejoin="round" font-family="Liberation Sans, Arial, Helvetica, sans-serif"><title>%s</title><g %s`,
		width.Points(), height.Points(), attributes, html.EscapeString(printable(title)), body)
}
