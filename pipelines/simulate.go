package pipelines

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/stages"
	"condp/schemas/input"
	"condp/schemas/manifest"
	"condp/schemas/spec"
)

// Simulate writes a spec's environments and dataset, exactly as [Run] does.
func Simulate(ctx context.Context, s spec.Spec, o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	folder, err := d.reach(o.Out)
	if err != nil {
		return Outcome{}, err
	}
	e, err := stages.NewExperiment(stages.Dataset{Run: folder}, s, uint64(o.Seed))
	if err != nil {
		return Outcome{}, err
	}
	recipe := manifest.Recipe{Command: "simulate", Seed: o.Seed, Spec: &s}
	return d.produce(ctx, recipe, nil, func(ctx context.Context, r *run) error { return r.simulate(ctx, e) })
}

// mappingOf returns the mapping that reads an experiment's own tables.
func mappingOf(e stages.Experiment) input.Mapping {
	return input.Mapping{Time: "time", States: e.Layout.Channels, Grid: e.Layout.Grid, Resolved: true}
}

// simulate writes the datasets that are not yet complete.
func (d driver) simulate(ctx context.Context, experiments ...stages.Experiment) error {
	var jobs []job
	for _, e := range experiments {
		tables := e.Dataset.Tables()
		last := tables[len(tables)-1]
		if done, err := last.Committed(ctx); err != nil {
			return err
		} else if done {
			continue
		}
		jobs = append(jobs, job{
			build: func(s beam.Scope) {
				envs := stages.Draw(s, e, d.spread(s, e.All()))
				schedules := stages.Sample(s, e, envs)
				recordings := stages.Simulate(s, e, schedules)
				sparse := stages.Mask(s, e, recordings)
				stages.WriteArrow(s, e, sparse)
			},
			files:   append(partsOf(e.All(), e.Dataset.Recordings().Part), partsOf(e.All(), last.ArrowPart)...),
			commits: tables,
		})
	}
	return d.do(ctx, "simulating", jobs...)
}
