package report

import (
	"slices"

	"condp/internal/prose"
	"condp/model/assess"
	"condp/schemas/table"
)

// scoreVerdict is that of a simulated run, on its main task.
func (r Run) scoreVerdict(summary []table.Summary, d Diagnosis, e evidence) (v verdict) {
	own := e.own()
	if len(own) == 0 {
		v.Headline = "This run has no scored model of its own."
		return v
	}
	model, task := e.rankings[0].name, e.rankings[0].panel
	v.Verdict = assess.JudgeScores(model, task, own, e.review, d.checks(), failedCellsNote(summary)...)
	rivals := where(summary, func(row table.Summary) bool {
		return row.Task != nil && describeTask(*row.Task) == task && row.Model != model && row.MSE != nil && row.Failed == 0
	})
	if len(rivals) > 0 {
		best := slices.MinFunc(rivals, byError)
		v.note("The best of the others is %s, with a mean squared error of %s against %s.", best.Model, prose.Number(*best.MSE), prose.Number(v.Pooled.Error))
	}
	v.Numbers = []headlineNumber{
		{prose.Number(v.Pooled.Error), "mean squared error in " + prose.Whole(len(own)) + " " + task},
		{prose.Number(v.Median), "in the median one"},
		coverage(v.Pooled, e),
	}
	for _, row := range summary {
		if row.ID == r.Cell.Keys.ID && row.EquationError != nil {
			v.Numbers = append(v.Numbers, headlineNumber{prose.Number(*row.EquationError), "summed error of the discovered coefficients"})
		}
	}
	return v
}

func coverage(all assess.Outcome, e evidence) headlineNumber {
	return headlineNumber{prose.Percent(all.Coverage), "of the values lie within the " + prose.Percent(e.review.Level) + " band"}
}

func fitVerdict(d Diagnosis, e evidence) verdict {
	v, own := verdict{Verdict: assess.JudgeFit(d.assessment(), e.review)}, e.own()
	if v.Pooled.Points > 0 {
		v.Numbers = []headlineNumber{
			{prose.Percent(v.Relative), "error of the hindcasts as a share of the data’s standard deviation, over " + prose.Count(len(own), "sampled environment")},
			{prose.Percent(v.Median), "in the median one"},
			{prose.Percent(own[len(own)-1].Error), "in the worst"},
			coverage(v.Pooled, e),
		}
	}
	return v
}
