package stages

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"condp/model"
	"condp/model/discovery"
	"condp/numerics/sindy"
	"condp/schemas/fault"
	"condp/schemas/spec"
)

// fieldRegression returns the library of a field, and an optimiser that shuns the forbidden terms.
func (d Discovery) fieldRegression() (sindy.Library, sindy.Optimiser, error) {
	layout := d.layout()
	grid, channels := sindy.Grid{NX: layout.Grid[1], NY: layout.Grid[2]}, slices.Clone(layout.Channels)
	if d.Experiment != nil { // whose spacing is known
		system, err := SystemOf(d.Experiment.Spec)
		if err != nil {
			return nil, nil, err
		}
		grid = system.Grid()
	}
	for c, logged := range layout.Log {
		if logged {
			channels[c] = "log(" + channels[c] + ")"
		}
	}
	if len(d.Settings.Add) > 0 || !d.Settings.Uses(spec.STLSQ) {
		return nil, nil, fault.Inputf("a field's equations come from stlsq alone, with its own library\nKeep that method, and add no terms.")
	}
	library := sindy.NewLibrary(channels, grid, d.Settings.Degree)
	terms := library.Terms()
	forbidden := make([]bool, len(terms))
	for _, name := range d.Settings.Forbid {
		j := slices.Index(terms, strings.TrimSpace(name))
		if j < 0 {
			return nil, nil, fault.Inputf("cannot forbid %q, which is not in the library\nWrite a term as the coefficients table does, such as %s.", name, terms[len(terms)/2])
		}
		forbidden[j] = true
	}
	return library, sindy.STLSQ{Threshold: d.Settings.Threshold, Forbidden: forbidden}, nil
}

func (e *explanation) explainFields(ctx context.Context) error {
	library, optimiser, err := e.fieldRegression()
	if err != nil {
		return err
	}
	for i, s := range e.subjects {
		queries := make([]model.Query, len(s.probes))
		for j, probe := range s.probes {
			queries[j] = probe.Query
		}
		forecasts, err := e.model.Forecast(ctx, queries)
		if err != nil {
			return err
		}
		trajectories := make([]sindy.Trajectory, len(queries))
		for j, q := range queries {
			trajectories[j] = sindy.Trajectory{Times: q.Times, States: forecasts[j].Mean}
		}
		equations, err := sindy.Discover(trajectories, sindy.Bursts{}, library, optimiser)
		if err != nil && !errors.Is(err, sindy.ErrNoData) {
			return err
		}
		found := finding{method: spec.STLSQ}
		for _, equation := range equations {
			for _, t := range equation.Terms {
				found.terms = append(found.terms, discovery.Term{State: equation.Channel, Name: t.Name, Coefficient: t.Coefficient, SD: math.NaN()})
			}
		}
		e.findings[i] = []finding{found}
	}
	return nil
}
