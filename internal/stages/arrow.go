package stages

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

func init() { beam.RegisterDoFn(&arrowFn{}) }

// WriteArrow reads the Parquet dataset back, and writes its twin in Arrow IPC.
// It takes a PCollection<Batch>.
func WriteArrow(s beam.Scope, e Experiment, sparse beam.PCollection) {
	beam.ParDo0(s.Scope("WriteArrow"), &arrowFn{e}, sparse)
}

type arrowFn struct{ Experiment Experiment }

func (f *arrowFn) ProcessElement(ctx context.Context, parts Batch) error {
	return parts.eachMissing(ctx, f.Experiment.Dataset.Arrow(Targets).ArrowPart, func(ctx context.Context, part int) error {
		learning, _ := f.Experiment.learning(part)
		for _, split := range []Split{learning, Test, Targets} {
			from, to := f.Experiment.Dataset.Parquet(split).Part(part), f.Experiment.Dataset.Arrow(split).ArrowPart(part)
			if err := f.Experiment.Layout.ToArrow(ctx, from, to, split == Targets); err != nil {
				return err
			}
		}
		return nil
	})
}
