package driver

import (
	"context"

	"condp/pipelines/internal/stages"
	"condp/schemas/input"
)

// mappingOf returns the mapping that reads an experiment's own tables.
func mappingOf(e stages.Experiment) input.Mapping {
	return input.Mapping{Time: "time", States: e.Layout.Channels, Grid: e.Layout.Grid, Resolved: true}
}

// Simulate writes the datasets that are not yet complete.
func (d Driver) Simulate(ctx context.Context, experiments ...stages.Experiment) error {
	var jobs []Job
	for _, e := range experiments {
		tables := e.Dataset.Tables
		last := tables[len(tables)-1]
		if done, err := last.Committed(ctx); err != nil {
			return err
		} else if done {
			continue
		}
		jobs = append(jobs, Chain(stages.Simulate(e)).Completing(tables...))
	}
	return d.Do(ctx, "simulating", jobs...)
}
