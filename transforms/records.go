package transforms

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/internal/work"
	"condp/schemas/fault"
)

// partRows is about how many rows a part has: enough to fill a model's batches, and few enough to share the work.
const partRows = 1 << 15

// inParts joins a PCollection<shuffle.Record> by environment, and cuts it into a PCollection<work.Batch>.
func inParts(s beam.Scope, records beam.PCollection) beam.PCollection {
	return work.Cut(s, shuffle.Group(s, records), partRows, store.Claim{})
}

// expect panics unless a transform can take a collection as one of rows of a type.
func expect(transform string, rows beam.PCollection, want reflect.Type) {
	if got := rows.Type().Type(); got != want {
		panic(fmt.Sprintf("transforms.%s takes a collection of %v, not of %v", transform, want, got))
	}
	if rows.WindowingStrategy().Fn.Kind != window.GlobalWindows {
		panic("transforms." + transform + " takes a collection in the global window")
	}
}

// recordOf returns some of an environment's rows as a record.
func recordOf[Row any](encoder beam.ElementEncoder, env string, rows ...Row) (shuffle.Record, error) {
	var data bytes.Buffer
	for _, row := range rows {
		if err := encoder.Encode(row, &data); err != nil {
			return shuffle.Record{}, err
		}
	}
	return shuffle.Record{Name: env, Size: len(rows), Data: data.Bytes()}, nil
}

// rowsOf undoes recordOf, after any joining.
func rowsOf[Row any](decoder beam.ElementDecoder, r shuffle.Record) ([]Row, error) {
	rows, data := make([]Row, r.Size), bytes.NewReader(r.Data)
	for i := range rows {
		row, err := decoder.Decode(data)
		if err != nil {
			return nil, err
		}
		rows[i] = row.(Row)
	}
	return rows, nil
}

// compareRows orders two values of one type, a struct by its fields in turn. Nil comes first.
func compareRows(a, b reflect.Value) (order int) {
	switch a.Kind() {
	case reflect.Struct:
		for i := 0; i < a.NumField() && order == 0; i++ {
			order = compareRows(a.Field(i), b.Field(i))
		}
		return order
	case reflect.Slice:
		for i := 0; i < min(a.Len(), b.Len()) && order == 0; i++ {
			order = compareRows(a.Index(i), b.Index(i))
		}
		return cmp.Or(order, cmp.Compare(a.Len(), b.Len()))
	case reflect.Pointer:
		if a.IsNil() || b.IsNil() {
			return compareRows(reflect.ValueOf(!a.IsNil()), reflect.ValueOf(!b.IsNil()))
		}
		return compareRows(a.Elem(), b.Elem())
	case reflect.String:
		return strings.Compare(a.String(), b.String())
	case reflect.Float32, reflect.Float64:
		return cmp.Or(cmp.Compare(a.Float(), b.Float()), cmp.Compare(math.Float64bits(a.Float()), math.Float64bits(b.Float())))
	case reflect.Int, reflect.Int32, reflect.Int64:
		return cmp.Compare(a.Int(), b.Int())
	}
	return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

// unsealed returns an error of a user's pipeline without what only a command's driver reads in it.
func unsealed(err error) error { return cmp.Or(fault.Unseal(err), err) }
