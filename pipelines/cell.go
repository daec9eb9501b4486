package pipelines

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/stages"
	"condp/model/catalog"
	"condp/pipelines/internal/report"
	"condp/schemas/manifest"
	"condp/schemas/table"
)

// A cell is one model on one simulated dataset, with the places of their files.
type cell struct {
	manifest.Cell
	experiment stages.Experiment
	files      stages.Cell
}

func (r *run) simulatedCell(c manifest.Cell) (cell, error) {
	s := c.Spec
	e, err := stages.NewExperiment(stages.Dataset{Run: r.folder, Name: c.Dataset}, s, uint64(c.Seed))
	keys := table.Cell{
		Run: r.manifest.Name, System: &s.System, Model: s.Model.Name,
		TrainRatio: &s.Mask.TrainRatio, TestRatio: &s.Mask.TestRatio, Seed: c.Seed, ID: c.ID,
	}
	return cell{c, e, stages.Cell{Run: r.folder, Keys: keys, Trained: r.folder.Checkpoint(c.Checkpoint)}}, err
}

// complete takes cells through all their steps. Each step is a pipeline with a
// branch for each cell, or for each dataset or training that some of them share.
func (r *run) complete(ctx context.Context, planned []*manifest.Cell) error {
	var experiments []stages.Experiment
	var trainings []stages.Training
	var adapt, score, project []job
	var searches []search
	var fields []cell
	for i, p := range planned {
		c, err := r.simulatedCell(*p)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(planned[:i], func(other *manifest.Cell) bool { return other.Dataset == c.Dataset }) {
			experiments = append(experiments, c.experiment)
		}
		if !slices.ContainsFunc(planned[:i], func(other *manifest.Cell) bool { return other.Checkpoint == c.Checkpoint }) {
			trainings = append(trainings, r.trainingOf(c))
		}
		score = append(score, job{
			build: func(s beam.Scope) { stages.Criticise(s, c.files, r.spread(s, stages.Span{To: 1})) },
			files: []string{c.files.Criticised()},
		})
		adapt, score = append(adapt, r.adaptingOf(c)...), append(score, r.scoring(c)...)
		if c.experiment.Layout.Grid.IsField() {
			fields = append(fields, c)
		}
		if c.Discover && r.recorded(c.ID) == nil {
			s, err := simulatedSearch(c, c.Spec.Discovery, c.Seed)
			if err != nil {
				return err
			}
			searches = append(searches, s)
		}
		if c.Project && c.Spec.New.Environments > 0 {
			project = append(project, job{
				build: func(s beam.Scope) { stages.Project(s, c.files, c.experiment, r.spread(s, stages.Span{To: 1})) },
				files: []string{c.files.Projected()},
			})
		}
	}
	if err := r.simulate(ctx, experiments...); err != nil {
		return err
	}
	if err := r.train(ctx, trainings); err != nil {
		return err
	}
	if err := r.inTurn(ctx, step{"adapting", adapt}, step{"scoring", score}); err != nil {
		return err
	}
	if err := r.keepWorst(ctx, fields); err != nil {
		return err
	}
	if err := r.discover(ctx, searches...); err != nil {
		return err
	}
	return r.do(ctx, "projecting", project...)
}

func (r *run) trainingOf(c cell) stages.Training {
	keys := c.files.Keys
	if keys.ID = c.Checkpoint; r.manifest.Study {
		keys.TestRatio = nil // one training serves them all
	}
	return r.training(keys, simulatedSettings(c.Spec), c.experiment.Source(stages.Train), c.experiment.Training())
}

func (r *run) adaptingOf(c cell) []job {
	e := c.experiment
	known := stages.Adapting{Cell: c.files, Data: e.Source(stages.Train)}
	if catalog.TraitsOf(c.Spec.Model.Name).Contexts {
		known.Contexts = new(e.Source(stages.Test))
	}
	fresh := known
	fresh.Data = e.Source(stages.Tune)
	return []job{r.adapting(known, e.Training()), r.adapting(fresh, e.New())}
}

func (r *run) scoring(c cell) (jobs []job) {
	for _, untuned := range []bool{false, true} {
		if untuned && !catalog.TraitsOf(c.Spec.Model.Name).Untuned {
			continue
		}
		jobs = append(jobs, r.scoringJob(stages.Scoring{Cell: c.files, Experiment: c.experiment, Untuned: untuned, Sample: r.manifest.Study}))
	}
	return jobs
}

func (d driver) scoringJob(scoring stages.Scoring) job {
	parts := scoring.Experiment.All()
	return job{build: func(s beam.Scope) { stages.Score(s, scoring, d.spread(s, parts)) }, files: partsOf(parts, scoring.Scores)}
}

// keepWorst writes a forecast of each cell's worst environment, for the report to show. Scoring
// keeps few of a field's, and cannot know which that is.
func (r *run) keepWorst(ctx context.Context, cells []cell) error {
	var jobs []job
	for _, c := range cells {
		var scores []table.Score
		if err := table.Each(ctx, r.folder.Scores(), func(row table.Score) { scores = append(scores, row) }, c.ID); err != nil {
			return err
		}
		scoring, part := stages.Scoring{Cell: c.files, Experiment: c.experiment}, c.experiment.PartOf(report.Worst(scores))
		jobs = append(jobs, job{
			build: func(s beam.Scope) {
				stages.KeepForecasts(s, scoring, r.spread(s, stages.Span{From: part, To: part + 1}))
			},
			files: []string{scoring.Forecasts(part)},
		})
	}
	return r.do(ctx, "scoring", jobs...)
}
