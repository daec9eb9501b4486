package shuffle

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Part]())
	beam.RegisterDoFn(sizeFn)
	beam.RegisterDoFn(&boundsFn{})
	beam.RegisterDoFn(&numberFn{})
	beam.RegisterDoFn(&collectFn{})
	register.Emitter1[Part]()
	register.Emitter2[int, []byte]()
	register.Iter1[[]string]()
}

// A Part is some environments whose names are neighbours.
type Part struct {
	Number  int
	Records []Record // sorted by name
}

// Cut takes a PCollection<Record> with one for each name, and returns a PCollection<Part>.
// In the order of the names, a part ends as soon as its sizes reach the limit.
func Cut(s beam.Scope, records beam.PCollection, limit int) beam.PCollection {
	s, held := s.Scope("Cut"), new(Sorter)
	named := beam.ParDo(s, &holdFn{held}, records)
	bounds := beam.ParDo(s, &boundsFn{limit}, beam.GroupByKey(s, beam.ParDo(s, sizeFn, named)))
	numbered := beam.ParDo(s, &numberFn{}, named, beam.SideInput{Input: bounds})
	return beam.ParDo(s, &collectFn{limit, held}, beam.GroupByKey(s, numbered))
}

// A filling is the sum of the sizes in the latest part.
type filling int

// overflows takes each size in turn, and reports whether its record starts another part.
func (f *filling) overflows(size, limit int) bool {
	full := int(*f) >= max(limit, 1)
	if full {
		*f = 0
	}
	*f += filling(size)
	return full
}

// sizeFn sends the names and the sizes to one worker.
func sizeFn(name string, encoded []byte) (int, []byte) {
	return 0, Record{Name: name, Size: decode(encoded).Size}.encode()
}

// A boundsFn returns the first name of each part but the first.
type boundsFn struct{ Limit int }

func (f *boundsFn) ProcessElement(_ int, next func(*[]byte) bool) []string {
	var filled filling
	bounds := []string{}
	for _, r := range sorted(next) {
		if filled.overflows(r.Size, f.Limit) {
			bounds = append(bounds, r.Name)
		}
	}
	return bounds
}

type numberFn struct {
	bounds []string
	known  bool
}

func (f *numberFn) ProcessElement(name string, encoded []byte, bounds func(*[]string) bool, emit func(int, []byte)) error {
	if !f.known && !bounds(&f.bounds) {
		return errors.New("internal error: the parts have no bounds")
	}
	f.known = true
	part, first := slices.BinarySearch(f.bounds, name)
	if first {
		part++
	}
	emit(part, encoded)
	return nil
}

type collectFn struct {
	Limit int
	held  *Sorter
}

func (f *collectFn) ProcessElement(ctx context.Context, number int, next func(*[]byte) bool, emit func(Part)) error {
	if f.held == nil {
		emit(Part{number, sorted(next)})
		return nil
	}
	var part Part
	var filled filling
	err := release(ctx, f.held, func(r Record) {
		if filled.overflows(r.Size, f.Limit) {
			emit(part)
			part = Part{Number: part.Number + 1}
		}
		part.Records = append(part.Records, r)
	})
	if err == nil && part.Records != nil {
		emit(part)
	}
	return err
}

func sorted(next func(*[]byte) bool) (records []Record) {
	for encoded := []byte(nil); next(&encoded); encoded = nil {
		records = append(records, decode(encoded))
	}
	slices.SortFunc(records, byName)
	return records
}
