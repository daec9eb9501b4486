package pipelines

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/schemas/input"
	"condp/schemas/manifest"
	"condp/schemas/spec"
	"condp/schemas/table"
	"condp/transforms"
)

// Simulate writes a spec's environments and dataset, exactly as [Run] does.
func Simulate(ctx context.Context, s spec.Spec, o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	e, err := transforms.NewExperiment(s, uint64(o.Seed))
	if err != nil {
		return Outcome{}, err
	}
	return d.produce(ctx, simulated("simulate", e), nil, func(r *run) error { return r.simulate(ctx, e) })
}

// simulated returns the recipe of an experiment. Its mapping reads the dataset's own tables.
func simulated(command string, e transforms.Experiment) manifest.Recipe {
	mapping := input.Mapping{Time: "time", States: e.Layout.Channels, Grid: e.Layout.Grid, Resolved: true}
	return manifest.Recipe{Command: command, Seed: int64(e.Seed), Spec: &e.Spec, Mapping: mapping}
}

func (r *run) simulate(ctx context.Context, e transforms.Experiment) error {
	f := r.folder
	tables := []table.Table{f.Environments()}
	for _, split := range []transforms.Split{transforms.Train, transforms.Tune, transforms.Test, transforms.Targets} {
		tables = append(tables, f.Dataset(split), f.Arrow(split))
	}
	return r.do(ctx, job{
		step: "simulating",
		build: func(s beam.Scope) {
			envs := transforms.Draw(s, e, f, r.spread(s, e.All()))
			schedules := transforms.Sample(s, e, f, envs)
			recordings := transforms.Simulate(s, e, f, schedules)
			sparse := transforms.Mask(s, e, f, recordings)
			transforms.WriteArrow(s, e, f, sparse)
		},
		files:   append(partsOf(e.All(), f.Recordings().Part), partsOf(e.All(), f.Arrow(transforms.Targets).ArrowPart)...),
		commits: tables,
	})
}
