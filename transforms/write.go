package transforms

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/internal/work"
	"condp/schemas/table"
)

// writer starts the names of the parts that [Write] writes.
const writer = "rows"

func init() {
	beam.RegisterDoFn(&keyFn{})
	beam.RegisterDoFn(&vacancyFn{})
	beam.RegisterDoFn(&writeFn{})
	beam.RegisterDoFn(&commitFn{})
}

// Write writes a collection of one of package table's types, or of [Reject], as a table of Parquet parts. Those are sorted by
// environment and then by their columns, so the files are the same on every runner. The table counts once it has its _SUCCESS.
//
// It replaces nothing: the job fails unless the folder is new, empty, or holds only what a Write that was stopped has left.
func Write(s beam.Scope, to table.Table, rows beam.PCollection) {
	row := beam.EncodedType{T: rows.Type().Type()}
	if row.T.Kind() != reflect.Struct {
		panic(fmt.Sprintf("transforms.Write takes a collection of structs, not of %v", row.T))
	}
	expect("Write", rows, row.T)
	s, to = s.Scope("condp.Write"), table.Table(forWorkers(string(to)))
	vacant := beam.ParDo(s, &vacancyFn{to}, beam.Impulse(s))
	written := beam.ParDo(s, &writeFn{Table: to, Row: row}, inParts(s, beam.ParDo(s, &keyFn{Row: row}, rows)))
	beam.ParDo0(s, &commitFn{to}, beam.GroupByKey(s, beam.AddFixedKey(s, beam.Flatten(s, vacant, written))))
}

// A vacancyFn refuses a folder at the job's start. What it emits has a table committed even if it gets no rows.
type vacancyFn struct{ Table table.Table }

func (f *vacancyFn) ProcessElement(ctx context.Context, _ []byte) (string, error) {
	return "", checkVacant(ctx, f.Table)
}

func checkVacant(ctx context.Context, t table.Table) error {
	if err := store.Check(string(t)); err != nil {
		return err
	}
	names, err := store.List(ctx, string(t))
	for _, name := range names {
		if by, _ := partfile.WriterOf(name); by != writer && !store.IsTemporary(name) {
			return fmt.Errorf("%s holds %s already; write to a new or empty folder", t, name)
		}
	}
	return err
}

type keyFn struct {
	Row     beam.EncodedType
	encoder beam.ElementEncoder
}

func (f *keyFn) Setup() { f.encoder = beam.NewElementEncoder(f.Row.T) }

func (f *keyFn) ProcessElement(row beam.X) (shuffle.Record, error) {
	name := ""
	if env := reflect.Indirect(reflect.ValueOf(row).FieldByName("Env")); env.Kind() == reflect.String {
		name = strings.ToValidUTF8(env.String(), "?") // as a runner's keys must be
	}
	return recordOf(f.encoder, name, row)
}

type writeFn struct {
	Table   table.Table
	Row     beam.EncodedType
	checked bool // the folder
}

func (f *writeFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(string)) error {
	if !f.checked {
		if err := checkVacant(ctx, f.Table); err != nil {
			return err
		}
		f.checked = true
	}
	err := parts.Each(ctx, func(ctx context.Context, part int) error { return f.write(ctx, part, parts.Rows(part)) })
	if err != nil {
		return unsealed(err)
	}
	for part := parts.Span.From; part < parts.Span.To; part++ {
		emit(f.Table.PartOf(writer, part))
	}
	return nil
}

func (f *writeFn) write(ctx context.Context, part int, records []shuffle.Record) error {
	decoder := beam.NewElementDecoder(f.Row.T)
	return partfile.Write(ctx, f.Table.PartOf(writer, part), func(w io.Writer, options ...parquet.WriterOption) error {
		file := parquet.NewWriter(w, append(options, parquet.SchemaOf(reflect.Zero(f.Row.T).Interface()))...)
		for _, r := range records {
			rows, err := rowsOf[any](decoder, r)
			slices.SortFunc(rows, func(a, b any) int { return compareRows(reflect.ValueOf(a), reflect.ValueOf(b)) })
			for i := 0; i < len(rows) && err == nil; i++ {
				err = file.Write(rows[i])
			}
			if err != nil {
				return err
			}
		}
		return file.Close()
	})
}

// A commitFn deletes the parts that an earlier attempt has left beyond this one's, and declares the table complete.
type commitFn struct{ Table table.Table }

func (f *commitFn) ProcessElement(ctx context.Context, _ int, next func(*string) bool) error {
	written := map[string]bool{}
	for path := ""; next(&path); {
		written[path] = true
	}
	parts, err := f.Table.Parts(ctx, writer)
	if err == nil {
		err = store.Remove(ctx, slices.DeleteFunc(parts, func(path string) bool { return written[path] })...)
	}
	if err != nil {
		return err
	}
	return f.Table.Commit(ctx)
}
