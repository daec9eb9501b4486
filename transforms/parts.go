// Package transforms holds the Beam stages of condp.
//
// Data stay in storage, cut into numbered parts that each hold whole
// environments. An element is a span of those numbers: a stage reads its parts,
// writes parts of the same numbers, and passes the span on. A part that exists
// is not made again, which is how a job resumes.
package transforms

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/model"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/store"
	"condp/schemas/table"
	"condp/transforms/internal/pool"
)

// PartValues is roughly how many measured values a part holds: enough to pay
// for opening a file, and few enough to share the work evenly.
const PartValues = 1 << 17

// A Span is the parts, or the shards, numbered from From up to To.
type Span struct{ From, To int }

// Len returns how many numbers s holds.
func (s Span) Len() int { return s.To - s.From }

func init() { beam.RegisterType(reflect.TypeFor[Span]()) }

// Spread returns a PCollection<Span> that covers all: a single element for a
// serial runner, and otherwise one for each number, free to go to any worker.
func Spread(s beam.Scope, all Span, serial bool) beam.PCollection {
	s = s.Scope("Spread")
	whole := beam.Create(s, all)
	if serial {
		return whole
	}
	return beam.Reshuffle(s, beam.ParDo(s, splitFn, whole))
}

func init() {
	register.Function2x0(splitFn)
	register.Emitter1[Span]()
}

func splitFn(all Span, emit func(Span)) {
	for i := all.From; i < all.To; i++ {
		emit(Span{i, i + 1})
	}
}

// each calls do for every number of s, on all cores.
func (s Span) each(ctx context.Context, do func(i int) error) error {
	return fault.Seal(pool.Each(ctx, s.Len(), func(i int) error { return do(s.From + i) }))
}

// once runs a DoFn's serial work, and treats its errors and panics as each does.
func once(ctx context.Context, do func() error) error {
	return Span{0, 1}.each(ctx, func(int) error { return do() })
}

// eachMissing is like each, but skips a part whose last file is already there.
func (s Span) eachMissing(ctx context.Context, last func(i int) string, do func(i int) error) error {
	return s.each(ctx, func(i int) error {
		if done, err := store.Exists(last(i)); done || err != nil {
			return err
		}
		return do(i)
	})
}

// A Source is a table of trajectories, whose parts are sorted by environment.
type Source struct {
	Table  table.Table
	Layout dataset.Layout
}

// read returns the trajectories of each environment of a part.
func (s Source) read(ctx context.Context, part int) ([][]model.Trajectory, error) {
	trajectories, err := s.Layout.Read(ctx, s.Table.Part(part))
	var envs [][]model.Trajectory
	for i, t := range trajectories {
		if i == 0 || t.Env != trajectories[i-1].Env {
			envs = append(envs, nil)
		}
		envs[len(envs)-1] = append(envs[len(envs)-1], model.Trajectory(t))
	}
	return envs, err
}

// Shape returns a layout as a model knows it: without its names.
func Shape(l dataset.Layout) model.Shape {
	return model.Shape{Channels: len(l.Channels), Grid: [2]int{l.Grid[1], l.Grid[2]}}
}
