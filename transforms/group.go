package transforms

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/shuffle"
	"condp/schemas/table"
)

var measurementType = reflect.TypeFor[table.Measurement]()

func init() {
	beam.RegisterType(measurementType)
	beam.RegisterType(reflect.TypeFor[Environment]())
	beam.RegisterDoFn(&admitFn{})
	beam.RegisterDoFn(&environmentFn{})
}

// An Environment is all the rows of one.
type Environment struct {
	Name         string
	Measurements []table.Measurement // which [Group] sorts by trajectory, time and channel
}

// Group takes a PCollection<table.Measurement>, and returns a PCollection<Environment>.
// It rejects a row that lacks its environment or its channel, or has a time or a value that is infinite.
func Group(s beam.Scope, measurements beam.PCollection, opts ...Option) beam.PCollection {
	s, o := s.Scope("condp.Group"), onlyRejects("Group", opts)
	// A command's rows come packed, with their places in its files, and stay so.
	if measurements.Type().Type() == reflect.TypeFor[shuffle.Record]() {
		return shuffle.Group(s, measurements)
	}
	expect("Group", measurements, measurementType)
	records, rejects := beam.ParDo2(s, &admitFn{}, measurements)
	route(s, o, rejects)
	return beam.ParDo(s, &environmentFn{}, shuffle.Group(s, records))
}

// flaw returns what is wrong with a row whatever the run, or "". A value of NaN is missing, as in a file.
func flaw(m table.Measurement) string {
	switch {
	case m.Env == "":
		return "the row has no environment"
	case !utf8.ValidString(m.Env) || !utf8.ValidString(m.Traj):
		return "its name is not valid UTF-8"
	case table.Finite(m.Time) == nil:
		return fmt.Sprint("the time is ", m.Time)
	case m.Value != nil && m.Channel == "":
		return "the value has no channel"
	case m.Value != nil && math.IsInf(*m.Value, 0):
		return fmt.Sprint("the value is ", *m.Value)
	}
	return ""
}

type admitFn struct{ encoder beam.ElementEncoder }

func (f *admitFn) Setup() { f.encoder = beam.NewElementEncoder(measurementType) }

func (f *admitFn) ProcessElement(m table.Measurement, emit func(shuffle.Record), reject func(Reject)) error {
	if cause := flaw(m); cause != "" {
		reject(Reject{m.Env, &m, cause})
		return nil
	}
	record, err := recordOf(f.encoder, m.Env, m)
	if err == nil {
		emit(record)
	}
	return err
}

type environmentFn struct{ decoder beam.ElementDecoder }

func (f *environmentFn) Setup() { f.decoder = beam.NewElementDecoder(measurementType) }

func (f *environmentFn) ProcessElement(r shuffle.Record) (Environment, error) {
	rows, err := rowsOf[table.Measurement](f.decoder, r)
	slices.SortFunc(rows, func(a, b table.Measurement) int { return compareRows(reflect.ValueOf(a), reflect.ValueOf(b)) })
	return Environment{r.Name, rows}, err
}
