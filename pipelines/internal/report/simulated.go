package report

import (
	"context"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/predict"
	"condp/internal/stages"
	"condp/schemas/dataset"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// calibratedParts is how many parts of each task's forecasts, of about 65,000 values each, are calibrated.
const calibratedParts = 1

func describeTask(task string) string {
	if task == table.Inductive {
		return "new environments"
	}
	return "training environments"
}

// simulatedEvidence ranks environments by the mse table, and joins a few parts of the forecasts with their targets.
func (r Run) simulatedEvidence(ctx context.Context) (evidence, error) {
	x := *r.Cell.Experiment
	e := evidence{layout: x.Layout, measure: "mean squared error", level: predict.DefaultLevel, relative: math.NaN()}
	e.noisy = isNoisy(x.Spec.Mask)
	written, err := r.Folder.Paths().Forecasts.Parts(ctx, r.Cell.Keys.ID)
	if err != nil {
		return e, err
	}
	kept := func(part int) bool {
		_, found := slices.BinarySearch(written, r.Folder.Paths().Forecasts.PartOf(r.Cell.Keys.ID, part))
		return found
	}
	if e.rankings, err = r.rankScores(ctx, kept); err != nil || len(e.rankings) == 0 {
		return e, err
	}
	choices, samples := choose(e.own()), [][]int{}
	needed := pluck(choices, func(c choice) int { return c.part })
	for _, span := range []stages.Span{x.New(), x.Training()} {
		var parts []int
		for part := span.From; part < span.To; part++ {
			parts = append(parts, part)
		}
		samples = append(samples, thinned(where(parts, kept), calibratedParts))
	}
	needed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(needed, samples[0], samples[1]))))
	parts, err := inParallel(ctx, needed, func(ctx context.Context, part int) ([]point, error) { return readScored(ctx, x, r.Cell.Keys.ID, part) })
	if err != nil {
		return e, err
	}
	points := func(part int) []point { return parts[slices.Index(needed, part)] }

	for _, c := range choices {
		t, err := withContext(ctx, x, c.trajectoryOf(points(c.part)))
		if err != nil {
			return e, err
		}
		e.examples = append(e.examples, example{c.role, t})
	}
	for i, task := range []string{table.Inductive, table.Transductive} {
		c, truths := newCalibration(describeTask(task), e.level), make([]moments, len(x.Layout.Channels))
		for _, part := range samples[i] {
			for _, p := range points(part) {
				if c.add(p); p.scored() {
					truths[slices.Index(x.Layout.Channels, p.channel)].add(p.truth)
				}
			}
		}
		if e.calibrations = append(e.calibrations, c); describeTask(task) == e.rankings[0].panel {
			e.relative = math.Sqrt(pooled(e.own()).error / mean(pluck(truths, moments.variance)))
		}
	}
	return e, nil
}

// rankScores ranks each model that was scored on the cell's dataset. In a study, that is only the cell's own.
func (r Run) rankScores(ctx context.Context, kept func(part int) bool) (rankings []ranking, err error) {
	var writers []string
	if r.Manifest.Study {
		writers = run.Writers(r.Cell.Keys.ID)
	}
	scores, err := readAll[table.Score](ctx, r.Folder.Paths().Scores, writers...)
	for _, task := range []string{table.Inductive, table.Transductive} {
		first := len(rankings)
		for _, rows := range lo.PartitionBy(where(scores, func(s table.Score) bool { return s.Task == task }), func(s table.Score) string { return s.Model }) {
			outcomes := pluck(rows, func(s table.Score) outcome {
				o := outcomeOf(s)
				if part := r.Cell.Experiment.PartOf(s.Env); kept(part) {
					o.part = part
				}
				return o
			})
			slices.SortFunc(outcomes, worse)
			at := len(rankings)
			if rows[0].Model == r.Cell.Keys.Model {
				at = first
			}
			rankings = slices.Insert(rankings, at, ranking{describeTask(task), rows[0].Model, outcomes})
		}
	}
	return rankings, err
}

func outcomeOf(s table.Score) outcome {
	return outcome{s.Env, orNaN(s.MSE), orNaN(s.Coverage), s.Points, s.Failed, -1}
}

// Worst returns the environment that a report calls the worst, given all the scores of one model.
func Worst(scores []table.Score) string {
	if fresh := where(scores, func(s table.Score) bool { return s.Task == table.Inductive }); len(fresh) > 0 {
		scores = fresh
	}
	return slices.MaxFunc(pluck(scores, outcomeOf), worse).env
}

// readScored returns a part of a cell's forecasts, with their targets if the run still has its dataset.
func readScored(ctx context.Context, x stages.Experiment, writer string, part int) ([]point, error) {
	points, err := readPoints(ctx, x.Dataset.Run.Paths().Forecasts.PartOf(writer, part))
	if err != nil {
		return nil, unlessAbsent(err)
	}
	targets, err := x.Layout.ReadTargets(ctx, x.Dataset.Targets.Parquet.Part(part))
	// Forecasts are in the order of their targets, and a trajectory's rows in the order of its values.
	rest := points
	for _, t := range targets {
		if len(rest) >= len(t.Truth) && rest[0].env == t.Env && rest[0].traj == t.Name {
			for i, v := range t.Truth {
				rest[i].truth = v
			}
			rest = rest[len(t.Truth):]
		}
	}
	return points, unlessAbsent(err)
}

// withContext adds to the forecast of a test trajectory what the model was shown of it.
func withContext(ctx context.Context, x stages.Experiment, points []point) ([]point, error) {
	if len(points) == 0 || x.Layout.Grid.IsField() {
		return points, nil
	}
	contexts, err := x.Layout.Read(ctx, x.Dataset.Test.Parquet.Part(x.PartOf(points[0].env)))
	return withMeasured(points, x.Layout, find(contexts, points[0]), math.Inf(1)), unlessAbsent(err)
}

// find returns the trajectory that a point belongs to, or an empty one.
func find(trajectories []dataset.Trajectory, p point) dataset.Trajectory {
	if i := slices.IndexFunc(trajectories, func(t dataset.Trajectory) bool { return t.Env == p.env && t.Name == p.traj }); i >= 0 {
		return trajectories[i]
	}
	return dataset.Trajectory{}
}

func isNoisy(m spec.Mask) bool { return m.Noise > 0 || m.RelativeNoise > 0 }
