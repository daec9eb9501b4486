package stages

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/work"
)

func init() { beam.RegisterDoFn(splitFn) }

// spread returns a PCollection<Batch> that covers all: a single element for a
// serial runner, and otherwise one for each number, free to go to any worker.
func spread(s beam.Scope, all work.Batch, serial bool) beam.PCollection {
	s = s.Scope("Spread")
	return split(s, beam.Create(s, all), serial)
}

func split(s beam.Scope, whole beam.PCollection, serial bool) beam.PCollection {
	if serial {
		return whole
	}
	return beam.Reshuffle(s, beam.ParDo(s, splitFn, whole))
}

func splitFn(all work.Batch, emit func(work.Batch)) {
	for i := all.Span.From; i < all.Span.To; i++ {
		emit(work.Batch{Span: work.Span{From: i, To: i + 1}, Claim: all.Claim})
	}
}
