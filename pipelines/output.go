package pipelines

import (
	"cmp"
	"context"
	"os"
	"slices"

	"condp/internal/partfile"
	"condp/internal/store"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/report"
	"condp/schemas/fault"
	"condp/schemas/output"
	"condp/schemas/table"
)

// outputWriter starts the names of the parts in a folder of forecasts.
const outputWriter = "forecast"

type addForecasts = func(...output.Forecast) error

// An addPart takes the forecasts of one part after another, each from a function that adds them.
type addPart = func(fill func(addForecasts) error) error

func isFolder(out string) bool { return os.IsPathSeparator(out[len(out)-1]) }

func isOutputPart(name string) bool {
	writer, _ := partfile.WriterOf(name)
	return writer == outputWriter || name == partfile.Marker || store.IsTemporary(name)
}

// checkOutputs refuses paths that a forecast and its plot cannot be written to, or only at a loss.
func checkOutputs(ctx context.Context, d driver.Driver, q Question) error {
	if q.Plot != "" {
		err := cmp.Or(report.CheckPlot(q.Plot), driver.CheckOutsideRuns(ctx, "--plot", q.Plot))
		if err := cmp.Or(err, checkReplaceable(ctx, d, "--plot", q.Plot, "plot", report.IsPlot)); err != nil {
			return err
		}
	}
	if err := driver.CheckOutsideRuns(ctx, "--out", d.Out); err != nil {
		return err
	}
	if !isFolder(d.Out) {
		if err := output.Check(d.Out, q.Samples); err != nil {
			return err
		}
		return checkReplaceable(ctx, d, "--out", d.Out, "forecast", output.IsForecast)
	}
	names, err := store.List(ctx, d.Out)
	for _, name := range names {
		if !isOutputPart(name) {
			return fault.Inputf("%s holds other files than forecasts, such as %s\nGive --out a new or empty folder.", d.Out, name)
		}
		if _, isPart := partfile.WriterOf(name); isPart && err == nil {
			err = checkReplaceable(ctx, d, "--out", store.Join(d.Out, name), "forecast", output.IsForecast)
		}
	}
	return fault.Input(err)
}

// checkReplaceable refuses a file that has content, unless it is of our own kind or --overwrite is given.
func checkReplaceable(ctx context.Context, d driver.Driver, flag, path, kind string, isOwn func(context.Context, string) (bool, error)) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fault.Inputf("%s is no ordinary file\nUse another %s.", path, flag)
	}
	if exists, err := store.Exists(ctx, path); err != nil || !exists || d.Overwrite {
		return err
	}
	if _, size, err := store.Tail(ctx, path, 0); err != nil || size == 0 {
		return err
	}
	if own, err := isOwn(ctx, path); err != nil || own {
		return err
	}
	return fault.Inputf("%s is not a %s as condp writes one, and would be lost\nUse another %s, or --overwrite to replace it.", path, kind, flag)
}

// writeOutput replaces a file, or a table of Parquet parts, with the forecasts that fill adds.
// After an error some parts may be left, but they count for nothing without their marker.
func writeOutput(ctx context.Context, out string, o output.Options, fill func(addPart) error) error {
	if !isFolder(out) {
		return output.Write(ctx, out, o, func(add addForecasts) error {
			return fill(func(fillPart func(addForecasts) error) error { return fillPart(add) })
		})
	}
	t, parts := table.Table(out), 0
	earlier, err := t.Parts(ctx, outputWriter)
	if err != nil {
		return err
	}
	ctx = store.Claim{Denied: store.Denied(earlier...)}.Guard(ctx)
	err = fill(func(fillPart func(addForecasts) error) error {
		path := t.PartOf(outputWriter, parts)
		if parts++; parts == 1 {
			// The first part stays until it is replaced, so that the folder always shows how private it is.
			others := slices.DeleteFunc(earlier, func(other string) bool { return other == path })
			if err := t.Reopen(ctx); err != nil {
				return err
			}
			if err := store.Remove(ctx, others...); err != nil {
				return err
			}
		}
		return output.Write(ctx, path, o, fillPart)
	})
	if err != nil {
		return err
	}
	return t.Commit(ctx)
}
