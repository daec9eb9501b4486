package reader_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/arrio"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/parquet-go/parquet-go"
	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/internal/gather"
	"condp/internal/reader"
	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/schemas/input"
)

// files is an Opener of contents by path.
type files map[string]string

func (f files) List(_ context.Context, path string) ([]string, bool, error) {
	var entries []string
	for name := range f {
		if rest, ok := strings.CutPrefix(name, path+"/"); ok {
			entry, _, _ := strings.Cut(rest, "/")
			entries = append(entries, path+"/"+entry)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries), entries != nil, nil
}

type memoryFile struct{ *strings.Reader }

func (memoryFile) Close() error { return nil }

func (f files) Open(_ context.Context, path string) (store.File, int64, error) {
	content, ok := f[path]
	if !ok {
		return nil, 0, fs.ErrNotExist
	}
	return memoryFile{strings.NewReader(content)}, int64(len(content)), nil
}

// read returns the rows of the paths, by default all the files, each printed as
// "env traj time [values] [drivers]".
func (f files) read(m input.Mapping, paths ...string) (*reader.Source, []string, error) {
	if paths == nil {
		paths = slices.Sorted(maps.Keys(f))
	}
	source, err := reader.Open(context.Background(), paths, m, f)
	if err != nil {
		return nil, nil, err
	}
	// The rows are read as a worker reads them.
	copied := must(reader.Decode(must(source.Encode()), f))
	var rows []string
	var envs shuffle.Joiner
	err = copied.Each(context.Background(), func(r reader.Row) error {
		var values []any
		for _, v := range r.Values {
			values = append(values, v)
			if censor.Is(v) {
				values[len(values)-1] = censor.Format(v, 11)
			}
		}
		rows = append(rows, strings.TrimSuffix(fmt.Sprintf("%s %s %v %v %v", r.Env, r.Traj, r.Time, values, r.Drivers), " []"))
		envs.Add(shuffle.Record{Name: r.Env, Data: gather.Pack(nil, r)})
		return nil
	})
	var totals gather.Totals
	for _, env := range envs.Drain() {
		_, mistake := totals.Environment(copied, env.Name, env.Data)
		err = cmp.Or(err, mistake)
	}
	return source, rows, cmp.Or(err, totals.Fillers.Check(copied))
}

// reporter is what *testing.T and *rapid.T share.
type reporter interface {
	Helper()
	Fatalf(string, ...any)
}

// wantRows checks the rows, given with " | " between them.
func (f files) wantRows(t reporter, m input.Mapping, want string) *reader.Source {
	t.Helper()
	source, rows, err := f.read(m)
	if got := strings.Join(rows, " | "); err != nil || got != want {
		t.Fatalf("got %s, %v\nwant %s", got, err, want)
	}
	return source
}

// wantRefusal checks that reading the files is a mistake with all these phrases.
func (f files) wantRefusal(t reporter, m input.Mapping, phrases ...string) {
	t.Helper()
	_, _, err := f.read(m)
	wantMistake(t, err, phrases...)
}

// wantMistake checks that err is a short *reader.Error with all these phrases.
func wantMistake(t reporter, err error, phrases ...string) {
	t.Helper()
	mistake, ok := errors.AsType[*reader.Error](err)
	if !ok || mistake.Advice == "" || strings.Count(err.Error(), "\n") != 1 {
		t.Fatalf("got %T %v, want an *reader.Error of two lines", err, err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("%q is not in: %v", phrase, err)
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func parquetFile[T any](rows []T, options ...parquet.WriterOption) string {
	var b bytes.Buffer
	check(parquet.Write(&b, rows, options...))
	return b.String()
}

// seekable gives ipc.NewFileWriter the position that it asks for.
type seekable struct{ bytes.Buffer }

func (s *seekable) Seek(int64, int) (int64, error) { return int64(s.Len()), nil }

// arrowFile writes a record batch for each JSON array of rows.
func arrowFile(fields []arrow.Field, metadata map[string]string, batches ...string) string {
	pairs := arrow.MetadataFrom(metadata)
	schema := arrow.NewSchema(fields, &pairs)
	var b seekable
	w := must(ipc.NewFileWriter(&b, ipc.WithSchema(schema)))
	writeBatches(w, schema, batches)
	return b.String()
}

// arrowStream is like arrowFile, for the stream format.
func arrowStream(fields []arrow.Field, batches ...string) string {
	schema := arrow.NewSchema(fields, nil)
	var b bytes.Buffer
	writeBatches(ipc.NewWriter(&b, ipc.WithSchema(schema)), schema, batches)
	return b.String()
}

func writeBatches(w interface {
	arrio.Writer
	io.Closer
}, schema *arrow.Schema, batches []string) {
	for _, batch := range batches {
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(batch))
		check(err)
		check(w.Write(record))
	}
	check(w.Close())
}

var price = arrow.Field{Name: "price", Type: &arrow.Decimal256Type{Precision: 5, Scale: 2}}

// withDecimal64 changes the width of price in a schema, as this Arrow cannot write a decimal64.
func withDecimal64(content string) string {
	const scaleAndPrecision = "\x02\x00\x00\x00\x05\x00\x00\x00"
	return strings.ReplaceAll(content, "\x00\x01\x00\x00"+scaleAndPrecision, "\x40\x00\x00\x00"+scaleAndPrecision)
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, text))
	check(w.Close())
	return b.String()
}

// npy encodes an array whose elements are given in the order stored.
func npy(dtype string, fortran bool, shape string, elements any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, map[bool]string{false: "False", true: "True"}[fortran], shape)
	b := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	var order binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	return string(must(binary.Append(append(b, header...), order, elements)))
}

func npzFile(method uint16, arrays map[string]string) string {
	return zipFile(method, lo.MapKeys(arrays, func(_, name string) string { return name + ".npy" }))
}

func zipFile(method uint16, entries map[string]string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		must(must(w.CreateHeader(&zip.FileHeader{Name: name, Method: method})).Write([]byte(entries[name])))
	}
	check(w.Close())
	return b.String()
}

// twoTimes returns an .npz file of x at the times 0 and 0.5.
func twoTimes(x string) string {
	return npzFile(zip.Deflate, map[string]string{"X": x, "t": npy("<f8", false, "2,", []float64{0, 0.5})})
}
