package stages

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/reader"
	"condp/internal/store"
	"condp/internal/work"
)

func init() {
	beam.RegisterDoFn(&surveyFn{})
	beam.RegisterDoFn(&mergeSurveysFn{})
}

// Survey writes to a path the [reader.Survey] that says what the files' columns hold.
func (f Files) Survey(to string, claim store.Claim, splits work.Span) Stage {
	return reduce("Survey", &surveyFn{Files: f}, &mergeSurveysFn{to, claim}, splits, to)
}

type surveyFn struct {
	Files Files
	known knownFiles
}

func (f *surveyFn) ProcessElement(ctx context.Context, splits work.Batch, emit func(int, []byte)) error {
	return splits.EmitEach(ctx, emit, func(ctx context.Context, split int) (any, error) {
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

func (f *mergeSurveysFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) (work.Batch, error) {
	return finish(ctx, f.Claim, func(ctx context.Context) error {
		var all reader.Survey
		if err := work.MergeResults(next, all.Merge); err != nil {
			return err
		}
		return work.SaveResult(ctx, f.Path, all.Condensed())
	})
}
