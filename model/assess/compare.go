package assess

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/model"
)

const (
	// fewestPoints is the least on which a lead is believed.
	fewestPoints = 10
	// mostFailures is the share of failed forecasts beyond which the others' errors flatter a model.
	mostFailures = 0.05

	better, unclear, worse = "better", "unclear", "worse"
)

// The naive forecasts, and their names in a validation's table.
const meanCurve, lastValue, seasonal = 0, 1, 2

var rivalNames = [...]string{meanCurve: "mean_curve", lastValue: "last_value", seasonal: "seasonal"}

func (p Point) rivals() [len(rivalNames)]float64 {
	return [...]float64{meanCurve: p.MeanCurve, lastValue: p.LastValue, seasonal: p.Seasonal}
}

// misses are the sums over some points. All but the counts leave out those at which the model failed.
type misses struct {
	Points, Failed, Covered int64
	Censored                int64   // among the points
	Model                   float64 // squared errors
	Rivals                  [len(rivalNames)]float64
	Usual                   float64 // the squared errors that a naive forecast had within what was shown
	Rounding                float64 // the squared errors that are no more than that
	Widths                  float64 // of the bands
	Scaled, Series          float64 // the sum of the series' mean absolute scaled errors, and how many have one
}

// sumMisses takes points of one environment.
func sumMisses(points []Point) (s misses) {
	type series struct {
		traj string
		fold int
	}
	for _, points := range lo.PartitionBy(points, func(p Point) series { return series{p.Traj, p.Fold} }) {
		scaled := model.Tally{}
		for _, p := range points {
			if censor.Is(p.Truth) {
				s.Censored++
			}
			s.Points++
			if p.failed() {
				s.Failed++
				continue
			}
			s.Model += square(p.miss(p.Mean))
			for r, forecast := range p.rivals() {
				s.Rivals[r] += square(p.miss(forecast))
			}
			s.Usual, s.Rounding = s.Usual+p.usualSquare, s.Rounding+square(rounding*censor.Number(p.Truth))
			s.Widths += p.Upper - p.Lower
			if p.covered() {
				s.Covered++
			}
			if p.usualError > 0 {
				scaled.Add(model.Tally{Sum: math.Abs(p.miss(p.Mean)) / p.usualError, Count: 1})
			}
		}
		if scaled.Count > 0 {
			s.Scaled, s.Series = s.Scaled+scaled.Mean(), s.Series+1
		}
	}
	return s
}

func (s *misses) merge(other misses) {
	s.Points += other.Points
	s.Failed += other.Failed
	s.Censored += other.Censored
	s.Covered += other.Covered
	s.Model += other.Model
	s.Widths += other.Widths
	s.Scaled += other.Scaled
	s.Series += other.Series
	for r := range s.Rivals {
		s.Rivals[r] += other.Rivals[r]
	}
}

// accuracy is how some forecasts did. The means are over the points that did not fail, and NaN if all did.
type accuracy struct {
	Points, Failed, Censored                         int64
	RMSE, LastValueRMSE, MeanCurveRMSE, SeasonalRMSE float64
	// MASE is the mean over the series of their mean absolute error, over that of a naive forecast within what they were
	// shown (Hyndman and Koehler, 2006). A series in which that is 0 has none.
	MASE                float64
	Coverage, BandWidth float64
}

func (s misses) accuracy() accuracy {
	scored := float64(s.Points - s.Failed)
	root := func(squares float64) float64 { return math.Sqrt(squares / scored) }
	return accuracy{
		Points: s.Points, Failed: s.Failed, Censored: s.Censored, MASE: s.Scaled / s.Series, Coverage: float64(s.Covered) / scored, BandWidth: s.Widths / scored,
		RMSE: root(s.Model), LastValueRMSE: root(s.Rivals[lastValue]), MeanCurveRMSE: root(s.Rivals[meanCurve]), SeasonalRMSE: root(s.Rivals[seasonal]),
	}
}

// A duel sets the model against one rival, with each environment on its own scale. With M and R their squared errors in
// one, and U those usual within what it was shown, it adds M/(M+R+U) and R/(M+R+U). So none weighs more than 1,
// however large it is, and one in which both are right by luck, as on a run of zeros, weighs nothing.
// A constant one has no scale, so it counts only among the wins and the losses.
type duel struct {
	Model, Rival float64
	Wins, Losses int64 // environments
}

func duelOf(s misses, rival int) (d duel) {
	own, other := s.Model, s.Rivals[rival]
	if all := own + other + s.Usual; other+s.Usual > 0 {
		d.Model, d.Rival = own/all, other/all
	}
	switch {
	case s.Failed == 0 && own+other <= negligible*s.Usual+s.Rounding: // a tie
	case s.Failed == 0 && own < other:
		d.Wins = 1
	default:
		d.Losses = 1
	}
	return d
}

