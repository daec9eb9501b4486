// Package stages holds the steps of the commands' jobs. Those that group, adapt and forecast apply package transforms.
//
// Data stay in storage, cut into numbered parts that each hold whole
// environments. An element is a batch of those numbers: a stage reads its parts,
// writes parts of the same numbers, and passes the batch on. A part that exists
// is not made again, which is how a job resumes.
//
// A [Stage] names the last file that it writes for each part, which shows that the part is done.
// Where that is no part of a run's table, its place and its content may change in any version.
//
// DoFns are registered with beam.RegisterDoFn. The generic register.DoFn functions
// would save a microsecond an element, and make this package ten times slower to compile.
package stages

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/store"
	"condp/internal/work"
	"condp/schemas/run"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&followFn{}) }

// A Stage is one pass over some numbered parts, islands or folds.
type Stage struct {
	Name string // in the job's graph
	Step string // under which its progress shows, if that is not its job's
	Span work.Span
	// Apply takes a PCollection<Batch> that covers the span, and returns one whose elements say that it is done.
	Apply func(beam.Scope, beam.PCollection) beam.PCollection
	Files []string // that all exist once it is done
	fused bool
}

// pass returns the stage of a DoFn that passes its batch on, and whose last file for each number is known.
func pass(name string, fn any, span work.Span, last func(int) string) Stage {
	apply := func(s beam.Scope, in beam.PCollection) beam.PCollection { return beam.ParDo(s, fn, in) }
	return Stage{Name: name, Span: span, Apply: apply, Files: filesOf(span, last)}
}

func filesOf(span work.Span, path func(int) string) (files []string) {
	for i := span.From; i < span.To; i++ {
		files = append(files, path(i))
	}
	return files
}

// reduce returns the stage of a DoFn that emits a result for each number, and of one that makes a file of them all.
func reduce(name string, each, total any, span work.Span, file string) Stage {
	apply := func(s beam.Scope, in beam.PCollection) beam.PCollection {
		return beam.ParDo(s, total, beam.GroupByKey(s, beam.ParDo(s, each, in)))
	}
	return Stage{Name: name, Span: span, Apply: apply, Files: []string{file}}
}

// finish is [work.Once], for the DoFn that ends such a stage.
func finish(ctx context.Context, claim store.Claim, do func(context.Context) error) (work.Batch, error) {
	return work.Batch{Span: single, Claim: claim}, work.Once(ctx, claim, do)
}

// single is the span of a stage that one worker does.
var single = work.Span{To: 1}

// ShownAs returns s under another step.
func (s Stage) ShownAs(step string) Stage {
	s.Step = step
	return s
}

// Fused returns s as it takes each batch straight from the stage before. That must pass on the batches of the same span, and s may read
// only its results for the part in hand.
func (s Stage) Fused() Stage {
	s.fused = true
	return s
}

// Chain applies stages in turn. Unless one is fused, it starts when the one before is done, as it may read all that that has written.
func Chain(s beam.Scope, claim store.Claim, serial bool, stages ...Stage) {
	var done beam.PCollection
	for _, stage := range stages {
		scope := s.Scope(stage.Name)
		switch {
		case stage.Span.Len() == 0:
		case stage.fused:
			done = stage.Apply(scope, done)
		case done.IsValid():
			whole := beam.ParDo(scope, &followFn{stage.Span}, beam.GroupByKey(scope, beam.AddFixedKey(scope, done)))
			done = stage.Apply(scope, split(scope, whole, serial || stage.Span.Len() == 1))
		default:
			done = stage.Apply(scope, spread(scope, work.Batch{Span: stage.Span, Claim: claim}, serial || stage.Span.Len() == 1))
		}
	}
}

// followFn turns the batches that one stage has done into the next one's.
type followFn struct{ Span work.Span }

func (f *followFn) ProcessElement(_ int, next func(*work.Batch) bool) work.Batch {
	var done work.Batch
	next(&done)
	return work.Batch{Span: f.Span, Claim: done.Claim}
}

// scratch returns a place in a run for what it does not need once it is finished.
func scratch(f run.Folder, names ...string) table.Table {
	return table.Table(store.Join(f.Paths().Scratch, names...))
}
