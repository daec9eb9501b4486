package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"pgregory.net/rapid"

	"condp/internal/calendar"
)

// texts returns what an SVG says, or an error if it is not well formed.
func texts(svg string) (all []string, err error) {
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		if text, ok := token.(xml.CharData); ok {
			all = append(all, string(text))
		}
	}
}

func TestTicksAreRoundAndDistinct(t *testing.T) {
	for _, c := range []struct {
		axis      Axis
		low, high float64
		want      string
	}{
		{Axis{}, -0.3, 0.31, "-0.2 0 0.2"},
		{Axis{}, 1000.01, 1000.04, "1000.01 1000.02 1000.03 1000.04"},
		{Axis{}, 0, 4e-7, "0 1e-7 2e-7 3e-7 4e-7"},
		{Axis{Whole: true}, 1, 3, "1 2 3"},
		{Axis{Log: true}, 0.01, 10, "0.01 0.1 1 10"},
		{Axis{Log: true}, 1e-16, 1, "1e-15 1e-12 1e-9 1e-6 1e-3 1"},
		{Axis{Log: true}, 0.013, 0.15, "0.02 0.05 0.1"},
		{Axis{Log: true}, 2, 5, "2 3 4 5"},
	} {
		s := c.axis.empty()
		s.include([]float64{c.low, c.high})
		var labels []string
		for _, tick := range s.padded().ticks(6) {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("from %v to %v the ticks are %s, want %s", c.low, c.high, got, c.want)
		}
	}
}

func TestDatesAreTickedByTheCalendar(t *testing.T) {
	axis := Axis{Label: "when", Calendar: calendar.Calendar{Unit: "d", Origin: new(time.Date(2023, 12, 20, 0, 0, 0, 0, time.UTC))}}
	for span, want := range map[[2]float64]string{
		{0.5, 0.5 + 1.0/24/60}: "when, 20 Dec 2023: 12:00:00 | 12:00:15 | 12:00:30 | 12:00:45 | 12:01:00",
		{0.5, 1.5}:             "when, 20 Dec 2023 to 21 Dec 2023: 12:00 | 18:00 | 21 Dec | 06:00 | 12:00",
		{0, 4}:                 "when, 2023: 20 Dec | 21 Dec | 22 Dec | 23 Dec | 24 Dec",
		{0, 30}:                "when, 2023 to 2024: 25 Dec | 1 Jan | 8 Jan | 15 Jan",
		{40, 160}:              "when, 2024: Feb | Mar | Apr | May | Jun",
		{-200, 200}:            "when: Jul | Oct | 2024 | Apr | Jul",
		{-15000, 0}:            "when: 1990 | 2000 | 2010 | 2020",
		{0, 4e7}:               "when: 0 | 1e7 | 2e7 | 3e7 | 4e7",
	} {
		s := scale{axis, span[0], span[1]}.padded()
		labels := lo.Map(s.ticks(6), func(at tick, _ int) string { return at.label })
		if got := s.label(6) + ": " + strings.Join(labels, " | "); got != want {
			t.Errorf("%v:\ngot  %s\nwant %s", span, got, want)
		}
	}
}

func TestAnyNumbersGiveAValidDrawing(t *testing.T) {
	awkward := []float64{0, 1, 1 + 1e-15, -1, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -9e299, 9e299, 5e-324, 1e-305}
	numbers := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(awkward), rapid.Float64()), 4, 4)
	rapid.Check(t, func(t *rapid.T) {
		x, y, z := numbers.Draw(t, "x"), numbers.Draw(t, "y"), numbers.Draw(t, "z")
		svg := Figure{Columns: 2, Panels: []Panel{
			{
				X: Axis{Log: rapid.Bool().Draw(t, "log x")}, Y: Axis{Log: rapid.Bool().Draw(t, "log y")}, Divider: &z[0], Shading: Sequential("", z),
				Series: []Series{{Style: Distinct(0), X: x, Y: y, Shades: z}, {Style: Distinct(8), X: x, Y: z, Lower: y, Upper: z, Loose: true}},
			},
			{Field: &Field{2, 2, z}, Shading: Diverging("", z)},
		}}.SVG()
		if _, err := texts(svg); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(svg) {
			if !strings.HasPrefix(line, "<image") && (strings.Contains(line, "NaN") || strings.Contains(line, "Inf")) {
				t.Fatal(line)
			}
		}
	})
}

func TestNamesStayText(t *testing.T) {
	const name = `</text><b>&"fill:none;stroke:#000000`
	got, err := texts(Figure{Title: "a\x00b\xff", Columns: 2, Panels: []Panel{{Title: name}}}.SVG())
	if err != nil || !slices.Contains(got, name) || !slices.Contains(got, "a b�") {
		t.Errorf("the drawing says %q, with the error %v", got, err)
	}
}

func TestAFieldHasXToTheRightAndYUpwards(t *testing.T) {
	values := []float64{0, 0, 0, 0, 0, 1} // at x = 1, y = 2
	shading := Sequential("", values)
	img := shading.image(Field{2, 3, values})
	if right := img.Bounds().Max.X - 1; img.At(right, 0) != shading.colour(1) || img.At(0, 0) != shading.colour(0) || img.At(right, img.Bounds().Max.Y-1) != shading.colour(0) {
		t.Error("the greatest value is not in the top right corner alone")
	}
}

func TestAPNGShowsItsSeries(t *testing.T) {
	var file bytes.Buffer
	line := Series{Style: Style{Colour: Green, Line: Solid}, X: []float64{0, 1}, Y: []float64{0, 1}}
	if err := (Figure{Columns: 2, Panels: []Panel{{Series: []Series{line}}}}).WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	_, green, _, _ := colours[Green].RGBA()
	for y := range img.Bounds().Dy() {
		if r, g, _, _ := img.At(img.Bounds().Dx()/2, y).RGBA(); r == 0 && g == green {
			return
		}
	}
	t.Error("no green line crosses the middle")
}
