package stages

import (
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/dataset"
	"condp/internal/experiment"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/schemas/fault"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&submissionFn{}) }

// timeTolerance is the share of the mean gap by which a forecast's time may miss
// its target's. It admits times that went through float32, or were rounded.
const timeTolerance = 1e-3

// A Submission is another tool's forecasts of an experiment's targets.
type Submission struct {
	Keys       table.Cell
	Experiment experiment.Experiment
}

// submitted is the layout in which a submission waits to be scored.
var submitted = dataset.Layout{Channels: []string{"place", "mean", "sd"}}

// Enter stores the forecasts of one of the experiment's parts. Each point of a
// trajectory holds one value's place in the state, its mean, and its sd or NaN.
func (s Submission) Enter(ctx context.Context, part int, forecasts []dataset.Trajectory) error {
	return submitted.Write(ctx, s.entered(part), forecasts)
}

func (s Submission) entered(part int) string {
	return scratch(s.Experiment.Dataset.Run, "_submitted", "values").Part(part)
}

// Scores returns the path of the part of table.Score that [Submission.Score] writes, apart from the run's own.
func (s Submission) Scores(part int) string {
	return scratch(s.Experiment.Dataset.Run, "_submitted", "scores").Part(part)
}

// Score treats a submission as [Scoring.Score] does a model's forecasts. A target with no forecast has failed.
func (s Submission) Score() Stage {
	return pass("ScoreSubmission", &submissionFn{s}, s.Experiment.All(), s.Scores)
}

type submissionFn struct{ Submission Submission }

func (f *submissionFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	return parts, parts.Each(ctx, f.Submission.score)
}

func (s Submission) score(ctx context.Context, part int) error {
	e := s.Experiment
	targets, err := e.Layout.ReadTargets(ctx, e.Dataset.Targets.Parquet.Part(part))
	if err != nil {
		return err
	}
	var given []dataset.Trajectory
	if exists, err := store.Exists(ctx, s.entered(part)); err != nil {
		return err
	} else if exists {
		if given, err = submitted.Read(ctx, s.entered(part)); err != nil {
			return err
		}
	}
	byName := map[[2]string]dataset.Trajectory{}
	for _, t := range given {
		byName[[2]string{t.Env, t.Name}] = t
	}
	forecasts := make([]model.Forecast, len(targets))
	for i, target := range targets {
		name := [2]string{target.Env, target.Name}
		if forecasts[i], err = s.align(byName[name], target); err != nil {
			return err
		}
		delete(byName, name)
	}
	for _, t := range given {
		if _, left := byName[[2]string{t.Env, t.Name}]; left {
			return fault.Inputf("environment %s has no test trajectory %q\nUse the names in %s.", t.Env, t.Name, e.Dataset.Test.Parquet)
		}
	}
	return table.Write(ctx, s.Scores(part), scoreAll(s.Keys, targets, forecasts))
}

// align gives each target value the forecast that is nearest in time, if one is near enough.
func (s Submission) align(given dataset.Trajectory, target dataset.Target) (model.Forecast, error) {
	sampling, width := s.Experiment.Spec.Sampling, s.Experiment.Layout.Width()
	blank := func(v float64) []float64 { return slices.Repeat([]float64{v}, len(target.Truth)) }
	f := model.Forecast{Mean: blank(math.NaN()), SD: blank(math.NaN()), Status: make([]model.Status, len(target.Times))}
	nearest := blank(timeTolerance * sampling.Half / float64(sampling.Points))
	for j, time := range given.Times {
		i, _ := slices.BinarySearch(target.Times, time)
		if i == len(target.Times) || i > 0 && time-target.Times[i-1] < target.Times[i]-time {
			i--
		}
		point := model.Trajectory(given).At(j)
		at, distance := i*width+int(point[0]), math.Abs(time-target.Times[i])
		if distance == nearest[at] && !math.IsNaN(f.Mean[at]) {
			return f, fault.Inputf("trajectory %s of %s has two forecasts of one value at time %v\nKeep the rows of one model only.", target.Name, target.Env, time)
		}
		if distance <= nearest[at] {
			f.Mean[at], f.SD[at], nearest[at] = point[1], point[2], distance
		}
	}
	return f, nil
}
