package stages

import (
	"math"
	"sort"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/model"
	"condp/schemas/table"
)

// An Ending says when the recordings were last measured.
type Ending struct {
	Recordings int
	Last       float64 // the latest time in any
	AtLast     int     // how many are measured then
}

// add takes the ascending times at which a recording was measured.
func (e *Ending) add(times []float64) {
	if len(times) > 0 {
		e.merge(Ending{1, times[len(times)-1], 1})
	}
}

func (e *Ending) merge(next Ending) {
	switch {
	case next.Recordings == 0:
	case e.Recordings == 0 || next.Last > e.Last:
		e.Last, e.AtLast = next.Last, next.AtLast
	case next.Last == e.Last:
		e.AtLast += next.AtLast
	}
	e.Recordings += next.Recordings
}

// PlaceOrigins makes v a backtest, whose folds are origins a horizon of steps apart. The last horizon ends with the data.
// Recordings that have their own clocks, and end at different times, each count back from their own end.
func (v *Validation) PlaceOrigins(origins, horizon int, step calendar.Step, e Ending, sharedClock bool) {
	v.Folds, v.Horizon, v.Step, v.Ahead = origins, horizon, step.Length, step
	v.FromEnd = !sharedClock && 2*e.AtLast <= e.Recordings
	if !v.FromEnd {
		v.End = e.Last
	}
	for fold := range origins {
		v.Origins = append(v.Origins, v.after(fold, 0))
	}
}

// after returns the time so many steps after a fold's origin. All count back from the end, as months are of unequal lengths.
func (v Validation) after(fold, steps int) float64 {
	return v.Calendar.Add(v.End, v.Ahead, steps-(v.Folds-fold)*v.Horizon)
}

// A value that is jitter steps late still counts for its step, as loggers drift and files round their times.
const jitter = 0.05

// zero returns the time of t that the origins count from.
func (v Validation) zero(t dataset.Trajectory) float64 {
	if !v.FromEnd {
		return 0
	}
	return lo.LastOr(model.Trajectory(t).Measured().Times, math.Inf(-1))
}

// origin returns the last time that a backtest's fold may see, counted from a trajectory's zero. That of fold number Folds is the end.
func (v Validation) origin(fold int) float64 {
	if fold == v.Folds {
		return v.End + calendar.Rounding*v.Step
	}
	return v.Origins[fold] + calendar.Rounding*v.Step
}

// stepOf returns how many steps after a fold's origin a time lies, counted from a trajectory's zero. Part of a step counts as one.
func (v Validation) stepOf(at float64, fold int) int {
	return 1 + sort.Search(v.Horizon-1, func(i int) bool { return at <= v.after(fold, i+1)+jitter*v.Step })
}

// divideAtOrigin is [Validation.divide] for a backtest. A trajectory that has not been measured by the origin is
// not known to exist. An environment that is not measured in the horizon is learnt from, and not forecast.
func (v Validation) divideAtOrigin(env []dataset.Trajectory, fold int) (d division) {
	asked := false
	for _, t := range env {
		zero := v.zero(t)
		past, whole := until(t, zero+v.origin(fold)), until(t, zero+v.origin(fold+1))
		if shown := countValues(past); shown > 0 {
			d.training, d.contexts = append(d.training, past), append(d.contexts, v.context(past, whole))
			d.whole, d.zeros = append(d.whole, whole), append(d.zeros, zero)
			asked = asked || countValues(whole) > shown
		}
	}
	if !asked {
		return division{training: d.training}
	}
	return d
}

// context returns what a forecast is shown of a trajectory that goes on from its past.
func (v Validation) context(past, whole dataset.Trajectory) dataset.Trajectory {
	t := blankFrom(whole, len(past.Times))
	if v.Planned {
		return t
	}
	past.InputsUntil = lo.Map(past.InputsUntil, func(until float64, _ int) float64 { return min(until, past.Times[len(past.Times)-1]) })
	past.Times, past.Values = t.Times, t.Values
	return past
}

// backtestRow returns the keys and the origin of a fold's rows.
func (v Validation) backtestRow(fold int) table.Backtest {
	row := table.Backtest{Cell: v.Fitted(fold).Keys, Origin: v.Origins[fold], Date: v.Calendar.Date(v.Origins[fold])}
	if at, dated := v.Calendar.Instant(row.Origin); dated {
		row.Timestamp = &at
	}
	return row
}
