package report

import (
	"context"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/dataset"
	"condp/internal/experiment"
	"condp/internal/partfile"
	"condp/internal/pool"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/model/assess"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func describeTask(task string) string {
	if task == table.Inductive {
		return "new environments"
	}
	return "training environments"
}

// simulatedEvidence ranks environments by the mse table, and joins a few parts of the forecasts with their targets.
// Of each task it reviews the first part that was kept, which has about 65,000 values.
func (r Run) simulatedEvidence(ctx context.Context) (evidence, error) {
	x, forecasts := *r.Cell.Experiment, r.Folder.Paths().Forecasts
	e := evidence{layout: x.Layout, measure: "mean squared error", noisy: isNoisy(x.Spec.Mask)}
	written, err := forecasts.Parts(ctx, r.Cell.Keys.ID)
	if err != nil {
		return e, err
	}
	kept := func(part int) bool {
		_, found := slices.BinarySearch(written, forecasts.PartOf(r.Cell.Keys.ID, part))
		return found
	}
	if e.rankings, err = r.rankScores(ctx); err != nil || len(e.rankings) == 0 {
		return e, err
	}
	choices := choose(e.own(), func(env string) bool { return kept(x.PartOf(env)) })
	reviewed := lo.UniqBy(where(lo.Range(x.All().To), kept), x.Task)
	needed := lo.Union(reviewed, pluck(choices, func(c choice) int { return x.PartOf(c.env) }))
	parts, err := pool.Fetch(ctx, needed, func(ctx context.Context, part int) ([]point, error) { return readScored(ctx, x, r.Cell.Keys.ID, part) })
	if err != nil {
		return e, err
	}
	points := func(part int) []point { return parts[slices.Index(needed, part)] }

	for _, c := range choices {
		t, err := withContext(ctx, x, c.trajectoryOf(points(x.PartOf(c.env))))
		if err != nil {
			return e, err
		}
		e.examples = append(e.examples, example{c.role, t})
	}
	for _, task := range []string{table.Inductive, table.Transductive} {
		review, err := assess.Review(x.Layout.Channels, predict.DefaultLevel, func(visit func(assess.Point)) error {
			for _, part := range where(reviewed, func(part int) bool { return x.Task(part) == task }) {
				for _, p := range points(part) {
					visit(p.Point)
				}
			}
			return nil
		})
		if err != nil {
			return e, err
		}
		e.curves, e.values = append(e.curves, calibration{describeTask(task), review.Held[len(x.Layout.Channels)]}), e.values+review.Values
		if describeTask(task) == e.rankings[0].panel {
			e.review = review
		}
	}
	return e, nil
}

// rankScores ranks each model that was scored on the cell's dataset. In a study, that is only the cell's own.
func (r Run) rankScores(ctx context.Context) (rankings []ranking, err error) {
	var writers []string
	if r.Manifest.Study {
		writers = partfile.Writers(r.Cell.Keys.ID)
	}
	scores, err := readAll[table.Score](ctx, r.Folder.Paths().Scores, writers...)
	for _, task := range []string{table.Inductive, table.Transductive} {
		first := len(rankings)
		for _, rows := range lo.PartitionBy(where(scores, func(s table.Score) bool { return s.Task == task }), func(s table.Score) string { return s.Model }) {
			at := len(rankings)
			if rows[0].Model == r.Cell.Keys.Model {
				at = first
			}
			rankings = slices.Insert(rankings, at, ranking{describeTask(task), rows[0].Model, ranked(rows)})
		}
	}
	return rankings, err
}

func ranked(scores []table.Score) []assess.Outcome {
	outcomes := pluck(scores, func(s table.Score) assess.Outcome {
		return assess.Outcome{Env: s.Env, Error: orNaN(s.MSE), Coverage: orNaN(s.Coverage), Points: s.Points, Failed: s.Failed}
	})
	assess.Rank(outcomes)
	return outcomes
}

// Worst returns the environment that a report calls the worst, given all the scores of one model.
func Worst(scores []table.Score) string {
	if fresh := where(scores, func(s table.Score) bool { return s.Task == table.Inductive }); len(fresh) > 0 {
		scores = fresh
	}
	return ranked(scores)[len(scores)-1].Env
}

// readScored returns a part of a cell's forecasts, with their targets if the run still has its dataset.
func readScored(ctx context.Context, x experiment.Experiment, writer string, part int) ([]point, error) {
	points, err := readPoints(ctx, x.Dataset.Run.Paths().Forecasts.PartOf(writer, part))
	if err != nil {
		return nil, store.UnlessAbsent(err)
	}
	targets, err := x.Layout.ReadTargets(ctx, x.Dataset.Targets.Parquet.Part(part))
	// Forecasts are in the order of their targets, and a trajectory's rows in the order of its values.
	rest := points
	for _, t := range targets {
		if len(rest) >= len(t.Truth) && rest[0].Env == t.Env && rest[0].Traj == t.Name {
			for i, v := range t.Truth {
				rest[i].Truth = v
			}
			rest = rest[len(t.Truth):]
		}
	}
	return points, store.UnlessAbsent(err)
}

// withContext adds to the forecast of a test trajectory what the model was shown of it.
func withContext(ctx context.Context, x experiment.Experiment, points []point) ([]point, error) {
	if len(points) == 0 || x.Layout.Grid.IsField() {
		return points, nil
	}
	contexts, err := x.Layout.Read(ctx, x.Dataset.Test.Parquet.Part(x.PartOf(points[0].Env)))
	return withMeasured(points, x.Layout, find(contexts, points[0]), math.Inf(1)), store.UnlessAbsent(err)
}

// find returns the trajectory that a point belongs to, or an empty one.
func find(trajectories []dataset.Trajectory, p point) dataset.Trajectory {
	if i := slices.IndexFunc(trajectories, func(t dataset.Trajectory) bool { return t.Env == p.Env && t.Name == p.Traj }); i >= 0 {
		return trajectories[i]
	}
	return dataset.Trajectory{}
}

func isNoisy(m spec.Mask) bool { return m.Noise > 0 || m.RelativeNoise > 0 }
