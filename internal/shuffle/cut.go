package shuffle

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Parts]())
	beam.RegisterDoFn(sizeFn)
	beam.RegisterDoFn(&boundsFn{})
	beam.RegisterDoFn(&numberFn{})
	beam.RegisterDoFn(&collectFn{})
	register.Emitter1[Parts]()
	register.Emitter2[int, []byte]()
	register.Iter1[[]string]()
}

// Parts are some that follow each other. Each is some environments whose names are neighbours.
type Parts struct {
	First   int        // the number of the first
	Records [][]Record // of each, sorted by name
}

// Cut takes a PCollection<Record> with one for each name, and returns a PCollection<Parts>.
// In the order of the names, a part ends as soon as its sizes reach the limit.
// On a cluster an element is one part. The direct runner takes one element at a time, so there it is a few for each core.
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

func (f *collectFn) ProcessElement(ctx context.Context, number int, next func(*[]byte) bool, emit func(Parts)) error {
	if f.held == nil {
		emit(Parts{number, [][]Record{sorted(next)}})
		return nil
	}
	const partsForEachCore, mostParts = 4, 16 // which bounds the memory on a machine of many cores
	enough := min(partsForEachCore*runtime.GOMAXPROCS(0), mostParts) * f.Limit
	var parts Parts
	var part []Record
	var filled filling
	size := 0 // of all that has not been emitted
	err := release(ctx, f.held, func(r Record) {
		if filled.overflows(r.Size, f.Limit) {
			parts.Records, part = append(parts.Records, part), nil
			if size >= enough {
				emit(parts)
				parts, size = Parts{First: parts.First + len(parts.Records)}, 0
			}
		}
		part, size = append(part, r), size+r.Size
	})
	if err == nil && part != nil {
		emit(Parts{parts.First, append(parts.Records, part)})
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
