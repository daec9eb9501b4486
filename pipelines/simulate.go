package pipelines

import (
	"context"

	"condp/internal/experiment"
	"condp/pipelines/internal/driver"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// Simulate writes a spec's environments and dataset, exactly as [Run] does.
func Simulate(ctx context.Context, s spec.Spec, o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	folder, err := d.Reach(o.Out)
	if err != nil {
		return Outcome{}, err
	}
	e, err := experiment.New(folder.Dataset(""), s, uint64(o.Seed))
	if err != nil {
		return Outcome{}, err
	}
	recipe := run.Recipe{Command: "simulate", Seed: o.Seed, Spec: &s}
	return produce(ctx, d, recipe, nil, func(ctx context.Context, r *driver.Run) error { return r.Simulate(ctx, e) })
}
