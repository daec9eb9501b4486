package stages

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/model"
	"condp/schemas/table"
)

// A Pace says how often the recordings are measured, and until when.
type Pace struct {
	Recordings int
	End        float64 // the last time at which any is measured
	AtEnd      int     // how many are measured then
	Steps      []sharedStep
}

// A sharedStep stands for the steps of so many recordings.
type sharedStep struct {
	Step       calendar.Step
	Recordings int
}

// paceOf describes one part, by a single step.
func paceOf(dates calendar.Calendar, envs [][]dataset.Trajectory) (p Pace) {
	for _, t := range slices.Concat(envs...) {
		if times := model.Trajectory(t).Measured().Times; len(times) > 0 {
			own := Pace{Recordings: 1, End: times[len(times)-1], AtEnd: 1}
			if step := dates.StepOf(times); step.Length > 0 {
				own.Steps = []sharedStep{{step, 1}}
			}
			p.merge(own)
		}
	}
	if p.Steps != nil {
		p.Steps = []sharedStep{{p.Step(), len(p.Steps)}}
	}
	return p
}

func (p *Pace) merge(next Pace) {
	switch {
	case next.Recordings == 0:
	case p.Recordings == 0 || next.End > p.End:
		p.End, p.AtEnd = next.End, next.AtEnd
	case next.End == p.End:
		p.AtEnd += next.AtEnd
	}
	p.Recordings, p.Steps = p.Recordings+next.Recordings, append(p.Steps, next.Steps...)
}

// Step returns that of the median recording, or none if none is measured twice.
func (p Pace) Step() calendar.Step {
	left := lo.SumBy(p.Steps, func(s sharedStep) int { return s.Recordings }) / 2
	for _, s := range slices.SortedStableFunc(slices.Values(p.Steps), func(a, b sharedStep) int { return cmp.Compare(a.Step.Length, b.Step.Length) }) {
		if left -= s.Recordings; left < 0 {
			return s.Step
		}
	}
	return calendar.Step{}
}

// PlaceOrigins makes v a backtest, whose folds are origins a horizon of steps apart. The last horizon ends with the data.
// Recordings that have their own clocks, and end at different times, each count back from their own end.
func (v *Validation) PlaceOrigins(origins, horizon int, step calendar.Step, p Pace, sharedClock bool) {
	v.Folds, v.Horizon, v.Step, v.Ahead = origins, horizon, step.Length, step
	if v.FromEnd = !sharedClock && 2*p.AtEnd <= p.Recordings; !v.FromEnd {
		v.End = p.End
	}
	for fold := range origins {
		v.Origins = append(v.Origins, v.after(fold, 0))
	}
}

// after returns the time so many steps after a fold's origin. All count back from the end, as months are of unequal lengths.
func (v Validation) after(fold, steps int) float64 {
	return v.Calendar.Add(v.End, v.Ahead, steps-(v.Folds-fold)*v.Horizon)
}

const (
	// sameTime is the share of a step within which only rounding parts two times.
	sameTime = 1e-6
	// A value that is this share of a step late still counts for its step, as clocks jitter and files round their times.
	jitter = 0.05
)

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
		return v.End + sameTime*v.Step
	}
	return v.Origins[fold] + sameTime*v.Step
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
			d.training, d.contexts = append(d.training, past), append(d.contexts, blankFrom(whole, len(past.Times)))
			d.whole, d.zeros = append(d.whole, whole), append(d.zeros, zero)
			asked = asked || countValues(whole) > shown
		}
	}
	if !asked {
		return division{training: d.training}
	}
	return d
}

// backtestRow returns the keys and the origin of a fold's rows.
func (v Validation) backtestRow(fold int) table.Backtest {
	row := table.Backtest{Cell: v.Cell(fold).Keys, Origin: v.Origins[fold]}
	if at, dated := v.Calendar.Instant(row.Origin); dated {
		local, _ := v.Calendar.Local(row.Origin)
		const daySeconds = 24 * 60 * 60
		row.Timestamp, row.Date = &at, new(int32(time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC).Unix()/daySeconds))
	}
	return row
}
