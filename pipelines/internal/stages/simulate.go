package stages

import (
	"cmp"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/counter"
	"condp/internal/experiment"
	"condp/internal/partfile"
	"condp/internal/work"
	"condp/numerics/systems"
	"condp/schemas/run"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&simulateFn{}) }

// Simulate writes an experiment's true parameters and its dataset, in Parquet and in Arrow IPC.
func Simulate(e experiment.Experiment) Stage {
	return pass("Simulate", &simulateFn{e}, e.All(), partfile.InArrow(e.Dataset.Targets.Arrow.Part))
}

type simulateFn struct{ Experiment experiment.Experiment }

func (f *simulateFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	return parts, parts.EachMissing(ctx, partfile.InArrow(f.Experiment.Dataset.Targets.Arrow.Part), f.simulate)
}

func (f *simulateFn) simulate(ctx context.Context, part int) error {
	e, d := f.Experiment, f.Experiment.Dataset
	s, err := e.Simulate(ctx, part)
	if err != nil {
		return err
	}
	counter.Add(ctx, counter.EnvironmentsSimulated, s.Environments)
	learning := e.Learning(part)
	err = cmp.Or(
		table.Write(ctx, d.Environments.Part(part), s.Parameters),
		e.Layout.Write(ctx, learning.Parquet.Part(part), s.Learnt),
		e.Layout.Write(ctx, d.Test.Parquet.Part(part), s.Tests),
		e.Layout.WriteTargets(ctx, d.Targets.Parquet.Part(part), s.Targets),
	)
	for _, split := range []run.Split{learning, d.Test, d.Targets} {
		if err == nil {
			err = e.Layout.ToArrow(ctx, split.Parquet.Part(part), partfile.InArrow(split.Arrow.Part)(part), split == d.Targets)
		}
	}
	return err
}

// readParameters returns the true parameters of each environment of a part.
func readParameters(ctx context.Context, d run.Dataset, part int) (map[string]systems.Params, error) {
	rows, err := table.Read[table.Parameter](ctx, d.Environments.Part(part))
	envs := map[string]systems.Params{}
	for _, row := range rows {
		if envs[row.Env] == nil {
			envs[row.Env] = systems.Params{}
		}
		envs[row.Env][row.Name] = row.Value
	}
	return envs, err
}
