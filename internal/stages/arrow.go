package stages

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/partfile"
	"condp/schemas/run"
)

func init() { beam.RegisterDoFn(&arrowFn{}) }

// WriteArrow reads the Parquet dataset back, and writes its twin in Arrow IPC.
// It takes a PCollection<Batch>.
func WriteArrow(s beam.Scope, e Experiment, sparse beam.PCollection) {
	beam.ParDo0(s.Scope("WriteArrow"), &arrowFn{e}, sparse)
}

type arrowFn struct{ Experiment Experiment }

func (f *arrowFn) ProcessElement(ctx context.Context, parts Batch) error {
	d := f.Experiment.Dataset
	return parts.eachMissing(ctx, partfile.InArrow(d.Targets.Arrow.Part), func(ctx context.Context, part int) error {
		learning, _ := f.Experiment.learning(part)
		for _, split := range []run.Split{learning, d.Test, d.Targets} {
			from, to := split.Parquet.Part(part), partfile.InArrow(split.Arrow.Part)(part)
			if err := f.Experiment.Layout.ToArrow(ctx, from, to, split == d.Targets); err != nil {
				return err
			}
		}
		return nil
	})
}
