package pipelines

import (
	"math"

	"condp/schemas/table"
	"condp/transforms"
)

const (
	// clearLead is the share of the naive error under which a model repays its trouble.
	clearLead = 0.9
	// fewestPoints is the least on which a lead is believed.
	fewestPoints = 10
	// mostFailures is the share of failed forecasts beyond which the others' errors flatter a model.
	mostFailures = 0.05
)

// judge turns a channel's sums into means, and compares the model with the better naive forecast.
func judge(c transforms.Comparison) table.Validation {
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
	case c.Model < clearLead*clearLead*naive && 2*row.Wins > c.Environments && scored >= fewestPoints:
		row.Verdict = table.Better
	default:
		row.Verdict = table.Unclear
	}
	return row
}
