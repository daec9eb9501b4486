package work

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/shuffle"
	"condp/internal/store"
)

func init() { beam.RegisterDoFn(&batchFn{}) }

// Cut is like [shuffle.Cut], and returns a PCollection<Batch> whose parts carry their rows.
func Cut(s beam.Scope, records beam.PCollection, limit int, claim store.Claim) beam.PCollection {
	return beam.ParDo(s, &batchFn{claim}, shuffle.Cut(s, records, limit))
}

type batchFn struct{ Claim store.Claim }

func (f *batchFn) ProcessElement(parts shuffle.Parts) Batch {
	return Batch{Span{parts.First, parts.First + len(parts.Records)}, f.Claim, parts.Records}
}
