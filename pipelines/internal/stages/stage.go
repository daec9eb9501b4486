package stages

import (
	"context"
	"errors"
	"io/fs"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/store"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&followFn{})
	register.Iter1[Batch]()
}

// A Stage is one pass over some numbered parts, islands or folds.
type Stage struct {
	Name string // in the job's graph
	Step string // under which its progress shows, if that is not its job's
	Span Span
	// Apply takes a PCollection<Batch> that covers the span, and returns one whose elements say that it is done.
	Apply func(beam.Scope, beam.PCollection) beam.PCollection
	Files []string // that all exist once it is done
}

// pass returns the stage of a DoFn that passes its batch on, and whose last file for each number is known.
func pass(name string, fn any, span Span, last func(int) string) Stage {
	s := Stage{Name: name, Span: span, Apply: func(s beam.Scope, in beam.PCollection) beam.PCollection { return beam.ParDo(s, fn, in) }}
	for i := span.From; i < span.To; i++ {
		s.Files = append(s.Files, last(i))
	}
	return s
}

// reduce returns the stage of a DoFn that emits a result for each number, and of one that makes a file of them all.
func reduce(name string, each, total any, span Span, file string) Stage {
	apply := func(s beam.Scope, in beam.PCollection) beam.PCollection {
		return beam.ParDo(s, total, beam.GroupByKey(s, beam.ParDo(s, each, in)))
	}
	return Stage{Name: name, Span: span, Apply: apply, Files: []string{file}}
}

// finish is once, for the DoFn that ends such a stage.
func finish(ctx context.Context, claim store.Claim, do func(context.Context) error) (Batch, error) {
	return Batch{single, claim}, once(ctx, claim, do)
}

// single is the span of a stage that one worker does.
var single = Span{To: 1}

// ShownAs returns s under another step.
func (s Stage) ShownAs(step string) Stage {
	s.Step = step
	return s
}

// Chain applies stages in turn. Each starts when the one before is done, as it may read all that that has written.
func Chain(s beam.Scope, claim store.Claim, serial bool, stages ...Stage) {
	var done beam.PCollection
	for _, stage := range stages {
		scope := s.Scope(stage.Name)
		switch {
		case stage.Span.Len() == 0:
		case done.IsValid():
			whole := beam.ParDo(scope, &followFn{stage.Span}, beam.GroupByKey(scope, beam.AddFixedKey(scope, done)))
			done = stage.Apply(scope, split(scope, whole, serial || stage.Span.Len() == 1))
		default:
			done = stage.Apply(scope, spread(scope, Batch{stage.Span, claim}, serial || stage.Span.Len() == 1))
		}
	}
}

// followFn turns the batches that one stage has done into the next one's.
type followFn struct{ Span Span }

func (f *followFn) ProcessElement(_ int, next func(*Batch) bool) Batch {
	var done Batch
	next(&done)
	return Batch{f.Span, done.Claim}
}

// writeAny writes a part only if it has rows.
func writeAny[T any](ctx context.Context, path string, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	return table.Write(ctx, path, rows)
}

// readAny returns the rows of a part that need not have been written.
func readAny[T any](ctx context.Context, path string) ([]T, error) {
	rows, err := table.Read[T](ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return rows, err
}
