package report

import (
	"fmt"
	"math"
	"slices"

	"condp/schemas/table"
)

const (
	// An error is small, or large, beside these shares of the truth's standard deviation.
	// A forecast of the overall mean would have 1.
	smallError, largeError = 0.1, 0.5
	// coverageTolerance is how far coverage may fall short by chance, as points of one trajectory err together.
	coverageTolerance = 0.1
)

// grade returns the tone of an error, and an adverb for forecasts that have it.
func grade(relative float64) (tone, string) {
	switch {
	case relative < smallError:
		return good, "closely"
	case relative < largeError:
		return mixed, "roughly"
	}
	return poor, "poorly"
}

// qualify adds what an average would hide.
func (v *verdict) qualify(e evidence) {
	all := pooled(e.own())
	if all.failed > 0 {
		v.caution("The forecasts of %s of %s failed, and the errors leave them out.", whole(all.failed), count(all.points, "value"))
	}
	if all.coverage < e.level-coverageTolerance {
		v.caution("The bands are too narrow: those of %s held only %s of the values.", percent(e.level), percent(all.coverage))
	}
}

// scoreVerdict judges a simulated run by its main task.
func (r Run) scoreVerdict(summary []table.Summary, e evidence) verdict {
	own := e.own()
	if len(own) == 0 {
		return verdict{Tone: neutral, Headline: "This run has no scored model of its own."}
	}
	model, task, all := e.rankings[0].name, e.rankings[0].panel, pooled(own)
	v := verdict{Tone: neutral, Headline: fmt.Sprintf("%s forecasts %s with a mean squared error of %s.", model, task, number(all.error))}
	if all.failed == all.points {
		v.Tone, v.Headline = poor, fmt.Sprintf("All of %s’s forecasts of %s failed.", model, task)
	} else if !math.IsNaN(e.relative) {
		var how string
		v.Tone, how = grade(e.relative)
		v.Headline = fmt.Sprintf("%s forecasts %s %s: its error is about %s of the truth’s standard deviation.", model, task, how, percent(e.relative))
	}
	v.qualify(e)
	const fewest = 5 // environments, among which one can stand out
	if worst := own[len(own)-1]; len(own) >= fewest && worst.error > all.error*float64(len(own))/2 {
		v.note("Most of the error is that of one environment, %s.", worst.env)
	}
	rivals := where(summary, func(row table.Summary) bool {
		return row.Task != nil && describeTask(*row.Task) == task && row.Model != model && row.MSE != nil && row.Failed == 0
	})
	if len(rivals) > 0 {
		best := slices.MinFunc(rivals, byError)
		v.note("The best of the others is %s, with a mean squared error of %s against %s.", best.Model, number(*best.MSE), number(all.error))
	}
	v.noteFailedCells(summary)
	v.Numbers = []headlineNumber{
		{number(all.error), "mean squared error in " + whole(len(own)) + " " + task},
		{number(Median(pluck(own, func(o outcome) float64 { return o.error }))), "in the median one"},
		{percent(all.coverage), "of the values lie within the " + percent(e.level) + " band"},
	}
	for _, row := range summary {
		if row.ID == r.Cell.Keys.ID && row.EquationError != nil {
			v.Numbers = append(v.Numbers, headlineNumber{number(*row.EquationError), "summed error of the discovered coefficients"})
		}
	}
	return v
}

// fitVerdict judges a fit, which can say nothing of other data.
func fitVerdict(d Diagnosis, e evidence) verdict {
	v, own, all := d.verdict(), e.own(), pooled(e.own())
	if all.points > 0 {
		v.qualify(e)
		v.Numbers = []headlineNumber{
			{percent(e.relative), "error of the hindcasts as a share of the data’s standard deviation, over " + count(len(own), "sampled environment")},
			{percent(Median(pluck(own, func(o outcome) float64 { return o.error }))), "in the median one"},
			{percent(own[len(own)-1].error), "in the worst"},
			{percent(all.coverage), "of the values lie within the " + percent(e.level) + " band"},
		}
	}
	v.note("This is no test, as the model has seen these data. ‘condp validate’ tries it on environments that it has not seen.")
	return v
}
