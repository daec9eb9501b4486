package stages

import (
	"cmp"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/pool"
	"condp/internal/predict"
	"condp/internal/sampling"
	"condp/model/discovery"
	"condp/model/train"
	"condp/numerics/random"
	"condp/numerics/symbolic"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&sampleEnvironmentsFn{})
	beam.RegisterDoFn(&evolveFn{})
	beam.RegisterDoFn(&chooseFn{})
}

// SampleEnvironments takes a PCollection<Batch> of one element. It probes the model in a random sample of the
// environments, on which alone the equations' structure is then chosen.
func SampleEnvironments(s beam.Scope, d Discovery, one beam.PCollection) {
	beam.ParDo0(s.Scope("SampleEnvironments"), &sampleEnvironmentsFn{d}, one)
}

type sampleEnvironmentsFn struct{ Discovery Discovery }

// A sample is a list in a struct, as gob cannot store an empty one bare.
type sample struct{ Environments []discovery.Environment }

func (f *sampleEnvironmentsFn) ProcessElement(ctx context.Context, one Batch) error {
	d := f.Discovery
	return one.eachWithModel(ctx, d.Cell.Trained, func(int) string { return d.Sample() }, func(ctx context.Context, m *predict.Model, _ int) error {
		search, err := d.search()
		if err != nil {
			return err
		}
		subjects, err := d.sampleSubjects(ctx)
		if err != nil {
			return err
		}
		if err := probe(ctx, m, search, subjects); err != nil {
			return err
		}
		var envs []discovery.Environment
		for _, s := range subjects {
			if s.Probed {
				envs = append(envs, s.Environment)
			}
		}
		return writeNote(ctx, d.Sample(), sample{discovery.Sample(envs)})
	})
}

// sampleSubjects returns as many as a sample may take, each with no more values than it may have.
func (d Discovery) sampleSubjects(ctx context.Context) ([]subject, error) {
	key, describe := random.NewKey(d.Seed, "discovery"), func(s subject) sampling.Unit { return s.Unit() }
	sample := sampling.Sample[subject]{Key: key, Size: discovery.MostSampled, Describe: describe}
	for part := d.Parts.From; part < d.Parts.To; part++ {
		all, err := d.subjects(ctx, part)
		if err != nil {
			return nil, err
		}
		for _, s := range all {
			if s.Moves() {
				s.Trajectories = sampling.Trim(s.Trajectories, discovery.MostValues)
				sample.Add(s)
			}
		}
	}
	subjects := sample.Items()
	envs := make([]discovery.Environment, len(subjects))
	for i, s := range subjects {
		envs[i] = s.Environment
	}
	return sampling.Pick(key, subjects, discovery.Room(envs), describe), nil
}

// sampled returns the search, and the environments that SampleEnvironments chose.
func (d Discovery) sampled(ctx context.Context) (*discovery.Search, []discovery.Environment, error) {
	search, err := d.search()
	s, readErr := readNote[sample](ctx, d.Sample())
	return search, s.Environments, cmp.Or(err, readErr)
}

// Evolve takes a PCollection<Batch> of islands, and runs a genetic search on each. The first few serve
// the first unknown part, and so on.
func Evolve(s beam.Scope, d Discovery, islands beam.PCollection) {
	beam.ParDo0(s.Scope("Evolve"), &evolveFn{d}, islands)
}

type evolveFn struct{ Discovery Discovery }

type island struct{ Front symbolic.Front }

func (f *evolveFn) ProcessElement(ctx context.Context, islands Batch) error {
	d := f.Discovery
	return islands.eachMissing(ctx, d.Island, func(ctx context.Context, i int) error {
		search, envs, err := d.sampled(ctx)
		if err != nil {
			return err
		}
		front := search.Evolve(i/discovery.Islands, envs, random.NewKey(d.Seed, "evolve").At(i))
		return writeNote(ctx, d.Island(i), island{front})
	})
}

// Choose takes a PCollection<Batch> of one element. It merges the islands into the front table, and
// settles the structure that all environments will share.
func Choose(s beam.Scope, d Discovery, one beam.PCollection) {
	beam.ParDo0(s.Scope("Choose"), &chooseFn{d}, one)
}

type chooseFn struct{ Discovery Discovery }

type choice struct {
	discovery.Choice
	Sampled []string // the environments' names
}

func (f *chooseFn) ProcessElement(ctx context.Context, one Batch) error {
	return one.eachMissing(ctx, func(int) string { return f.Discovery.Choice() }, f.choose)
}

func (f *chooseFn) choose(ctx context.Context, _ int) error {
	d := f.Discovery
	search, envs, err := d.sampled(ctx)
	if err != nil {
		return err
	}
	var fronts []symbolic.Front
	for i := 0; d.Settings.Uses(spec.Genetic) && i < len(search.Parts())*discovery.Islands; i++ {
		found, err := readNote[island](ctx, d.Island(i))
		if err != nil {
			return err
		}
		fronts = append(fronts, found.Front)
	}
	c := choice{Choice: search.Choose(envs, fronts, d.Settings.Uses(spec.Refit), func(n int, do func(int)) {
		err = cmp.Or(err, pool.Each(ctx, n, func(i int) error { do(i); return nil }))
	})}
	if err != nil {
		return err
	}
	for _, env := range envs {
		c.Sampled = append(c.Sampled, env.Name)
	}
	if err := cmp.Or(d.writeFront(ctx, search, c.Front), d.writeRefit(ctx, c.Refit)); err != nil {
		return err
	}
	return writeNote(ctx, d.Choice(), c)
}

func (d Discovery) writeFront(ctx context.Context, search *discovery.Search, front []discovery.Point) error {
	var rows []table.Formula
	for _, p := range front {
		rows = append(rows, table.Formula{
			Cell: d.Cell.Keys, Part: int64(p.Part), Channel: search.Parts()[p.Part],
			Formula: p.Formula, Size: int64(p.Size), Error: p.Error, Chosen: p.Chosen,
		})
	}
	return writeAny(ctx, d.Cell.Run.Paths().Front.PartOf(d.Cell.Keys.ID, 0), rows)
}

// writeAny writes a part only if it has rows.
func writeAny[T any](ctx context.Context, path string, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	return table.Write(ctx, path, rows)
}

func (d Discovery) writeRefit(ctx context.Context, refit *discovery.Refit) error {
	if refit == nil {
		return nil
	}
	b, err := newBlueprint(refit.Settings, refit.Data)
	if err != nil {
		return err
	}
	return b.writeTrained(ctx, d.Refit().Trained, train.Progress{}, refit.Weights)
}
