package driver

import (
	"context"

	"condp/internal/experiment"
	"condp/pipelines/internal/stages"
)

// Simulate writes the datasets that are not yet complete.
func (d Driver) Simulate(ctx context.Context, experiments ...experiment.Experiment) error {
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
