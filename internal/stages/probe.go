package stages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"condp/internal/predict"
	"condp/internal/sampling"
	"condp/internal/store"
	"condp/model"
	"condp/model/discovery"
	"condp/numerics/sindy"
	"condp/schemas/table"
)

// fieldRows is about how many rows the regression of a measured field gets, at one for each point.
const fieldRows = 1 << 14

// A subject is an environment, and what the model is to be asked about it.
type subject struct {
	discovery.Environment
	code   *model.Code
	probes []discovery.Probe
}

// subjects returns the environments of a part.
func (d Discovery) subjects(ctx context.Context, part int) ([]subject, error) {
	envs, err := d.source(part).read(ctx, part)
	if err != nil {
		return nil, err
	}
	codes, err := d.Cell.readCodes(ctx, part)
	if err != nil {
		return nil, err
	}
	tests, err := d.testProbes(ctx, part)
	if err != nil {
		return nil, err
	}
	parameters, err := d.Cell.readEstimates(ctx, part)
	if err != nil {
		return nil, err
	}
	subjects := make([]subject, len(envs))
	for i, env := range envs {
		name := env[0].Env
		code, ok := codes[name]
		if !ok {
			return nil, store.Damaged(d.Cell.Codes()(part), fmt.Errorf("it has no code for %s", name))
		}
		s := subject{Environment: discovery.Environment{Name: name, Trajectories: predict.MeasuredOnly(env)}, code: predict.Belief(code)}
		queries := tests[name]
		if queries == nil {
			queries = d.ownProbes(s)
		}
		for _, q := range queries {
			s.probes = append(s.probes, discovery.Probe{Query: q, Parameters: parameters[name]})
		}
		subjects[i] = s
	}
	return subjects, nil
}

// testProbes returns, by environment, the first few test trajectories of an experiment, to be continued
// through the target half. There are none if the model was shown nothing of that half.
func (d Discovery) testProbes(ctx context.Context, part int) (map[string][]model.Query, error) {
	if d.Experiment == nil || d.Experiment.Spec.Sampling.Horizon > 0 {
		return nil, nil
	}
	tests, err := d.Cell.testQueries(ctx, *d.Experiment, part)
	sampling, probes := d.Experiment.Spec.Sampling, map[string][]model.Query{}
	times := sindy.Plan(sindy.Anchors(sampling.Half, 2*sampling.Half, d.Settings.Anchors), sampling.Half/float64(sampling.Points))
	for _, q := range tests {
		if env := q.Context.Env; len(probes[env]) < d.Settings.Starts {
			q.Times, q.MeanOnly = times, true
			probes[env] = append(probes[env], q)
		}
	}
	return probes, err
}

// ownProbes asks about the very trajectories that an environment's code was tuned on.
func (d Discovery) ownProbes(s subject) (queries []model.Query) {
	moving := slices.DeleteFunc(slices.Clone(s.Trajectories), func(t model.Trajectory) bool { return t.Times[0] == t.Times[len(t.Times)-1] })
	moving = sampling.Trajectories(moving, d.Settings.Starts)
	bursts := min(d.Settings.Starts*d.Settings.Anchors, fieldRows/d.layout().Grid.Points())
	for _, t := range moving {
		if times := discovery.Times(t, max(bursts/len(moving), 1)); len(times) > 0 {
			queries = append(queries, model.Query{Context: t, Times: times, Code: s.code, Tuned: true, MeanOnly: true})
		}
	}
	return queries
}

// readEstimates returns the known terms' parameters in each environment of a part, if the model has any.
func (c Cell) readEstimates(ctx context.Context, part int) (map[string]map[string]float64, error) {
	rows, err := table.Read[table.Estimate](ctx, c.Run.Paths().Parameters.PartOf(c.Keys.ID, part))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	envs := map[string]map[string]float64{}
	for _, row := range rows {
		if envs[row.Env] == nil {
			envs[row.Env] = map[string]float64{}
		}
		if row.Value != nil {
			envs[row.Env][row.Name] = *row.Value
		}
	}
	return envs, err
}

// probe gives each subject its tables.
func probe(ctx context.Context, m *predict.Model, search *discovery.Search, subjects []subject) error {
	var probes []discovery.Probe
	for _, s := range subjects {
		probes = append(probes, s.probes...)
	}
	rows, err := predict.InBatches(ctx, m, probes, func(discovery.Probe) int { return 1 }, search.Probe)
	for i := range subjects {
		n := len(subjects[i].probes)
		search.Tabulate(&subjects[i].Environment, slices.Concat(rows[:n]...))
		rows = rows[n:]
	}
	return err
}
