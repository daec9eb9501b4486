package stages

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/predict"
	"condp/internal/sampling"
	"condp/internal/store"
	"condp/model"
	"condp/model/train"
	"condp/schemas/fault"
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
	First   map[int]int // the position of each part's first environment
	Ranking []int       // as [train.Ranking] gives it
}

// A partCensus describes one part.
type partCensus struct {
	Part      int
	Summary   model.Summary
	Shortlist []train.Member
}

// Summarise takes a PCollection<Batch> of the training data's parts, and writes
// their census, which sizes the model and numbers the environments. It returns
// nothing, as [Deal] and [Rounds] read the census from the run.
func Summarise(s beam.Scope, t Training, parts beam.PCollection) {
	s = s.Scope("Summarise")
	summaries := beam.ParDo(s, &summariseFn{t.Data, t.Seed}, parts)
	beam.ParDo0(s, &censusFn{t.Census(), t.Claim, t.Seed}, beam.GroupByKey(s, summaries))
}

type summariseFn struct {
	Data Source
	Seed uint64
}

func (f *summariseFn) ProcessElement(ctx context.Context, parts Batch, emit func(int, []byte)) error {
	blobs := make([][]byte, parts.Span.Len())
	err := parts.each(ctx, func(ctx context.Context, part int) error {
		envs, err := f.Data.read(ctx, part)
		if err != nil {
			return err
		}
		c, sample := partCensus{Part: part}, train.NewSample(f.Seed)
		for _, env := range envs {
			if env = predict.MeasuredOnly(env); len(env) > 0 {
				sample.Add(train.Member{Unit: sampling.Environment(env), Part: part, Position: c.Summary.Environments})
				c.Summary.Merge(model.Summarise(predict.Shape(f.Data.Layout), env))
			}
		}
		c.Shortlist = sample.Shortlist()
		blobs[part-parts.Span.From], err = json.Marshal(c)
		return err
	})
	if err != nil {
		return err
	}
	for _, blob := range blobs {
		emit(0, blob)
	}
	return nil
}

type censusFn struct {
	Path  string
	Claim store.Claim
	Seed  uint64
}

// ProcessElement merges in the order of the parts, so that the rounding does not
// depend on the runner.
func (f *censusFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) error {
	byPart, sample := map[int]model.Summary{}, train.NewSample(f.Seed)
	for blob := []byte(nil); next(&blob); {
		var part partCensus
		if err := json.Unmarshal(blob, &part); err != nil {
			return fault.Seal(err)
		}
		if part.Summary.Environments > 0 {
			byPart[part.Part] = part.Summary
			sample.Add(part.Shortlist...)
		}
	}
	c := census{First: map[int]int{}}
	for _, part := range slices.Sorted(maps.Keys(byPart)) {
		c.First[part] = c.Summary.Environments
		c.Summary.Merge(byPart[part])
	}
	c.Ranking = train.Ranking(sample, c.First)
	return fault.Seal(store.WriteJSON(f.Claim.Guard(ctx), f.Path, c))
}

// plan returns the training's census, and the model that is sized to it.
func (t Training) plan(ctx context.Context) (c census, b blueprint, err error) {
	if err := store.ReadJSON(ctx, t.Census(), &c); err != nil {
		return c, b, err
	}
	b, err = newBlueprint(t.Settings, train.Sampled(c.Summary))
	if err == nil && b.summary.Environments < c.Summary.Environments && train.TakesAll(b.model) {
		b, err = newBlueprint(t.Settings, c.Summary)
	}
	return c, b, err
}

// Limits says in a sentence each how some of the data are left out of the training. It needs the census.
func (t Training) Limits(ctx context.Context) ([]string, error) {
	c, b, err := t.plan(ctx)
	if err != nil {
		return nil, err
	}
	return train.Limits(b.model, c.Summary, t.Shards), nil
}
