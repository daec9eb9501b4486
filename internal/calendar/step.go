package calendar

import (
	"slices"
	"time"
)

// A Step is the interval between a series' times. The zero Step is none.
type Step struct {
	Length float64 // in the calendar's unit; a typical one, if Months is set
	Months int     // of the calendar
}

// StepOf returns the usual step of some ascending times: whole months if they keep to one day of the month or to its end, and else their median gap.
func (c Calendar) StepOf(times []float64) Step {
	times = slices.Compact(slices.Clone(times))
	if len(times) < 2 {
		return Step{}
	}
	gaps := make([]float64, len(times)-1)
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
	}
	slices.Sort(gaps)
	step := Step{Length: gaps[(len(gaps)-1)/2]}
	if c.keepsToMonths(times) {
		const monthDays = 365.25 / 12
		step.Months = int(step.Length/c.Day()/monthDays + 0.5)
	}
	return step
}

func (c Calendar) keepsToMonths(times []float64) bool {
	first, _ := c.Local(times[0])
	sameDay, lastDay := true, true
	for _, t := range times {
		at, dated := c.Local(t)
		sameDay, lastDay = sameDay && at.Day() == first.Day(), lastDay && endsMonth(at)
		if !dated || !sameDay && !lastDay {
			return false
		}
	}
	return true
}

func endsMonth(at time.Time) bool { return at.AddDate(0, 0, 1).Day() == 1 }

// Add returns the time so many steps after t, or before it. A step of months leads from a month's last day to another's.
func (c Calendar) Add(t float64, s Step, steps int) float64 {
	at, dated := c.Local(t)
	if s.Months == 0 || !dated {
		return t + float64(steps)*s.Length
	}
	last := at.AddDate(0, 0, 1-at.Day()).AddDate(0, steps*s.Months+1, -1)
	if endsMonth(at) {
		return c.Since(last)
	}
	return c.Since(last.AddDate(0, 0, min(at.Day()-last.Day(), 0)))
}
