package shuffle

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/schemas/fault"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Record]())
	beam.RegisterDoFn(&sortFn{})
	beam.RegisterDoFn(joinFn)
	register.Emitter1[Record]()
	register.Emitter2[string, Record]()
	register.Iter1[Record]()
}

// Group takes a PCollection<Record>, and returns one with a single record for each name.
func Group(s beam.Scope, records beam.PCollection) beam.PCollection {
	s = s.Scope("Group")
	sorted, keyed := beam.ParDo2(s, &sortFn{direct: true}, records)
	return beam.Flatten(s, sorted, beam.ParDo(s, joinFn, beam.GroupByKey(s, keyed)))
}

// A sortFn does all the grouping on the direct runner. On any other it only gives each record its key.
type sortFn struct {
	// direct tells the two apart, as it is lost when a DoFn is sent to a worker. The direct
	// runner calls the very value that it was given, with all the elements in one bundle.
	direct bool
	sorter Sorter
}

func (f *sortFn) ProcessElement(r Record, _ func(Record), key func(string, Record)) error {
	if f.direct {
		return fault.Seal(f.sorter.Add(r))
	}
	key(r.Name, Record{Size: r.Size, Data: r.Data})
	return nil
}

func (f *sortFn) FinishBundle(ctx context.Context, emit func(Record), _ func(string, Record)) error {
	return fault.Seal(f.sorter.Each(func(r Record) error {
		emit(r)
		return ctx.Err()
	}))
}

func (f *sortFn) Teardown() error { return f.sorter.Close() }

func joinFn(name string, next func(*Record) bool) Record {
	joined := Record{Name: name}
	for r := (Record{}); next(&r); {
		joined.join(r)
	}
	return joined
}
