package reader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"condp/internal/version"
	"condp/schemas/input"
)

// table is an open file of any format, seen as rows of cells.
type table struct {
	size       int64 // of the file, in bytes
	headers    []string
	grid       input.Grid        // the grid that the file declares, if any
	zones      map[string]string // and those of its timestamps, by header
	layout     *Layout           // set for .npz
	groups     []int64           // the rows in each row group, of Parquet
	titleRows  int               // how many rows above the header were skipped
	unitsRow   int               // the row below the header that was skipped, if any
	units      []string          // its cells
	end        *tableEnd         // set if notes may follow the rows
	sheet      string            // the one read, of a workbook that has several
	semicolons bool
	rows       rowReader
}

// rowReader reads the rows of a table.
type rowReader interface {
	// next returns a cell per header, valid until the next call, and the row's
	// number for messages. After the last row it returns io.EOF.
	next() (cells []cell, row int, err error)
	io.Closer
}

// format is a kind of file that can be read.
type format struct {
	name   string
	folder bool // whether a folder of such files is one table
	open   func(file *io.SectionReader, m input.Mapping) (*table, error)
}

var formats = map[string]format{
	".csv":     {"CSV", false, openPlainText},
	".tsv":     {"TSV", false, openPlainText},
	".txt":     {"text", false, openPlainText},
	".csv.gz":  {"CSV in gzip", false, openGzipText},
	".tsv.gz":  {"TSV in gzip", false, openGzipText},
	".txt.gz":  {"text in gzip", false, openGzipText},
	".xlsx":    {"an Excel workbook", false, openXLSX},
	".xlsm":    {"an Excel workbook", false, openXLSX},
	".parquet": {"Parquet", true, openParquet},
	".arrow":   {"Arrow IPC", true, openArrow},
	".arrows":  {"Arrow IPC", true, openArrow},
	".feather": {"Arrow IPC", true, openArrow},
	".ipc":     {"Arrow IPC", true, openArrow},
	".npz":     {"NumPy .npz", false, openNPZ},
}

func formatOf(path string) (format, bool) {
	f, ok := formats[strings.ToLower(extension(path))]
	return f, ok
}

// extension returns the likes of ".csv" and ".csv.gz".
func extension(path string) string {
	last := filepath.Ext(path)
	if strings.EqualFold(last, ".gz") {
		return filepath.Ext(strings.TrimSuffix(path, last)) + last
	}
	return last
}

func startsWith(file io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	n, _ := file.ReadAt(start, 0) // A failure will recur when the file is read.
	return string(start[:n]) == magic
}

// scan passes the table at path to start, and then each of its rows to visit.
// Either may be nil.
func scan(ctx context.Context, open FileOpener, path string, m input.Mapping, start func(*table), visit func([]cell, int) error) (err error) {
	file, size, err := open.Open(ctx, path)
	if err != nil {
		return unreachable(path, err)
	}
	defer closeInto(&err, file)
	if size == 0 {
		return &Error{File: path, Problem: "the file is empty", Advice: "Export or copy it again."}
	}
	f, _ := formatOf(path)
	var t *table
	if err := decode(path, f, func() (err error) {
		t, err = f.open(io.NewSectionReader(file, 0, size), m)
		return err
	}); err != nil {
		return err
	}
	defer func() {
		// A decompressor may report damage only as it closes.
		if closeErr := decode(path, f, t.rows.Close); err == nil {
			err = closeErr
		}
	}()
	t.size = size
	if start != nil {
		start(t)
	}
	if visit == nil {
		return nil
	}
	var cells []cell
	var row int
	next := func() (err error) {
		if cells, row, err = t.rows.next(); err == io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short.
			cells, err = nil, nil
		}
		return err
	}
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := decode(path, f, next); err != nil || cells == nil {
			return err
		}
		if err := visit(cells, row); err != nil {
			return err
		}
	}
}

// decode runs a step of a format's reader, and turns its failure into an
// *Error. The libraries that decode binary formats panic on some damaged files.
func decode(path string, f format, step func() error) (err error) {
	defer func() {
		cause := recover()
		if mistake, ok := cause.(*Error); ok {
			mistake.File, err = path, mistake
		} else if cause != nil {
			err = damaged(path, f, fmt.Sprint(cause))
		}
	}()
	if err = step(); err == nil {
		return nil
	}
	if mistake, ok := errors.AsType[*Error](err); ok {
		mistake.File = path
		return mistake
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	return damaged(path, f, err.Error())
}

func damaged(path string, f format, cause string) *Error {
	return &Error{
		File:    path,
		Problem: fmt.Sprintf("the file is cut short, damaged or not %s (%.120q)", f.name, cause),
		Advice:  "Export or copy it again, and check that its extension is right.",
	}
}

// unreachable blames the user for a file that is absent or forbidden. Any other
// failure may pass, and is returned as it is.
func unreachable(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Error{File: path, Problem: "there is no such file or folder", Advice: "Check the path."}
	case errors.Is(err, fs.ErrPermission):
		return &Error{File: path, Problem: "there is no permission to read it", Advice: "Check its owner and permissions."}
	}
	return err
}

// closeInto closes c, and keeps the first error.
func closeInto(err *error, c io.Closer) {
	if closeErr := c.Close(); *err == nil {
		*err = closeErr
	}
}

func checkColumns(n int) error {
	if n > MaxColumns {
		return &Error{
			Problem: fmt.Sprintf("there are %d columns, and the limit is %d", n, MaxColumns),
			Advice:  "Keep only the columns you need. A field goes in an .npz file or in list columns, with --grid.",
		}
	}
	return nil
}

// checkVersion reads the value of version.Key, which condp's own files have.
func checkVersion(text string, present bool) error {
	if err := version.CheckTable(text, present); err != nil {
		problem, advice, _ := strings.Cut(err.Error(), "\n")
		return &Error{Problem: "the file " + problem, Advice: advice}
	}
	return nil
}

// declaredGrid reads the value of GridKey.
func declaredGrid(text string, present bool) (input.Grid, error) {
	if !present {
		return input.Grid{}, nil
	}
	return ParseGrid(text)
}
