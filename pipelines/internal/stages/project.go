package stages

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/partfile"
	"condp/internal/sampling"
	"condp/internal/work"
	"condp/model/assess"
	"condp/numerics/random"
	"condp/numerics/systems"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&projectFn{}) }

// maxProjected bounds the points of a map, as t-SNE takes the square of their number.
const maxProjected = 600

// Project maps the new environments' codes and their tests' controls by t-SNE, and regresses each true
// parameter that varies on them (the paper's section 4.3). It follows [Scoring.Score].
func (s Scoring) Project() Stage {
	return pass("Project", &projectFn{s}, single, s.projected).ShownAs("projecting")
}

func (s Scoring) projected(int) string {
	return s.Fitted.Run.Paths().Predictability.PartOf(s.Fitted.Keys.ID, 0)
}

type projectFn struct{ Scoring }

func (f *projectFn) ProcessElement(ctx context.Context, one work.Batch) (work.Batch, error) {
	return one, one.EachMissing(ctx, f.projected, func(ctx context.Context, _ int) error {
		var points []table.Projection
		var fits []table.Predictability
		for _, source := range [][2]string{{table.KindCode, ""}, {table.KindControl, partfile.Tests}} {
			vectors, err := f.gather(ctx, source[0], f.Fitted.Keys.ID+source[1])
			if err != nil {
				return err
			}
			values, envs, truths := lo.UnzipBy3(vectors, func(v vector) ([]float64, string, map[string]float64) { return v.values, v.row.Env, v.truth })
			places, r2 := assess.Project(values, envs, truths, random.NewKey(f.Experiment.Seed, "project"))
			for i, v := range vectors {
				v.row.X, v.row.Y = places[i][0], places[i][1]
				points = append(points, v.row)
			}
			for _, name := range slices.Sorted(maps.Keys(r2)) {
				fits = append(fits, table.Predictability{Cell: f.Fitted.Keys, Kind: source[0], Name: name, R2: r2[name], Environments: int64(len(lo.Uniq(envs)))})
			}
		}
		if err := table.Write(ctx, f.Fitted.Run.Paths().Projections.PartOf(f.Fitted.Keys.ID, 0), points); err != nil {
			return err
		}
		return table.Write(ctx, f.projected(0), fits)
	})
}

// A vector is a code or a control, with its row of the map and its environment's true parameters.
type vector struct {
	row    table.Projection
	values []float64
	truth  systems.Params
}

// gather reads a random sample of as many vectors as a map holds, with equally many of each environment.
func (f *projectFn) gather(ctx context.Context, kind, writer string) ([]vector, error) {
	key, each := random.NewKey(f.Experiment.Seed, "projected"), max(maxProjected/f.Experiment.Spec.New.Environments, 1)
	describe := func(v vector) sampling.Unit { return sampling.Unit{Name: v.row.Env + "/" + lo.FromPtr(v.row.Traj)} }
	sample := sampling.Sample[vector]{Key: key, Size: maxProjected, Describe: describe}
	for part := f.Experiment.New().From; part < f.Experiment.New().To; part++ {
		entries, err := table.Read[table.Embedding](ctx, f.Fitted.Run.Paths().Embeddings.PartOf(writer, part))
		if errors.Is(err, fs.ErrNotExist) { // the model has no such vectors
			break
		} else if err != nil {
			return nil, err
		}
		truths, err := readParameters(ctx, f.Experiment.Dataset, part)
		if err != nil {
			return nil, err
		}
		var vectors []vector
		for _, entry := range entries {
			if entry.Kind != kind {
				continue
			}
			if entry.Index == 0 {
				vectors = append(vectors, vector{row: table.Projection{Cell: f.Fitted.Keys, Env: entry.Env, Traj: entry.Traj, Kind: kind}, truth: truths[entry.Env]})
			}
			last := &vectors[len(vectors)-1]
			last.values = append(last.values, entry.Value)
		}
		for _, env := range lo.PartitionBy(vectors, func(v vector) string { return v.row.Env }) {
			sample.Add(sampling.Pick(key.With("within"), env, each, describe)...)
		}
	}
	return sample.Items(), nil
}
