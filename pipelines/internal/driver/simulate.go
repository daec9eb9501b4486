package driver

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/partfile"
	"condp/internal/stages"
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
		jobs = append(jobs, Job{
			Build: func(s beam.Scope) {
				envs := stages.Draw(s, e, d.Spread(s, e.All()))
				schedules := stages.Sample(s, e, envs)
				recordings := stages.Simulate(s, e, schedules)
				sparse := stages.Mask(s, e, recordings)
				stages.WriteArrow(s, e, sparse)
			},
			Files:   append(PartsOf(e.All(), e.Recordings().Part), PartsOf(e.All(), partfile.InArrow(last.Part))...),
			Commits: tables,
		})
	}
	return d.Do(ctx, "simulating", jobs...)
}
