package stages

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/dataset"
	"condp/internal/gather"
	"condp/internal/predict"
	"condp/internal/reader"
	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/internal/work"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/table"
	"condp/transforms"
)

func init() {
	beam.RegisterDoFn(&readFn{})
	beam.RegisterDoFn(&weighFn{})
	beam.RegisterDoFn(&stageFn{})
	beam.RegisterDoFn(&overviewFn{})
}

// A Grouping says where a user's rows go, and what a command must know of them before it touches its output.
type Grouping struct {
	Files    Files
	Parts    table.Table
	Overview string // the path of the [Overview]
	Claim    store.Claim
	Limit    int // of the values in a part

	Seed     uint64
	Ways     []input.Settled   // in which a model may come to see the data; each gets a census
	Sample   Lottery           // of the environments
	Question *predict.Question // that they will be asked, if any
}

// PartLimit returns the Limit for a source. Small data still get several parts, so that the cores can share them.
func PartLimit(source *reader.Source) int {
	const fewestParts = 8
	return min(source.Rows()*dataset.LayoutOf(source.Mapping).Width()/fewestParts, work.PartValues/4)
}

// Group reads the splits of the files, whose columns have been resolved. It brings each
// environment's rows together, checks them, and writes them in parts, and then their overview.
func (g Grouping) Group(splits work.Span) Stage {
	apply := func(s beam.Scope, splits beam.PCollection) beam.PCollection {
		envs := transforms.Group(s, beam.ParDo(s, &readFn{Files: g.Files}, splits))
		parts := work.Cut(s, beam.ParDo(s, &weighFn{Grouping: g}, envs), g.Limit, g.Claim)
		return beam.ParDo(s, &overviewFn{Grouping: g}, beam.GroupByKey(s, beam.ParDo(s, &stageFn{Grouping: g}, parts)))
	}
	return Stage{Name: "Read", Span: splits, Apply: apply, Files: []string{g.Overview}}
}

// A readFn emits the rows of each split, packed by environment, as an element for each would cost more than reading it.
type readFn struct {
	Files Files
	known knownFiles
}

func (f *readFn) ProcessElement(ctx context.Context, splits work.Batch, emit func(shuffle.Record)) error {
	return splits.EmitRecords(ctx, emit, f.read)
}

func (f *readFn) read(ctx context.Context, split int, flush func([]shuffle.Record)) error {
	const heldBytes = 8 << 20
	source, err := f.known.get(ctx, f.Files)
	if err != nil {
		return err
	}
	var held shuffle.Joiner
	var packed []byte
	err = source.Read(ctx, split, func(row reader.Row) error {
		packed = gather.Pack(packed[:0], row)
		held.Add(shuffle.Record{Name: row.Env, Data: packed})
		if held.Bytes() >= heldBytes {
			flush(held.Drain())
		}
		return nil
	})
	if err == nil {
		flush(held.Drain())
	}
	return err
}

// A weighFn gives each environment its size, which is its values and those that the question adds.
type weighFn struct {
	Grouping Grouping
	known    knownFiles
}

func (f *weighFn) ProcessElement(ctx context.Context, r shuffle.Record) (shuffle.Record, error) {
	source, err := f.known.get(ctx, f.Grouping.Files)
	if err != nil {
		return r, fault.Seal(err)
	}
	env, err := new(gather.Totals).Environment(source, r.Name, r.Data)
	for _, t := range env {
		r.Size += len(t.Values)
	}
	if q := f.Grouping.Question; q != nil && err == nil {
		var extent predict.Extent
		extent, err = q.Extent(env)
		r.Size += extent.Growth
	}
	return r, fault.Seal(err)
}

// A stageFn writes each part, and emits its overview.
type stageFn struct {
	Grouping Grouping
	known    knownFiles
}

func (f *stageFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(int, []byte)) error {
	g := f.Grouping
	return parts.EmitEach(ctx, emit, func(ctx context.Context, part int) (any, error) {
		source, err := f.known.get(ctx, g.Files)
		if err != nil {
			return nil, err
		}
		var totals gather.Totals
		envs := make([][]dataset.Trajectory, len(parts.Rows(part)))
		for i, r := range parts.Rows(part) {
			if envs[i], err = totals.Environment(source, r.Name, r.Data); err != nil {
				return nil, err
			}
		}
		if err := table.Write(ctx, g.Parts.Part(part), slices.Concat(envs...)); err != nil {
			return nil, err
		}
		return g.overviewOf(source.Mapping, part, envs, totals)
	})
}

type overviewFn struct {
	Grouping Grouping
	known    knownFiles
}

func (f *overviewFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) (work.Batch, error) {
	g := f.Grouping
	return finish(ctx, g.Claim, func(ctx context.Context) error {
		source, err := f.known.get(ctx, g.Files)
		if err != nil {
			return err
		}
		overview, err := g.merge(next)
		if err := cmp.Or(err, overview.Totals.Fillers.Check(source)); err != nil {
			return err
		}
		return work.SaveResult(ctx, g.Overview, overview)
	})
}
