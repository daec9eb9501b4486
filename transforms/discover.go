package transforms

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/model"
	"condp/numerics/sindy"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&discoverFn{}) }

// Discover takes a PCollection<Batch>, fits sparse equations to dense forecasts
// in each environment of those parts, and writes their coefficients beside the
// true ones (the paper's section 4.4).
func Discover(s beam.Scope, c Cell, e Experiment, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Discover"), &discoverFn{c, e}, parts)
}

type discoverFn struct {
	Cell       Cell
	Experiment Experiment
}

func (f *discoverFn) ProcessElement(ctx context.Context, parts Batch) error {
	out := f.Cell.Coefficients()
	return parts.eachWithModel(ctx, f.Cell.Trained, out, func(ctx context.Context, m *trained, part int) error {
		forecasts, err := f.forecast(ctx, m, part)
		if err != nil {
			return err
		}
		rows, err := f.regress(ctx, part, forecasts)
		if err != nil {
			return err
		}
		return table.Write(ctx, out(part), rows)
	})
}

// forecast returns, by environment, the first few test trajectories as the
// model continues them through the target half.
func (f *discoverFn) forecast(ctx context.Context, m *trained, part int) (map[string][]sindy.Trajectory, error) {
	tests, err := f.Cell.testQueries(ctx, f.Experiment, part)
	if err != nil {
		return nil, err
	}
	sampling, discovery := f.Experiment.Spec.Sampling, f.Experiment.Spec.Discovery
	times := sindy.Plan(sindy.Anchors(sampling.Half, 2*sampling.Half, discovery.Anchors), sampling.Half/float64(sampling.Points))
	var queries []model.Query
	starts := map[string]int{}
	for _, q := range tests {
		if starts[q.Context.Env]++; starts[q.Context.Env] <= discovery.Starts {
			q.Times, q.MeanOnly = times, true
			queries = append(queries, q)
		}
	}
	answers, err := m.forecast(ctx, queries)
	forecasts := map[string][]sindy.Trajectory{}
	for i, q := range queries {
		forecasts[q.Context.Env] = append(forecasts[q.Context.Env], sindy.Trajectory{Times: times, States: answers[i].Mean})
	}
	return forecasts, err
}

func (f *discoverFn) regress(ctx context.Context, part int, forecasts map[string][]sindy.Trajectory) ([]table.Coefficient, error) {
	system, err := SystemOf(f.Experiment.Spec)
	if err != nil {
		return nil, err
	}
	parameters, err := readParameters(ctx, f.Experiment.Dataset, part)
	if err != nil {
		return nil, err
	}
	discovery := f.Experiment.Spec.Discovery
	library := sindy.NewLibrary(system.Channels(), system.Grid(), discovery.Degree)
	var rows []table.Coefficient
	for _, env := range slices.Sorted(maps.Keys(forecasts)) {
		// If every forecast failed, nothing is found, and each true term is listed as missed.
		found, err := sindy.Discover(forecasts[env], sindy.Bursts{}, library, sindy.STLSQ{Threshold: discovery.Threshold})
		if errors.Is(err, sindy.ErrNoData) {
			for _, channel := range system.Channels() {
				found = append(found, sindy.Equation{Channel: channel})
			}
		} else if err != nil {
			return nil, err
		}
		for _, c := range sindy.Compare(found, system.Truth(parameters[env])) {
			row := table.Coefficient{Cell: f.Cell.Keys, Method: "stlsq", Env: env, Channel: c.Channel, Term: c.Term, Coefficient: c.Coefficient}
			if c.Known {
				row.Truth, row.AbsError = &c.Truth, &c.AbsError
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}
