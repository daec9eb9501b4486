package transforms

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/store"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&listFn{})
	beam.RegisterDoFn(&readFn{})
	for _, row := range []any{
		table.Alternative{}, table.Assessment{}, table.Candidate{}, table.Coefficient{}, table.Constant{},
		table.Diagnostic{}, table.Embedding{}, table.Estimate{}, table.Formula{},
		table.Health{}, table.HeldOut{}, table.Hindcast{}, table.Likelihood{}, table.Parameter{}, table.Population{},
		table.Predictability{}, table.Projection{}, table.Rate{},
		table.Residual{}, table.Round{}, table.Score{}, table.Summary{}, table.Trend{}, table.Validation{}, table.Backtest{}, table.Verdict{},
	} {
		beam.RegisterType(reflect.TypeOf(row))
	}
}

// Read returns a PCollection<Row> of a table: one of a run, of 'condp forecast', or of [Write].
// Row is its type in package table. A table that is not complete fails the job.
func Read[Row any](s beam.Scope, from table.Table) beam.PCollection {
	s = s.Scope("condp.Read")
	row := reflect.TypeFor[Row]()
	parts := beam.Reshuffle(s, beam.ParDo(s, &listFn{table.Table(forWorkers(string(from)))}, beam.Impulse(s)))
	return beam.ParDo(s, &readFn{beam.EncodedType{T: row}}, parts, beam.TypeDefinition{Var: beam.XType, T: row})
}

type listFn struct{ Table table.Table }

func (f *listFn) ProcessElement(ctx context.Context, _ []byte, emit func(string)) error {
	if err := store.Check(string(f.Table)); err != nil {
		return err
	}
	if whole, err := f.Table.Committed(ctx); err != nil || !whole {
		return cmp.Or(err, fmt.Errorf("%s is no complete table, as it has no %s", f.Table, partfile.Marker))
	}
	parts, err := f.Table.Parts(ctx)
	for _, part := range parts {
		emit(part)
	}
	return err
}

type readFn struct{ Row beam.EncodedType }

func (f *readFn) ProcessElement(ctx context.Context, path string, emit func(beam.X)) error {
	file, err := partfile.Open(ctx, path)
	if err != nil {
		return err
	}
	// An absent column would be read as zeros. The table of 'condp forecast' has no keys, and one of the first release does not say what is ahead.
	schema, keys := parquet.SchemaOf(reflect.Zero(f.Row.T).Interface()), parquet.SchemaOf(table.Cell{})
	for _, field := range schema.Fields() {
		named := func(other parquet.Field) bool { return other.Name() == field.Name() }
		if field.Required() && field.Name() != "ahead" && !slices.ContainsFunc(slices.Concat(file.Schema().Fields(), keys.Fields()), named) {
			return fmt.Errorf("%s has no rows of %v, as it lacks the column %s", path, f.Row.T, field.Name())
		}
	}
	rows := parquet.NewReader(file, schema)
	defer rows.Close()
	for range file.NumRows() {
		row := reflect.New(f.Row.T)
		if err := rows.Read(row.Interface()); err != nil {
			return store.Damaged(path, err)
		}
		emit(row.Elem().Interface())
	}
	return nil
}

// forWorkers returns a path that does not depend on the working folder.
func forWorkers(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && !store.IsRemote(path) {
		return absolute
	}
	return path
}
