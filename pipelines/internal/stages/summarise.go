package stages

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/dataset"
	"condp/internal/predict"
	"condp/internal/sampling"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/model/train"
)

func init() {
	beam.RegisterDoFn(&summariseFn{})
	beam.RegisterDoFn(&censusFn{})
}

// A Census describes the whole training data.
type Census struct {
	Summary model.Summary
	First   map[int]int // the position of each part's first environment
	Ranking []int       // as [sampling.Ranking] gives it
}

// A partCensus describes one part.
type partCensus struct {
	Part      int
	Summary   model.Summary
	Shortlist []sampling.Member
}

func censusOf(layout dataset.Layout, part int, envs [][]dataset.Trajectory, seed uint64) partCensus {
	c, sample := partCensus{Part: part}, sampling.ForTraining(seed)
	for _, env := range predict.AllModelled(layout, envs) {
		env = predict.MeasuredOnly(env)
		if len(env) > 0 {
			sample.Add(sampling.Member{Unit: sampling.Environment(env), Part: part, Position: c.Summary.Environments})
			c.Summary.Merge(model.Summarise(predict.Shape(layout), env))
		}
	}
	c.Shortlist = sample.Shortlist()
	return c
}

// A censusTaker merges those of the parts, which must come in order.
type censusTaker struct {
	sum    Census
	sample *sampling.Sample[sampling.Member]
}

func newCensusTaker(seed uint64) *censusTaker {
	return &censusTaker{Census{First: map[int]int{}}, sampling.ForTraining(seed)}
}

func (t *censusTaker) add(c *partCensus) {
	if c.Summary.Environments > 0 {
		t.sum.First[c.Part] = t.sum.Summary.Environments
		t.sum.Summary.Merge(c.Summary)
		t.sample.Add(c.Shortlist...)
	}
}

func (t *censusTaker) census() Census {
	t.sum.Ranking = sampling.Ranking(t.sample, t.sum.First)
	return t.sum
}

// Summarise writes the census of the training data, which sizes the model and numbers the
// environments. A user's data have had theirs taken already, as they were grouped.
func (t Training) Summarise() Stage {
	return reduce("Summarise", &summariseFn{t.Data, t.Seed}, &censusFn{t.Census(), t.Claim, t.Seed}, t.Parts, t.Census())
}

type summariseFn struct {
	Data work.Source
	Seed uint64
}

func (f *summariseFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(int, []byte)) error {
	return parts.EmitEach(ctx, emit, func(ctx context.Context, part int) (any, error) {
		envs, err := f.Data.Environments(ctx, part)
		return censusOf(f.Data.Layout, part, envs, f.Seed), err
	})
}

type censusFn struct {
	Path  string
	Claim store.Claim
	Seed  uint64
}

func (f *censusFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) (work.Batch, error) {
	return finish(ctx, f.Claim, func(ctx context.Context) error {
		taker := newCensusTaker(f.Seed)
		if err := work.MergeResults(next, taker.add); err != nil {
			return err
		}
		return store.WriteJSON(ctx, f.Path, taker.census())
	})
}

// plan returns the training's census, and the model that is sized to it.
func (t Training) plan(ctx context.Context) (c Census, b blueprint, err error) {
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
