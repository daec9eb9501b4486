package shuffle

import (
	"context"
	"errors"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/schemas/fault"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Record]())
	beam.RegisterDoFn(&holdFn{})
	beam.RegisterDoFn(&joinFn{})
	register.Emitter1[Record]()
	register.Emitter2[string, []byte]()
	register.Iter1[[]byte]()
}

// Group takes a PCollection<Record>, and returns one with a single record for each name.
func Group(s beam.Scope, records beam.PCollection) beam.PCollection {
	s, held := s.Scope("Group"), new(Sorter)
	return beam.ParDo(s, &joinFn{held}, beam.GroupByKey(s, beam.ParDo(s, &holdFn{held}, records)))
}

// A holdFn gives each record its name for a key. On the direct runner it holds them all in a sorter instead, and sends on
// one empty record, at which the DoFn after the shuffle takes them from there.
//
// The sorter tells the runners apart, as it is lost when a DoFn is sent to a worker. The direct runner calls the very value that it was
// given, with all the elements in one bundle.
type holdFn struct{ held *Sorter }

func (f *holdFn) ProcessElement(r Record, emit func(string, []byte)) error {
	if f.held != nil {
		return fault.Seal(f.held.Add(r))
	}
	emit(r.Name, r.encode())
	return nil
}

func (f *holdFn) FinishBundle(emit func(string, []byte)) {
	if f.held != nil {
		emit("", Record{}.encode())
	}
}

func (f *holdFn) Teardown() error {
	if f.held == nil {
		return nil
	}
	return f.held.Close()
}

// release passes on what a holdFn has held, in the order of the names.
func release(ctx context.Context, held *Sorter, yield func(Record)) error {
	return fault.Seal(errors.Join(held.Each(func(r Record) error {
		yield(r)
		return ctx.Err()
	}), held.Close()))
}

type joinFn struct{ held *Sorter }

func (f *joinFn) ProcessElement(ctx context.Context, name string, next func(*[]byte) bool, emit func(Record)) error {
	if f.held != nil {
		return release(ctx, f.held, emit)
	}
	joined := Record{Name: name}
	for encoded := []byte(nil); next(&encoded); {
		joined.join(decode(encoded))
	}
	emit(joined)
	return nil
}
