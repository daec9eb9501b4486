package sde

import (
	"slices"

	"condp/model/internal/timeline"
)

// A solution is what a plain pass predicted of a trace's values. The noise changes it only through the solver's
// tolerance, so a fit that comes to the same point again has no need to solve.
type solution struct {
	law       *recording
	key       []float64 // all else that it depends on; empty if it failed
	predicted []float64
	slopes    []float64 // a row for each
}

// remembers reports whether a pass over a trace with so many columns of sensitivities goes by its solution.
func (f *Filter) remembers(t *Trace, columns int) bool {
	const mostColumns = 24 // beyond which sensitivities cost too much to be found on the chance that they are needed
	asks := func(e timeline.Event) bool { return e.Kind == timeline.Question }
	return f.recorded != nil && columns <= mostColumns && !f.stochastic && t.From == nil && !t.Stops && !t.Exact && !slices.ContainsFunc(t.Events, asks)
}

// recall brings a trace's solution to the present coordinates, with the columns of its rows, and reports whether that reaches the end.
func (f *Filter) recall(t *Trace, starts []float64) bool {
	s, columns := &t.solution, t.Rows.Cols
	f.key = append(append(append(f.key[:0], f.tolerance, f.floor, float64(columns)), f.x...), starts...)
	f.covaried, f.kalman = false, false
	clear(f.streaks)
	if s.law == f.recorded && slices.Equal(s.key, f.key) && f.Work <= f.Budget {
		return true
	}
	s.law, s.key, s.predicted, s.slopes = f.recorded, s.key[:0], resized(s.predicted, t.Known)[:0], resized(s.slopes, t.Known*columns)
	clear(s.slopes)
	solved := f.walk(t, starts, columns, func(e timeline.Event) {
		mean, _ := f.observe(e.Index, s.slopes[len(s.predicted)*columns:][:columns])
		s.predicted = append(s.predicted, mean)
	})
	if solved {
		s.key = append(s.key, f.key...)
	}
	return solved
}

// runFromSolution is Run, for a trace that the filter remembers.
func (f *Filter) runFromSolution(t *Trace, starts []float64) bool {
	solved, s := f.recall(t, starts), &t.solution
	for _, e := range t.Events {
		if i := len(t.Innovations); e.Kind == timeline.Measurement && i < len(s.predicted) {
			copy(t.newRow(), s.slopes[i*t.Rows.Cols:])
			f.measure(t, e, s.predicted[i], 0)
		}
	}
	return solved
}

// Foresee is Replay, for a point at which the next run is likely to be. It may solve with that run's sensitivities, which then spares that solve.
func (f *Filter) Foresee(t *Trace, starts []float64) (cost float64) {
	if !f.remembers(t, t.Rows.Cols) {
		return f.Replay(t, starts)
	}
	solved := f.recall(t, starts)
	for i := 0; i < len(t.Innovations) && solved; i++ {
		own, _ := f.recost(t, &t.Innovations[i], t.solution.predicted[i])
		cost += own
	}
	return finiteIf(solved, cost)
}
