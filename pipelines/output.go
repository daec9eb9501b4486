package pipelines

import (
	"context"
	"strings"

	"condp/schemas/export"
	"condp/schemas/fault"
	"condp/schemas/store"
	"condp/schemas/table"
)

// outputWriter starts the names of the parts in a folder of forecasts.
const outputWriter = "forecast"

// An addForecasts takes those of one part after another.
type addForecasts = func(...export.Forecast) error

func isFolder(out string) bool { return strings.HasSuffix(out, "/") }

func isOutputPart(name string) bool {
	return store.IsTemporary(name) || table.OwnedBy(outputWriter, name)
}

// checkOutput refuses a path that forecasts cannot be written to.
func checkOutput(ctx context.Context, out string, samples int) error {
	if !isFolder(out) {
		return export.Check(out, samples)
	}
	names, err := store.List(ctx, out)
	for _, name := range names {
		if !isOutputPart(name) {
			return fault.Inputf("%s holds other files than forecasts, such as %s\nGive --out a new or empty folder.", out, name)
		}
	}
	return fault.Input(err)
}

// writeOutput replaces a file, or a table of Parquet parts, with the forecasts that fill adds.
// After an error some parts may be left, but they count for nothing without their marker.
func writeOutput(ctx context.Context, out string, o export.Options, fill func(addForecasts) error) error {
	if !isFolder(out) {
		return export.Write(ctx, out, o, fill)
	}
	t, parts := table.Table(out), 0
	err := fill(func(forecasts ...export.Forecast) error {
		if parts++; parts == 1 {
			// Names are swept in order, so the marker goes before any part does.
			if err := store.Sweep(ctx, out, isOutputPart); err != nil {
				return err
			}
		}
		return export.Write(ctx, t.PartOf(outputWriter, parts-1), o, func(add addForecasts) error { return add(forecasts...) })
	})
	if err != nil {
		return err
	}
	return t.Commit(ctx)
}
