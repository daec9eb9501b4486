package pipelines

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/model/catalog"
	"condp/schemas/fault"
	"condp/schemas/spec"
	"condp/schemas/table"
	"condp/transforms"
)

// Run carries out a whole experiment: it simulates a dataset, trains on it,
// adapts to the new environments, scores the forecasts and discovers equations.
func Run(ctx context.Context, s spec.Spec, o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	e, err := transforms.NewExperiment(s, uint64(o.Seed))
	if err != nil {
		return Outcome{}, err
	}
	if err := catalog.Check(modelSettings(s.Model)); err != nil {
		return Outcome{}, fault.Input(err)
	}
	recipe := simulated("run", e)
	recipe.Shards = o.Shards
	return d.produce(ctx, recipe, nil, func(r *run) error {
		train := transforms.Source{Table: r.folder.Dataset(transforms.Train), Layout: e.Layout}
		tune := transforms.Source{Table: r.folder.Dataset(transforms.Tune), Layout: e.Layout}
		if err := r.simulate(ctx, e); err != nil {
			return err
		}
		if err := r.train(ctx, s.Model, train, e.Training()); err != nil {
			return err
		}
		err := r.adapt(ctx, e.All(), func(s beam.Scope) {
			transforms.Adapt(s, r.folder, r.cell(), train, r.spread(s, e.Training()))
			transforms.Adapt(s, r.folder, r.cell(), tune, r.spread(s, e.New()))
		})
		if err != nil {
			return err
		}
		if err := r.score(ctx, e); err != nil {
			return err
		}
		return r.discover(ctx, e)
	})
}

func (r *run) score(ctx context.Context, e transforms.Experiment) error {
	f := r.folder
	tuned := transforms.Scoring{Run: f, Experiment: e, Cell: r.cell()}
	untuned := transforms.Scoring{Run: f, Experiment: e, Cell: r.cell(), Untuned: true}
	return r.do(ctx, job{
		step: "scoring",
		build: func(s beam.Scope) {
			parts := r.spread(s, e.All())
			transforms.Score(s, tuned, parts)
			transforms.Score(s, untuned, parts)
		},
		files:   slices.Concat(partsOf(e.All(), f.Scores().PartsOf(tuned.Model())), partsOf(e.All(), f.Scores().PartsOf(untuned.Model()))),
		commits: []table.Table{f.Embeddings(), f.Forecasts(), f.Scores()},
	})
}

func (r *run) discover(ctx context.Context, e transforms.Experiment) error {
	out := r.folder.Coefficients()
	return r.do(ctx, job{
		step:    "discovering",
		build:   func(s beam.Scope) { transforms.Discover(s, r.folder, e, r.cell(), r.spread(s, e.New())) },
		files:   partsOf(e.New(), out.PartsOf(r.cell().Model)),
		commits: []table.Table{out},
	})
}
