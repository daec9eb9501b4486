package driver

import (
	"context"
	"slices"

	"condp/internal/experiment"
	"condp/internal/runs"
	"condp/internal/work"
	"condp/model/catalog"
	"condp/pipelines/internal/report"
	"condp/pipelines/internal/stages"
	"condp/schemas/run"
	"condp/schemas/table"
)

// complete takes cells through all their steps. Each step is a pipeline with a
// branch for each cell, or for each dataset or training that some of them share.
func (r *Run) complete(ctx context.Context, planned []*run.Cell) error {
	var experiments []experiment.Experiment
	var trainings []stages.Training
	var scorings []Job
	var searches []Search
	var fields []runs.Simulated
	for i, p := range planned {
		c, err := r.SimulatedCell(*p)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(planned[:i], func(other *run.Cell) bool { return other.Dataset == c.Dataset }) {
			experiments = append(experiments, c.Experiment)
		}
		if !slices.ContainsFunc(planned[:i], func(other *run.Cell) bool { return other.Checkpoint == c.Checkpoint }) {
			trainings = append(trainings, r.trainingOf(c))
		}
		scoring := stages.Scoring{Fitted: c.Results, Experiment: c.Experiment, Sample: r.Manifest.Study}
		chain := append(adapting(c), scoring.Score())
		if c.Project && c.Spec.New.Environments > 0 {
			chain = append(chain, scoring.Project())
		}
		scorings = append(scorings, Chain(chain...))
		if c.Experiment.Layout.Grid.IsField() {
			fields = append(fields, c)
		}
		if c.Discover && r.Recorded(c.ID) == nil {
			s, err := SimulatedSearch(c, c.Spec.Discovery, c.Seed)
			if err != nil {
				return err
			}
			searches = append(searches, s)
		}
	}
	if err := r.Simulate(ctx, experiments...); err != nil {
		return err
	}
	if err := r.Train(ctx, trainings); err != nil {
		return err
	}
	if err := r.Do(ctx, "scoring", scorings...); err != nil {
		return err
	}
	if err := r.keepWorst(ctx, fields); err != nil {
		return err
	}
	return r.discover(ctx, searches...)
}

func (r *Run) trainingOf(c runs.Simulated) stages.Training {
	keys := c.Results.Keys
	keys.ID = c.Checkpoint
	if r.Manifest.Study {
		keys.TestRatio = nil // one training serves them all
	}
	return r.Training(keys, simulatedSettings(c.Spec), c.Experiment.Source(c.Experiment.Dataset.Train), c.Experiment.Training())
}

func adapting(c runs.Simulated) []stages.Stage {
	e := c.Experiment
	var contexts *work.Source
	if catalog.TraitsOf(c.Spec.Model.Name).Contexts {
		contexts = new(e.Source(e.Dataset.Test))
	}
	return []stages.Stage{
		stages.Adapt(c.Results, e.Source(e.Dataset.Train), contexts, e.Training()),
		stages.Adapt(c.Results, e.Source(e.Dataset.Tune), contexts, e.New()),
	}
}

// keepWorst writes a forecast of each cell's worst environment, for the report to show. Scoring
// keeps few of a field's, and cannot know which that is.
func (r *Run) keepWorst(ctx context.Context, cells []runs.Simulated) error {
	var jobs []Job
	for _, c := range cells {
		var scores []table.Score
		if err := table.Each(ctx, r.Folder.Paths().Scores, func(row table.Score) { scores = append(scores, row) }, c.ID); err != nil {
			return err
		}
		scoring := stages.Scoring{Fitted: c.Results, Experiment: c.Experiment}
		jobs = append(jobs, Chain(scoring.Keep(c.Experiment.PartOf(report.Worst(scores)))))
	}
	return r.Do(ctx, "scoring", jobs...)
}
