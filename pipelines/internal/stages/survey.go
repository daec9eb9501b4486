package stages

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/reader"
	"condp/internal/store"
)

func init() {
	beam.RegisterDoFn(&surveyFn{})
	beam.RegisterDoFn(&mergeSurveysFn{})
}

// Survey takes a PCollection<Batch> of the splits of a user's files, and
// writes to a path the [reader.Survey] that says what their columns hold.
func Survey(s beam.Scope, files Files, to string, claim store.Claim, splits beam.PCollection) {
	s = s.Scope("Survey")
	surveys := beam.ParDo(s, &surveyFn{Files: files}, splits)
	beam.ParDo0(s, &mergeSurveysFn{to, claim}, beam.GroupByKey(s, surveys))
}

type surveyFn struct {
	Files Files
	known knownFiles
}

func (f *surveyFn) ProcessElement(ctx context.Context, splits Batch, emit func(int, []byte)) error {
	return splits.emitEach(ctx, emit, func(ctx context.Context, split int) (any, error) {
		source, err := f.known.get(ctx, f.Files)
		if err != nil {
			return nil, err
		}
		return source.Survey(ctx, split)
	})
}

type mergeSurveysFn struct {
	Path  string
	Claim store.Claim
}

func (f *mergeSurveysFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) error {
	return once(ctx, f.Claim, func(ctx context.Context) error {
		var all reader.Survey
		if err := mergeResults(next, all.Merge); err != nil {
			return err
		}
		return saveResult(ctx, f.Path, all.Condensed())
	})
}
