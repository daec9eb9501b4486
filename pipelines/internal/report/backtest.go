package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/prose"
	"condp/model"
	"condp/pipelines/internal/chart"
	"condp/schemas/run"
	"condp/schemas/table"
)

// overOrigins pools a backtest's rows by channel and step.
func overOrigins(leads []table.Backtest) (steps []table.Backtest) {
	for _, channel := range lo.PartitionBy(leads, func(row table.Backtest) string { return row.Channel }) {
		slices.SortStableFunc(channel, func(a, b table.Backtest) int { return cmp.Compare(a.Step, b.Step) })
		for _, rows := range lo.PartitionBy(channel, func(row table.Backtest) int64 { return row.Step }) {
			steps = append(steps, pooled(rows))
		}
	}
	return steps
}

// pooled weighs some rows by their points. It has no origin, and its other keys are those of the first.
func pooled(rows []table.Backtest) table.Backtest {
	mean := func(power float64, of func(table.Backtest) *float64) *float64 {
		var sum model.Tally
		for _, row := range rows {
			if v := of(row); v != nil {
				sum.Add(model.Tally{Sum: float64(row.Points) * math.Pow(*v, power), Count: float64(row.Points)})
			}
		}
		return table.Finite(math.Pow(sum.Sum/sum.Count, 1/power))
	}
	all := table.Backtest{
		Cell: rows[0].Cell, Origin: math.NaN(), Step: rows[0].Step, Channel: rows[0].Channel,
		Points:        lo.SumBy(rows, func(row table.Backtest) int64 { return row.Points }),
		RMSE:          mean(2, func(row table.Backtest) *float64 { return row.RMSE }),
		LastValueRMSE: mean(2, func(row table.Backtest) *float64 { return row.LastValueRMSE }),
		MASE:          mean(1, func(row table.Backtest) *float64 { return row.MASE }),
		Coverage:      mean(1, func(row table.Backtest) *float64 { return row.Coverage }),
	}
	if lo.SomeBy(rows, func(row table.Backtest) bool { return row.SeasonalRMSE != nil }) { // An early origin may have seen too little to find one.
		all.SeasonalRMSE = mean(2, func(row table.Backtest) *float64 { return cmp.Or(row.SeasonalRMSE, row.LastValueRMSE) })
	}
	return all
}

func (t Trial) stepsOf(channel string) []table.Backtest {
	return where(t.Steps, func(row table.Backtest) bool { return row.Channel == channel })
}

// DescribeOrigin names that of a backtest's fold.
func DescribeOrigin(v run.Validation, dates calendar.Calendar, fold int) string {
	if v.FromEnd {
		return prose.Count((v.Folds-fold)*v.Horizon, "step") + " before each trajectory’s end"
	}
	return describeTime(dates, v.Origins[fold])
}

func (t Trial) describeBacktest() string {
	origins := "one origin, " + DescribeOrigin(t.Validation, t.calendar(), 0)
	if t.Folds > 1 && t.FromEnd {
		origins = fmt.Sprintf("each of %d origins, starting %s", t.Folds, DescribeOrigin(t.Validation, t.calendar(), 0))
	} else if t.Folds > 1 {
		origins = fmt.Sprintf("each of %d origins, from %s to %s", t.Folds, DescribeOrigin(t.Validation, t.calendar(), 0), DescribeOrigin(t.Validation, t.calendar(), t.Folds-1))
	}
	text := fmt.Sprintf("A model was fitted at %s, and forecast %s of %s. No fit saw anything later.", origins, prose.Count(t.Horizon, "step"), describeLength(t.calendar(), t.Step))
	switch {
	case t.mapping.Dose == "" && len(t.mapping.Inputs) == 0:
	case t.Planned:
		text += " The forecasts were given the doses and inputs of their horizons, as if those had been planned."
	default:
		text += " Nor did a forecast see later doses or inputs: if you know those in advance, add --planned."
	}
	return text
}

// describeSteps gives a channel's errors at its nearest and its farthest step, if it has several.
func describeSteps(steps []table.Backtest) string {
	if len(steps) < 2 {
		return ""
	}
	near, far := steps[0], steps[len(steps)-1]
	rival, nearRival, farRival := "last value", near.LastValueRMSE, far.LastValueRMSE
	if near.SeasonalRMSE != nil {
		rival, nearRival, farRival = seasonalName+" forecast", near.SeasonalRMSE, far.SeasonalRMSE
	}
	return fmt.Sprintf(" From step %d to step %d, its RMSE goes from %s to %s, and the %s's from %s to %s.",
		near.Step, far.Step, number(near.RMSE), number(far.RMSE), rival, number(nearRival), number(farRival))
}

// stepSection shows a backtest's errors by steps ahead, and by origin.
func (t Trial) stepSection() section {
	const mostSteps = 24 // of a channel, in the table
	s, f := section{Title: "Errors by steps ahead"}, chart.Figure{Title: "Errors by steps ahead, over all the origins"}
	head := []string{"model", "last value", seasonalName, "MASE", "within the " + prose.Percent(t.Level) + " band", "values"}
	add := func(g *grid, at string, r table.Backtest) {
		g.add(r.Channel, at, number(r.RMSE), number(r.LastValueRMSE), number(r.SeasonalRMSE), number(r.MASE), prose.Percent(orNaN(r.Coverage)), prose.Whole(r.Points))
	}
	bySteps := grid{Caption: "Root mean square errors by step", Names: 1, Head: append([]string{"channel", "step"}, head...)}
	byOrigin := grid{Caption: "Root mean square errors by origin", Folded: true, Names: 2, Head: append([]string{"channel", "origin"}, head...)}
	for c, channel := range t.mapping.States[:min(len(t.mapping.States), mostChannels)] {
		steps := t.stepsOf(channel)
		for _, row := range thinned(steps, mostSteps) {
			add(&bySteps, prose.Whole(row.Step), row)
		}
		for fold, origin := range t.Origins {
			if rows := where(t.leads, func(row table.Backtest) bool { return row.Channel == channel && row.Origin == origin }); rows != nil {
				add(&byOrigin, DescribeOrigin(t.Validation, t.calendar(), fold), pooled(rows))
			}
		}
		if len(steps) > 1 {
			f.Panels = append(f.Panels, t.stepPanel(c, thinned(steps, mostPoints)))
		}
	}
	f.Columns = columnsFor(len(f.Panels))
	s.draw("backtest", f, "Lower is better. In the data’s units, the largest series count most. In MASE, each counts alike.")
	s.tabulate(t.forSeasons(bySteps))
	s.tabulate(t.forSeasons(byOrigin))
	return s
}

func (t Trial) stepPanel(channel int, steps []table.Backtest) chart.Panel {
	const mostMarked = 30
	p := chart.Panel{
		Title: t.mapping.States[channel], X: chart.Axis{Label: "steps of " + describeLength(t.calendar(), t.Step) + " ahead", Whole: true},
		Y: chart.Axis{Label: withUnit("RMSE", lo.NthOrEmpty(t.mapping.Units.States, channel))},
	}
	for i, name := range []string{steps[0].Model, "last value", seasonalName} {
		line := chart.Series{Name: name, Style: chart.Distinct(i)}
		for _, row := range steps {
			line.Add(float64(row.Step), orNaN([]*float64{row.RMSE, row.LastValueRMSE, row.SeasonalRMSE}[i]))
		}
		if len(steps) > mostMarked {
			line.Marker = 0
		}
		p.Series = append(p.Series, line)
	}
	return p
}