// ratio returns the model's error over the rival's. If it is the same in every environment, it is that of their RMSEs.
func (d duel) ratio() float64 {
	switch {
	case d.Model != d.Rival:
		return math.Sqrt(d.Model / d.Rival)
	case d.Model == 0 && d.Losses > 0: // All are constant.
		return math.Inf(1)
	}
	return 1
}

// A lead is so many steps after the origin of a backtest's fold.
type lead struct{ Fold, Step int }

// A Comparison sums up how forecasts met the withheld values of one channel.
type Comparison struct {
	Environments int64
	Errors       misses
	Duels        [len(rivalNames)]duel
	Leads        map[lead]misses // of a backtest
}

// Compare sums up the points of one channel.
func Compare(points []Point) (all Comparison) {
	for _, env := range lo.PartitionBy(points, func(p Point) string { return p.Env }) {
		c := Comparison{Environments: 1, Errors: sumMisses(env), Leads: map[lead]misses{}}
		for rival := range c.Duels {
			c.Duels[rival] = duelOf(c.Errors, rival)
		}
		for at, points := range lo.GroupBy(env, func(p Point) lead { return lead{p.Fold, p.Step} }) {
			if at.Step > 0 {
				c.Leads[at] = sumMisses(points)
			}
		}
		all.merge(c)
	}
	return all
}

// merge adds other environments' sums to c.
func (c *Comparison) merge(other Comparison) {
	c.Environments += other.Environments
	c.Errors.merge(other.Errors)
	for r, d := range other.Duels {
		sum := c.Duels[r]
		c.Duels[r] = duel{sum.Model + d.Model, sum.Rival + d.Rival, sum.Wins + d.Wins, sum.Losses + d.Losses}
	}
	if c.Leads == nil {
		c.Leads = map[lead]misses{}
	}
	for at, more := range other.Leads {
		sum := c.Leads[at]
		sum.merge(more)
		c.Leads[at] = sum
	}
}

// Validated is how a model did on the withheld values of one channel.
type Validated struct {
	Channel      string
	Environments int64
	accuracy
	// Rival is the naive forecast that is hardest to beat, and Ratio the model's error over its, with each environment on its own scale.
	Rival    string
	Ratio    float64
	Wins     int64  // environments in which the model beat it
	Season   string // in words, for a verdict; empty if there is none
	Level    float64
	Verdict  string         // better, unclear or worse
	Findings []Finding      // one if the model has no clear lead
	Leads    []leadAccuracy // of a backtest, by fold and then by step
}

type leadAccuracy struct {
	lead
	accuracy
}

// Validate adds up a channel's comparisons in order, and sets the model against the best naive forecast.
func Validate(channel string, level float64, comparisons ...Comparison) Validated {
	var c Comparison
	for _, more := range comparisons {
		c.merge(more)
	}
	rival := 0
	for r, d := range c.Duels { // With no season, that forecast is the last value, which comes first.
		if d.ratio() > c.Duels[rival].ratio() {
			rival = r
		}
	}
	d, e := c.Duels[rival], c.Errors
	v := Validated{
		Channel: channel, Environments: c.Environments, accuracy: e.accuracy(),
		Rival: rivalNames[rival], Ratio: d.ratio(), Wins: d.Wins, Level: level, Verdict: unclear,
	}
	// The scales bound what one environment can cost. So a model that goes badly wrong in a few must not pass.
	wild := !(e.Model <= square(clearLag)*slices.Min(e.Rivals[:]))
	switch {
	case v.Ratio > 1 && d.Wins <= d.Losses || float64(e.Failed) > mostFailures*float64(e.Points):
		v.Verdict = worse
	case v.Ratio < clearLead && !wild && d.Wins > d.Losses && e.Points-e.Failed >= fewestPoints:
		v.Verdict = better
	}
	if e.Points > 0 && (v.Ratio > clearLead || wild) || v.Verdict == worse {
		message := fmt.Sprintf("on the values of %s that were withheld, the model has no clear lead over a naive forecast", channel)
		v.Findings = []Finding{{Check: model.Naive, Channel: channel, Message: message}}
	}
	for _, at := range slices.SortedFunc(maps.Keys(c.Leads), func(a, b lead) int { return cmp.Or(a.Fold-b.Fold, a.Step-b.Step) }) {
		v.Leads = append(v.Leads, leadAccuracy{at, c.Leads[at].accuracy()})
	}
	return v
}
