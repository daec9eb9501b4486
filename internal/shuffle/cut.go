package shuffle

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Part]())
	beam.RegisterDoFn(&streamFn{})
	beam.RegisterDoFn(&boundsFn{})
	beam.RegisterDoFn(&numberFn{})
	beam.RegisterDoFn(collectFn)
	register.Emitter1[Part]()
	register.Emitter2[int, Record]()
	register.Iter1[[]string]()
}

// A Part is some environments whose names are neighbours.
type Part struct {
	Number  int
	Records []Record // sorted by name
}

// Cut takes the records that [Group] returned, whose sizes and data may have been changed since, and returns a
// PCollection<Part>. In the order of the names, a part ends as soon as its sizes reach the limit.
func Cut(s beam.Scope, records beam.PCollection, limit int) beam.PCollection {
	s = s.Scope("Cut")
	streamed, sizes, rest := beam.ParDo3(s, &streamFn{Limit: limit, direct: true}, records)
	bounds := beam.ParDo(s, &boundsFn{limit}, beam.GroupByKey(s, sizes))
	numbered := beam.ParDo(s, &numberFn{}, rest, beam.SideInput{Input: bounds})
	return beam.Flatten(s, streamed, beam.ParDo(s, collectFn, beam.GroupByKey(s, numbered)))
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

// A streamFn does all the cutting on the direct runner, where the records come sorted. On
// any other it passes them on, and sends their names and sizes to one worker.
type streamFn struct {
	Limit  int
	direct bool // as in sortFn
	part   Part
	filled filling
}

func (f *streamFn) ProcessElement(r Record, emit func(Part), size func(int, Record), pass func(Record)) error {
	if !f.direct {
		size(0, Record{Name: r.Name, Size: r.Size})
		pass(r)
		return nil
	}
	if n := len(f.part.Records); n > 0 && r.Name <= f.part.Records[n-1].Name {
		return fmt.Errorf("internal error: %q has not been sorted", r.Name)
	}
	if f.filled.overflows(r.Size, f.Limit) {
		emit(f.part)
		f.part = Part{Number: f.part.Number + 1}
	}
	f.part.Records = append(f.part.Records, r)
	return nil
}

func (f *streamFn) FinishBundle(emit func(Part), _ func(int, Record), _ func(Record)) {
	if len(f.part.Records) > 0 {
		emit(f.part)
	}
}

// A boundsFn returns the first name of each part but the first.
type boundsFn struct{ Limit int }

func (f *boundsFn) ProcessElement(_ int, next func(*Record) bool) []string {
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

func (f *numberFn) ProcessElement(r Record, bounds func(*[]string) bool, emit func(int, Record)) error {
	if !f.known && !bounds(&f.bounds) {
		return errors.New("internal error: the parts have no bounds")
	}
	f.known = true
	part, first := slices.BinarySearch(f.bounds, r.Name)
	if first {
		part++
	}
	emit(part, r)
	return nil
}

func collectFn(number int, next func(*Record) bool) Part { return Part{number, sorted(next)} }

func sorted(next func(*Record) bool) (records []Record) {
	for r := (Record{}); next(&r); r = (Record{}) {
		records = append(records, r)
	}
	slices.SortFunc(records, byName)
	return records
}
