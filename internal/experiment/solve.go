package experiment

import (
	"context"
	"maps"
	"slices"

	"condp/internal/dataset"
	"condp/internal/pool"
	"condp/numerics/random"
	"condp/numerics/systems"
	"condp/schemas/fault"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// A Simulation is one part of an experiment's dataset.
type Simulation struct {
	Environments  int
	Parameters    []table.Parameter
	Learnt, Tests []dataset.Trajectory // what a model may see, thinned and noisy
	Targets       []dataset.Target
}

// Simulate draws the parameters of a part's environments, solves each trajectory from
// a random start at its own irregular times, and masks the recordings.
func (e Experiment) Simulate(ctx context.Context, part int) (s Simulation, err error) {
	system, err := SystemOf(e.Spec)
	if err != nil {
		return s, err
	}
	g, envs := e.part(part)
	parameters := map[string]systems.Params{}
	var recordings []dataset.Trajectory
	for _, env := range envs {
		if parameters[env], err = systems.Resolve(system, e.parameters(g, env)); err != nil {
			return s, fault.Input(err)
		}
		for _, name := range slices.Sorted(maps.Keys(parameters[env])) {
			s.Parameters = append(s.Parameters, table.Parameter{Env: env, Name: name, Value: parameters[env][name]})
		}
		for _, name := range g.trajectories() {
			recordings = append(recordings, dataset.Trajectory{Env: env, Name: name})
		}
	}
	err = pool.Each(ctx, len(recordings), func(i int) error {
		t := &recordings[i]
		t.Times = sampleTimes(e.Spec.Sampling, e.key("times", *t))
		start, err := system.Start(parameters[t.Env], e.key("start", *t).Rand())
		if err == nil {
			t.Values, err = system.Simulate(parameters[t.Env], start, t.Times)
		}
		if err != nil {
			return fault.Inputf("cannot simulate environment %s: %w\nChange the spec's parameters, or shorten sampling.half.", t.Env, err)
		}
		return nil
	})
	if err != nil {
		return s, err
	}
	s.Environments = len(envs)
	e.divide(&s, part, recordings)
	return s, nil
}

// sampleTimes jitters an even grid. Each time stays in its own interval, so they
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
