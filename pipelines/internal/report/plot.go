package report

import (
	"context"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"condp/internal/dataset"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/pipelines/internal/chart"
	"condp/schemas/fault"
	"condp/schemas/input"
)

// A Plot is the picture of one trajectory's forecast, or of several scenarios'.
type Plot struct {
	Forecasts  []output.Forecast
	Derived    []string           // the names that they have after the channels
	Measured   dataset.Trajectory // of the first
	GivenUntil *float64           // later measurements were withheld
	Level      float64
	Layout     dataset.Layout
	Mapping    input.Mapping
}

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

// CheckPlot refuses a path that a plot cannot be written to.
func CheckPlot(file string) error {
	if extension(file) != ".png" && extension(file) != ".svg" {
		return fault.Inputf("--plot is %s, but must end in .png or .svg", file)
	}
	return store.Check(file)
}

// IsPlot reports whether condp drew the picture in a file.
func IsPlot(ctx context.Context, file string) (bool, error) {
	content, err := store.Read(ctx, file)
	return chart.IsFigure(content), err
}

// Write draws the plot in the format that a file's name asks for.
func (p Plot) Write(ctx context.Context, file string) error {
	return store.Write(ctx, file, func(w io.Writer) error {
		if extension(file) == ".png" {
			return p.figure().WritePNG(w)
		}
		_, err := io.WriteString(w, p.figure().SVG())
		return err
	})
}

func (p Plot) figure() chart.Figure {
	points := p.pointsOf(p.Forecasts[0])
	k := sketch{layout: predict.Widened(p.Layout, p.Derived), mapping: p.Mapping, level: p.Level}
	if p.Layout.Grid.IsField() { // Any measurement serves as its truth.
		points = withMeasured(points, p.Layout, p.Measured, math.Inf(-1))
		return k.fieldFigure(example{points: where(points, func(at point) bool { return slices.Contains(p.Forecasts[0].Times, at.time) })})
	}
	givenUntil := math.Inf(1)
	if p.GivenUntil != nil {
		givenUntil = *p.GivenUntil
	}
	if len(p.Forecasts) > 1 {
		return p.scenarioFigure(k, withMeasured(nil, p.Layout, p.Measured, givenUntil))
	}
	ex := example{points: withRecentPast(withMeasured(points, p.Layout, p.Measured, givenUntil), mostPoints/2)}
	panels := k.panels(ex)
	for i := range panels {
		panels[i].Title = strings.TrimPrefix(panels[i].Title, k.title(ex)) // which the figure has
	}
	return figureOf("Forecast, "+k.title(ex), panels)
}
