package transforms

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/model"
	"condp/schemas/fault"
	"condp/schemas/store"
)

func init() {
	beam.RegisterDoFn(&summariseFn{})
	beam.RegisterDoFn(&censusFn{})
	register.Emitter2[int, []byte]()
	register.Iter1[[]byte]()
}

// A census describes the whole training data.
type census struct {
	Summary model.Summary
	First   map[int]int // the number of each part's first environment
}

// Summarise takes a PCollection<Batch> of the training data's parts, and writes
// their census, which sizes the model and numbers the environments. It returns
// nothing, as [Deal] and [Rounds] read the census from the run.
func Summarise(s beam.Scope, t Training, parts beam.PCollection) {
	s = s.Scope("Summarise")
	summaries := beam.ParDo(s, &summariseFn{t.Data}, parts)
	beam.ParDo0(s, &censusFn{t.Census(), t.Claim}, beam.GroupByKey(s, summaries))
}

type summariseFn struct{ Data Source }

func (f *summariseFn) ProcessElement(ctx context.Context, parts Batch, emit func(int, []byte)) error {
	summaries := make([]model.Summary, parts.Span.Len())
	err := parts.each(ctx, func(ctx context.Context, part int) error {
		envs, err := f.Data.read(ctx, part)
		for _, env := range envs {
			if env = measuredOnly(env); len(env) > 0 {
				summaries[part-parts.Span.From].Merge(model.Summarise(Shape(f.Data.Layout), env))
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	byPart := map[int]model.Summary{}
	for i, summary := range summaries {
		if summary.Environments > 0 {
			byPart[parts.Span.From+i] = summary
		}
	}
	blob, err := json.Marshal(byPart)
	if err != nil {
		return fault.Seal(err)
	}
	emit(0, blob)
	return nil
}

type censusFn struct {
	Path  string
	Claim store.Claim
}

// ProcessElement merges in the order of the parts, so that the rounding does not
// depend on the runner.
func (f *censusFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) error {
	byPart := map[int]model.Summary{}
	for blob := []byte(nil); next(&blob); {
		if err := json.Unmarshal(blob, &byPart); err != nil {
			return fault.Seal(err)
		}
	}
	c := census{First: map[int]int{}}
	for _, part := range slices.Sorted(maps.Keys(byPart)) {
		c.First[part] = c.Summary.Environments
		c.Summary.Merge(byPart[part])
	}
	return fault.Seal(store.WriteJSON(f.Claim.Guard(ctx), f.Path, c))
}

// measuredOnly returns the trajectories without the times at which nothing was
// measured, and without those that this leaves empty.
func measuredOnly(env []model.Trajectory) []model.Trajectory {
	var kept []model.Trajectory
	for _, t := range env {
		if t = t.Measured(); len(t.Times) > 0 {
			kept = append(kept, t)
		}
	}
	return kept
}
