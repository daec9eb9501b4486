package driver

import (
	"context"
	"slices"

	"condp/model/catalog"
	"condp/pipelines/internal/report"
	"condp/pipelines/internal/stages"
	"condp/schemas/run"
	"condp/schemas/table"
)

// A Simulated cell is one model on one simulated dataset, with the places of their files.
type Simulated struct {
	run.Cell
	Experiment stages.Experiment
	Results    stages.Fitted
}

// SimulatedCell finds the places of a cell's files.
func (r *Run) SimulatedCell(c run.Cell) (Simulated, error) {
	s := c.Spec
	e, err := stages.NewExperiment(r.Folder.Dataset(c.Dataset), s, uint64(c.Seed))
	keys := table.Cell{
		Run: r.Manifest.Name, System: &s.System, Model: s.Model.Name,
		TrainRatio: &s.Mask.TrainRatio, TestRatio: &s.Mask.TestRatio, Seed: c.Seed, ID: c.ID,
	}
	return Simulated{c, e, stages.Fitted{Run: r.Folder, Keys: keys, Trained: r.Folder.Checkpoint(c.Checkpoint)}}, err
}

// complete takes cells through all their steps. Each step is a pipeline with a
// branch for each cell, or for each dataset or training that some of them share.
func (r *Run) complete(ctx context.Context, planned []*run.Cell) error {
	var experiments []stages.Experiment
	var trainings []stages.Training
	var scorings []Job
	var searches []Search
	var fields []Simulated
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
		chain := append(c.adapting(), scoring.Score())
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

func (r *Run) trainingOf(c Simulated) stages.Training {
	keys := c.Results.Keys
	keys.ID = c.Checkpoint
	if r.Manifest.Study {
		keys.TestRatio = nil // one training serves them all
	}
	return r.Training(keys, simulatedSettings(c.Spec), c.Experiment.Source(c.Experiment.Dataset.Train), c.Experiment.Training())
}

func (c Simulated) adapting() []stages.Stage {
	e := c.Experiment
	known := stages.Adapting{Fitted: c.Results, Data: e.Source(e.Dataset.Train)}
	if catalog.TraitsOf(c.Spec.Model.Name).Contexts {
		known.Contexts = new(e.Source(e.Dataset.Test))
	}
	fresh := known
	fresh.Data = e.Source(e.Dataset.Tune)
	return []stages.Stage{known.Adapt(e.Training()), fresh.Adapt(e.New())}
}

// keepWorst writes a forecast of each cell's worst environment, for the report to show. Scoring
// keeps few of a field's, and cannot know which that is.
func (r *Run) keepWorst(ctx context.Context, cells []Simulated) error {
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
