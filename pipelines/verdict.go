package pipelines

import (
	"fmt"
	"math"

	"condp/internal/stages"
	"condp/model"
	"condp/model/assess"
	"condp/schemas/table"
)

const (
	// fewestPoints is the least on which a lead is believed.
	fewestPoints = 10
	// mostFailures is the share of failed forecasts beyond which the others' errors flatter a model.
	mostFailures = 0.05
)

// judge turns a channel's sums into means, and compares the model with the better naive forecast.
func judge(c stages.Comparison) table.Validation {
	scored := float64(c.Points - c.Failed)
	root := func(squares float64) *float64 { return table.Finite(math.Sqrt(squares / scored)) }
	row := table.Validation{
		Environments: c.Environments, Points: c.Points, Failed: c.Failed, Wins: c.BeatsMeanCurve,
		RMSE: root(c.Model), LastValueRMSE: root(c.LastValue), MeanCurveRMSE: root(c.MeanCurve),
		Coverage: table.Finite(float64(c.Covered) / scored), BandWidth: table.Finite(c.Widths / scored),
	}
	if c.LastValue < c.MeanCurve {
		row.Wins = c.BeatsLastValue
	}
	switch naive := min(c.LastValue, c.MeanCurve); {
	case c.Model > naive || float64(c.Failed) > mostFailures*float64(c.Points):
		row.Verdict = table.Worse
	case c.Model < assess.ClearLead*assess.ClearLead*naive && 2*row.Wins > c.Environments && scored >= fewestPoints:
		row.Verdict = table.Better
	default:
		row.Verdict = table.Unclear
	}
	return row
}

// shortfalls returns a finding for each channel on which the model has no clear lead over the naive forecasts.
func shortfalls(rows []table.Validation) (findings []table.Diagnostic) {
	for _, row := range rows {
		lagging := row.RMSE != nil && row.LastValueRMSE != nil && row.MeanCurveRMSE != nil && *row.RMSE > assess.ClearLead*min(*row.LastValueRMSE, *row.MeanCurveRMSE)
		if lagging || row.Verdict == table.Worse {
			findings = append(findings, table.Diagnostic{
				Cell: row.Cell, Check: model.Naive, Channel: &row.Channel,
				Message: fmt.Sprintf("on the values of %s that were withheld, the model has no clear lead over a naive forecast", row.Channel),
			})
		}
	}
	return findings
}
