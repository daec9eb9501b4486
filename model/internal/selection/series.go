package selection

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/model"
)

// A Series is a form that forecasts each series from its own past, and has no law. It wins whole or not at all.
type Series interface {
	Form
	Dated() bool
	// Room returns how many environments it learns from, and the most rows of each.
	Room() (environments, rows int)
	// Sample returns what it learns from of one.
	Sample(env []model.Trajectory) []model.Trajectory
	// Seasonal reports whether a sample clearly follows the calendar, which no other form knows.
	Seasonal(sample []model.Trajectory) bool
	// Fit returns the weights for a sample. A brief fit is for a trial.
	Fit(sample []model.Trajectory, brief bool) []float32
}

// Without dates, series must score under seriesMargin times what the others do: a law is the safer beyond the data, and has an equation.
// An appeal overturns the trials, and so needs a margin too.
const seriesMargin, seriesAppealMargin = 0.8, 0.9

// forSeries ends the name of a window that is of their sample, which no other form sees.
const forSeries = "\x00series"

// seriesSample returns the series' part of environment number index.
func (m *selector) seriesSample(measured []model.Trajectory, index int) (kept []model.Trajectory) {
	if m.Series == nil || measured == nil {
		return nil
	}
	if environments, _ := m.Series.Room(); index < environments {
		for _, t := range m.Series.Sample(measured) {
			t.Name += forSeries
			kept = append(kept, t)
		}
	}
	return kept
}

// seriesForm returns their place among the forms.
func (m *selector) seriesForm() int { return slices.Index(m.forms, Form(m.Series)) }

// seriesStage returns a stage whose one round gathers the series' sample, and changes the verdict by it.
func (m *selector) seriesStage(name string, revise func(v *verdict, sample []model.Trajectory, weights []float32)) model.Stage {
	return m.gather(name, forSeries, func(v *verdict, windows []model.Window, weights []float32) {
		sample := lo.Map(windows, func(w model.Window, _ int) model.Trajectory { return w.Trajectory })
		revise(v, sample, weights)
	})
}

// findCycles gives the series a win without trials if they are seasonal.
func (m *selector) findCycles(v *verdict, sample []model.Trajectory, _ []float32) {
	if m.Series.Seasonal(sample) {
		v.Standings = make([]model.Candidate, len(m.forms))
		v.Standings[m.seriesForm()].Error = math.NaN()
		v.awardSeries(m.seriesForm())
	}
}

// appealSeries tries them once more against the finished winner, on the ends of whole recordings. The trials
// thin a long one out and cut it into pieces, which hides its cycles. The winner has seen these targets, and the series have not.
func (m *selector) appealSeries(v *verdict, sample []model.Trajectory, weights []float32) {
	const mostTried, heldShare, origins = 12, 5, 3 // one row in heldShare is held out
	var f fold
	var training []model.Trajectory
	for i, whole := range sample {
		held := len(whole.Times) / heldShare
		first := len(whole.Times) - held
		training = append(training, whole.Slice(0, first))
		if held < origins || len(f.trials) == mostTried {
			continue
		}
		t := trial{outlook: late, environment: i, seen: training[i : i+1]}
		for k := range origins {
			row := first + k*held/origins
			t.ask(whole.Slice(0, row), whole, row)
		}
		f.trials = append(f.trials, t)
	}
	if f.trials == nil {
		return
	}
	fitted := m.Series.Fit(training, true)
	own, rival := entry{Guesses: attempt(m.Series.Predictor(fitted), f.trials)}, entry{Guesses: attempt(m.Predictor(weights), f.trials)}
	if lead := m.seriesLead(m.targets([]fold{f}), late, own.guess, rival.guess); lead < seriesAppealMargin {
		v.Standings[m.seriesForm()].Error = lead * v.Rival.All // as if on one scale
		v.awardSeries(m.seriesForm())
	}
}

func (m *selector) fitSeries(v *verdict, sample []model.Trajectory, _ []float32) {
	v.Series = m.Series.Fit(sample, false)
	standing := m.Series.Describe(v.Series)
	standing.Error, standing.Share = v.Standings[m.seriesForm()].Error, 1
	v.Standings[m.seriesForm()] = standing
}

func (v *verdict) awardSeries(form int) {
	v.award(form)
	*v = verdict{Standings: v.Standings, Lawless: true}
}

// seriesLead returns the series' score over a rival's, on some targets from an outlook on. It is the geometric mean over the environments,
// channels and outlooks, so that a small series counts as much as a large one. Each ratio is bounded, so that no one can decide it.
func (m *selector) seriesLead(targets []target, first outlook, series, rival func(target int) guess) float64 {
	const mostRatio = 4
	type tally struct{ own, other, count float64 }
	var tallies []tally
	places, own, other := map[target]int{}, m.misses(targets, series), m.misses(targets, rival)
	for i, t := range targets {
		if t.Outlook < first {
			continue
		}
		group := target{Channel: t.Channel, Outlook: t.Outlook, Environment: t.Environment}
		if _, known := places[group]; !known {
			places[group], tallies = len(tallies), append(tallies, tally{})
		}
		at := &tallies[places[group]]
		*at = tally{at.own + own[i], at.other + other[i], at.count + 1}
	}
	var logs model.Tally
	for _, t := range tallies {
		weight := min(t.count, fullGroup)
		logs.Add(model.Tally{Sum: weight * math.Log(min(max(t.own/t.other, 1.0/mostRatio), mostRatio)), Count: weight})
	}
	return math.Exp(logs.Mean())
}

// judgeSeries lets them take a verdict from its winner, which has some guesses and their score. It reports whether their lead is clear.
func (m *selector) judgeSeries(v *verdict, targets []target, entries []entry, winner func(target int) guess, score float64) (decided bool) {
	own, first, margin := entries[m.seriesForm()].guess, blind, seriesMargin
	if m.Series.Dated() {
		first, margin = early, 1
	}
	lead := m.seriesLead(targets, first, own, winner)
	if v.Learnt {
		unseen, rival := m.unseen(targets, winner)
		_, guesses := m.unseen(targets, own)
		lead = m.seriesLead(unseen, early, guesses, rival)
	}
	v.Standings[m.seriesForm()].Error = lead * score // as if on one scale
	if m.Pretrained != nil {
		lead = max(lead, m.seriesLead(targets, early, own, entries[len(entries)-1].guess)/m.margin())
	}
	if !(lead < margin) {
		return false
	}
	v.awardSeries(m.seriesForm())
	return m.Series.Dated() && lead < clearLead
}
