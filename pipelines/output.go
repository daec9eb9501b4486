package pipelines

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"condp/schemas/export"
	"condp/schemas/fault"
	"condp/schemas/store"
	"condp/schemas/table"
)

// An output takes the forecasts of one part after another.
type output interface {
	write(ctx context.Context, part int, forecasts []export.Forecast) error
	commit(ctx context.Context) error
	// Abort discards what was not committed.
	Abort() error
}

func isFolder(out string) bool { return strings.HasSuffix(out, "/") }

// checkOutput refuses a path that forecasts cannot be written to.
func checkOutput(ctx context.Context, out string) error {
	if !isFolder(out) {
		return export.Check(out)
	}
	names, err := store.List(ctx, out)
	for _, name := range names {
		if !isOutputPart(name) {
			return fault.Inputf("%s holds other files than forecasts, such as %s\nGive --out a new or empty folder.", out, name)
		}
	}
	return fault.Input(err)
}

func newOutput(out string, o export.Options) (output, error) {
	if isFolder(out) {
		return partsOutput{table.Table(out), o}, nil
	}
	if store.IsRemote(out) {
		return newUploadOutput(out, o)
	}
	writer, err := export.Create(out, o)
	return fileOutput{writer}, err
}

type fileOutput struct{ *export.Writer }

func (f fileOutput) write(_ context.Context, _ int, forecasts []export.Forecast) error {
	for _, forecast := range forecasts {
		if err := f.Write(forecast); err != nil {
			return err
		}
	}
	return nil
}

func (f fileOutput) commit(context.Context) error { return f.Close() }

// An uploadOutput is one object, which is written as a local file first.
type uploadOutput struct {
	fileOutput
	local, remote string
}

func newUploadOutput(out string, o export.Options) (output, error) {
	folder, err := os.MkdirTemp("", "condp-forecast-")
	if err != nil {
		return nil, err
	}
	local := filepath.Join(folder, "forecast"+path.Ext(out))
	writer, err := export.Create(local, o)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return uploadOutput{fileOutput{writer}, local, out}, nil
}

func (u uploadOutput) commit(ctx context.Context) error {
	if err := u.Close(); err != nil {
		return err
	}
	file, size, err := store.Opener{}.Open(ctx, u.local)
	if err != nil {
		return err
	}
	return errors.Join(store.Upload(ctx, u.remote, io.NewSectionReader(file, 0, size)), file.Close())
}

func (u uploadOutput) Abort() error {
	return errors.Join(u.fileOutput.Abort(), os.RemoveAll(filepath.Dir(u.local)))
}

// A partsOutput is a table of Parquet parts, which replaces an earlier one.
type partsOutput struct {
	table   table.Table
	options export.Options
}

const outputWriter = "forecast"

func isOutputPart(name string) bool {
	return store.IsTemporary(name) || table.OwnedBy(outputWriter, name)
}

func (p partsOutput) write(ctx context.Context, part int, forecasts []export.Forecast) error {
	if part == 0 {
		// Names are swept in order, so the marker goes before any part does.
		if err := store.Sweep(ctx, string(p.table), isOutputPart); err != nil {
			return err
		}
	}
	return store.Write(ctx, p.table.PartOf(outputWriter, part), func(w io.Writer) error {
		return export.WriteParquet(w, p.options, forecasts)
	})
}

func (p partsOutput) commit(ctx context.Context) error { return p.table.Commit(ctx) }

// Abort leaves the parts, as they count for nothing without their marker.
func (partsOutput) Abort() error { return nil }
