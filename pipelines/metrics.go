package pipelines

import (
	"cmp"
	"context"
	"fmt"

	"condp/internal/output"
	"condp/internal/staged"
	"condp/internal/work"
	"condp/pipelines/internal/driver"
	"condp/schemas/fault"
)

// checkMetricsFile refuses a path that a question's metrics cannot be written to, or only at a loss.
func checkMetricsFile(ctx context.Context, d driver.Driver, q Question, data Data) error {
	path := q.MetricsFile
	if path == "" {
		return nil
	}
	if driver.CheckApart(path, data.Paths...) != nil || driver.CheckApart(d.Out, path) != nil {
		return fault.Inputf("--metrics %s would write over an input or the forecast\nUse another --metrics.", path)
	}
	if err := cmp.Or(output.CheckMetrics(path), driver.CheckOutsideRuns(ctx, "--metrics", path)); err != nil {
		return err
	}
	return checkReplaceable(ctx, d, "--metrics", path, "table of metrics", output.IsMetrics)
}

// writeMetrics gathers those of so many parts in a file, unless its path is empty.
func writeMetrics(ctx context.Context, path string, answers staged.Answers, parts int) error {
	if path == "" {
		return nil
	}
	return output.WriteMetrics(ctx, path, func(add func([]output.Metric) error) error {
		for part := range parts {
			story, err := work.LoadResult[staged.Story](ctx, answers.Story(part))
			if err := cmp.Or(err, add(story.Metrics)); err != nil {
				return err
			}
		}
		return nil
	})
}

// failedDraws tells of the metrics that some draws gave no number for.
func failedDraws(story staged.Story) string {
	m := story.WorstMetric
	advice := "The figures are of the others, and may be biased."
	if m.Failed == m.Draws {
		advice = "The model may have no solution at its times, or its formula no value."
	}
	where := fmt.Sprintf("%d of %d draws failed for the metric %s in %s/%s", m.Failed, m.Draws, m.Name, m.Env, m.Traj)
	if story.Flawed > 1 {
		where += fmt.Sprintf(", which is the worst of %d rows with failed draws", story.Flawed)
	}
	return where + "\n" + advice
}

// firstMetrics returns those of the first trajectories that a story has whole.
func firstMetrics(story staged.Story, each int) []output.Metric {
	const most = 12 // as many environments as a fit lists
	return story.Metrics[:min(len(story.Metrics)/max(each, 1), most)*each]
}
