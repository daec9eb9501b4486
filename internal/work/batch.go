// Package work divides a job into numbered parts of whole environments, and has a DoFn work on a batch of them with all its cores.
package work

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/counter"
	"condp/internal/pool"
	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/schemas/fault"
)

// PartValues is roughly how many measured values a part holds: enough to pay
// for opening a file, and few enough to share the work evenly.
const PartValues = 1 << 17

// A Span is the parts, or the shards, numbered from From up to To.
type Span struct{ From, To int }

// Len returns how many numbers s holds.
func (s Span) Len() int { return s.To - s.From }

// A Batch is the element of every stage: some parts or shards to work on, and the
// driver's right to the run, which the worker checks at each write.
type Batch struct {
	Span  Span
	Claim store.Claim
	rows  [][]shuffle.Record // of each part, if they come from [Cut], and are not in storage
}

// Rows returns the environments of a part that has come from [Cut], sorted by name.
func (b Batch) Rows(part int) []shuffle.Record { return b.rows[part-b.Span.From] }

// A batch has a coder of its own, as Flink misreads a row with a nil slice.
func init() {
	beam.RegisterType(reflect.TypeFor[Batch]())
	beam.RegisterCoder(reflect.TypeFor[Batch](), encodeBatch, decodeBatch)
	register.Emitter1[Batch]()
	register.Iter1[Batch]()
}

func encodeBatch(b Batch) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := gob.NewEncoder(&encoded)
	err := errors.Join(encoder.Encode(b), encoder.Encode(b.rows))
	return encoded.Bytes(), err
}

func decodeBatch(encoded []byte) (b Batch, err error) {
	decoder := gob.NewDecoder(bytes.NewReader(encoded))
	err = errors.Join(decoder.Decode(&b), decoder.Decode(&b.rows))
	return b, err
}

// Each calls do for every number of b, on all cores.
func (b Batch) Each(ctx context.Context, do func(ctx context.Context, i int) error) error {
	// A worker that cannot see the run would otherwise find nothing done, and start a copy.
	if err := b.Claim.Check(ctx); err != nil {
		return fault.Seal(err)
	}
	ctx, report := counter.Gather(b.Claim.Guard(ctx))
	defer report()
	return fault.Seal(pool.Each(ctx, b.Span.Len(), func(i int) error { return do(ctx, b.Span.From+i) }))
}

// Once runs a DoFn's serial work, and treats its writes, errors and panics as [Batch.Each] does.
func Once(ctx context.Context, claim store.Claim, do func(ctx context.Context) error) error {
	return Batch{Span: Span{To: 1}, Claim: claim}.Each(ctx, func(ctx context.Context, _ int) error { return do(ctx) })
}

// EachMissing is like Each, but skips a part whose last file is already there.
func (b Batch) EachMissing(ctx context.Context, last func(i int) string, do func(ctx context.Context, i int) error) error {
	return b.Each(ctx, func(ctx context.Context, i int) error {
		if done, err := store.Exists(ctx, last(i)); done || err != nil {
			return err
		}
		return do(ctx, i)
	})
}
