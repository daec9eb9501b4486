package stages

import (
	"context"
	"reflect"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/counter"
	"condp/internal/pool"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/schemas/fault"
)

// A Batch is the element of every stage: some parts or shards to work on, and the
// driver's right to the run, which the worker checks at each write.
type Batch struct {
	Span  Span
	Claim store.Claim
}

func init() {
	beam.RegisterType(reflect.TypeFor[Batch]())
	beam.RegisterDoFn(splitFn)
	register.Emitter1[Batch]()
}

// spread returns a PCollection<Batch> that covers all: a single element for a
// serial runner, and otherwise one for each number, free to go to any worker.
func spread(s beam.Scope, all Batch, serial bool) beam.PCollection {
	s = s.Scope("Spread")
	return split(s, beam.Create(s, all), serial)
}

func split(s beam.Scope, whole beam.PCollection, serial bool) beam.PCollection {
	if serial {
		return whole
	}
	return beam.Reshuffle(s, beam.ParDo(s, splitFn, whole))
}

func splitFn(all Batch, emit func(Batch)) {
	for i := all.Span.From; i < all.Span.To; i++ {
		emit(Batch{Span{i, i + 1}, all.Claim})
	}
}

// each calls do for every number of b, on all cores.
func (b Batch) each(ctx context.Context, do func(ctx context.Context, i int) error) error {
	// A worker that cannot see the run would otherwise find nothing done, and start a copy.
	if err := b.Claim.Check(ctx); err != nil {
		return fault.Seal(err)
	}
	ctx, report := counter.Gather(b.Claim.Guard(ctx))
	defer report()
	return fault.Seal(pool.Each(ctx, b.Span.Len(), func(i int) error { return do(ctx, b.Span.From+i) }))
}

// once runs a DoFn's serial work, and treats its writes, errors and panics as each does.
func once(ctx context.Context, claim store.Claim, do func(ctx context.Context) error) error {
	return Batch{Span{0, 1}, claim}.each(ctx, func(ctx context.Context, _ int) error { return do(ctx) })
}

// eachMissing is like each, but skips a part whose last file is already there.
func (b Batch) eachMissing(ctx context.Context, last func(i int) string, do func(ctx context.Context, i int) error) error {
	return b.each(ctx, func(ctx context.Context, i int) error {
		if done, err := store.Exists(ctx, last(i)); done || err != nil {
			return err
		}
		return do(ctx, i)
	})
}

// eachWithModel is like eachMissing, and gives do a cell's model.
func (b Batch) eachWithModel(ctx context.Context, c Fitted, last func(int) string, do func(ctx context.Context, m *predict.Model, part int) error) error {
	load := sync.OnceValues(func() (*predict.Model, error) { return c.load(ctx) })
	return b.eachMissing(ctx, last, func(ctx context.Context, part int) error {
		m, err := load()
		if err != nil {
			return err
		}
		return do(ctx, m, part)
	})
}
