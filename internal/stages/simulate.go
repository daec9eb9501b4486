package stages

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/counter"
	"condp/internal/pool"
	"condp/numerics/random"
	"condp/numerics/systems"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&drawFn{})
	beam.RegisterDoFn(&sampleFn{})
	beam.RegisterDoFn(&simulateFn{})
}

// Draw gives each environment its parameters, and writes the environments
// table. It takes and returns a PCollection<Batch>.
func Draw(s beam.Scope, e Experiment, parts beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("Draw"), &drawFn{e}, parts)
}

type drawFn struct{ Experiment Experiment }

func (f *drawFn) ProcessElement(ctx context.Context, parts Batch) (Batch, error) {
	out := f.Experiment.Dataset.Environments
	return parts, parts.eachMissing(ctx, out.Part, func(ctx context.Context, part int) error {
		system, err := SystemOf(f.Experiment.Spec)
		if err != nil {
			return err
		}
		var rows []table.Parameter
		g, envs := f.Experiment.part(part)
		for _, env := range envs {
			p, err := systems.Resolve(system, f.Experiment.parameters(g, env))
			if err != nil {
				return fault.Input(err)
			}
			for _, name := range slices.Sorted(maps.Keys(p)) {
				rows = append(rows, table.Parameter{Env: env, Name: name, Value: p[name]})
			}
		}
		return table.Write(ctx, out.Part(part), rows)
	})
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

// Sample gives each trajectory its own irregular times. It takes and returns a PCollection<Batch>.
func Sample(s beam.Scope, e Experiment, envs beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("Sample"), &sampleFn{e}, envs)
}

type sampleFn struct{ Experiment Experiment }

func (f *sampleFn) ProcessElement(ctx context.Context, parts Batch) (Batch, error) {
	out := f.Experiment.schedules()
	return parts, parts.eachMissing(ctx, out.Part, func(ctx context.Context, part int) error {
		var schedules []dataset.Trajectory
		g, envs := f.Experiment.part(part)
		for _, env := range envs {
			for _, name := range g.trajectories() {
				t := dataset.Trajectory{Env: env, Name: name}
				t.Times = sampleTimes(f.Experiment.Spec.Sampling, f.Experiment.key("times", t))
				schedules = append(schedules, t)
			}
		}
		return writePacked(ctx, out.Part(part), schedules)
	})
}

// sampleTimes jitters an even grid. Each time stays in its own cell, so they
// ascend; the first of each half stays put, so all trajectories share 0 and t₀.
func sampleTimes(s spec.Sampling, key random.Key) []float64 {
	times, rng := make([]float64, s.Times()), key.Rand()
	for i := range times {
		position := float64(i)
		if i != 0 && i != s.Points {
			position += s.Jitter * (rng.Float64() - 0.5)
		}
		times[i] = position / float64(s.Points) * s.Half
	}
	return times
}

// Simulate solves each trajectory at its times, from a random start. It takes
// and returns a PCollection<Batch>.
func Simulate(s beam.Scope, e Experiment, schedules beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("Simulate"), &simulateFn{e}, schedules)
}

type simulateFn struct{ Experiment Experiment }

func (f *simulateFn) ProcessElement(ctx context.Context, parts Batch) (Batch, error) {
	return parts, parts.eachMissing(ctx, f.Experiment.Recordings().Part, f.simulate)
}

func (f *simulateFn) simulate(ctx context.Context, part int) error {
	system, err := SystemOf(f.Experiment.Spec)
	if err != nil {
		return err
	}
	parameters, err := readParameters(ctx, f.Experiment.Dataset, part)
	if err != nil {
		return err
	}
	recordings, err := readPacked(ctx, f.Experiment.schedules().Part(part))
	if err != nil {
		return err
	}
	err = pool.Each(ctx, len(recordings), func(i int) error {
		t := &recordings[i]
		start, err := system.Start(parameters[t.Env], f.Experiment.key("start", *t).Rand())
		if err == nil {
			t.Values, err = system.Simulate(parameters[t.Env], start, t.Times)
		}
		if err != nil {
			return fault.Inputf("cannot simulate environment %s: %w\nChange the spec's parameters, or shorten sampling.half.", t.Env, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	counter.Add(ctx, counter.EnvironmentsSimulated, len(parameters))
	return writePacked(ctx, f.Experiment.Recordings().Part(part), recordings)
}
