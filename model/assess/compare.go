package assess

import (
	"fmt"
	"math"

	"github.com/samber/lo"

	"condp/model"
)

const (
	// fewestPoints is the least on which a lead is believed.
	fewestPoints = 10
	// mostFailures is the share of failed forecasts beyond which the others' errors flatter a model.
	mostFailures = 0.05

	better, unclear, worse = "better", "unclear", "worse"
)

// A Comparison sums up how forecasts met the withheld values of one channel.
type Comparison struct {
	Environments, Points, Failed, Covered int64
	Model, LastValue, MeanCurve           float64 // squared errors, where the model did not fail
	Widths                                float64 // of the bands
	BeatsLastValue, BeatsMeanCurve        int64   // in how many environments
}

// Compare sums up the points of one channel, in which an environment's are together.
func Compare(points []Point) (all Comparison) {
	for _, env := range lo.PartitionBy(points, func(p Point) string { return p.Env }) {
		c := Comparison{Environments: 1, Points: int64(len(env))}
		for _, p := range env {
			if p.failed() {
				c.Failed++
				continue
			}
			c.Model += square(p.Mean - p.Truth)
			c.LastValue += square(p.LastValue - p.Truth)
			c.MeanCurve += square(p.MeanCurve - p.Truth)
			c.Widths += p.Upper - p.Lower
			if p.covered() {
				c.Covered++
			}
		}
		if c.Failed == 0 && c.Model < c.LastValue {
			c.BeatsLastValue = 1
		}
		if c.Failed == 0 && c.Model < c.MeanCurve {
			c.BeatsMeanCurve = 1
		}
		all.merge(c)
	}
	return all
}

// merge adds other environments' sums to c.
func (c *Comparison) merge(other Comparison) {
	c.Environments += other.Environments
	c.Points += other.Points
	c.Failed += other.Failed
	c.Covered += other.Covered
	c.Model += other.Model
	c.LastValue += other.LastValue
	c.MeanCurve += other.MeanCurve
	c.Widths += other.Widths
	c.BeatsLastValue += other.BeatsLastValue
	c.BeatsMeanCurve += other.BeatsMeanCurve
}

// Validated is how a model did on the withheld values of one channel. The means are
// over the points that did not fail, and NaN if all did.
type Validated struct {
	Channel                            string
	Environments, Points, Failed       int64
	RMSE, LastValueRMSE, MeanCurveRMSE float64
	Wins                               int64 // environments in which the model beat the naive forecast that is better overall
	Level, Coverage, BandWidth         float64
	Verdict                            string    // better, unclear or worse
	Findings                           []Finding // one if the model has no clear lead
}

// Validate adds up a channel's comparisons in order, and sets the model against the better naive forecast.
func Validate(channel string, level float64, comparisons ...Comparison) Validated {
	var c Comparison
	for _, more := range comparisons {
		c.merge(more)
	}
	scored := float64(c.Points - c.Failed)
	root := func(squares float64) float64 { return math.Sqrt(squares / scored) }
	v := Validated{
		Channel: channel, Environments: c.Environments, Points: c.Points, Failed: c.Failed, Wins: c.BeatsMeanCurve,
		RMSE: root(c.Model), LastValueRMSE: root(c.LastValue), MeanCurveRMSE: root(c.MeanCurve),
		Level: level, Coverage: float64(c.Covered) / scored, BandWidth: c.Widths / scored, Verdict: unclear,
	}
	if c.LastValue < c.MeanCurve {
		v.Wins = c.BeatsLastValue
	}
	switch naive := min(c.LastValue, c.MeanCurve); {
	case c.Model > naive || float64(c.Failed) > mostFailures*float64(c.Points):
		v.Verdict = worse
	case c.Model < clearLead*clearLead*naive && 2*v.Wins > c.Environments && scored >= fewestPoints:
		v.Verdict = better
	}
	if v.RMSE > clearLead*min(v.LastValueRMSE, v.MeanCurveRMSE) || v.Verdict == worse {
		message := fmt.Sprintf("on the values of %s that were withheld, the model has no clear lead over a naive forecast", channel)
		v.Findings = []Finding{{Check: model.Naive, Channel: channel, Message: message}}
	}
	return v
}
