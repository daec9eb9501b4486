package calendar

import (
	"math"
	"slices"

	"github.com/samber/lo"
)

// A Survey finds what a run's series have in common. Its memory is bounded.
type Survey struct {
	Steps []tally
	Gaps  int  // of all the series, regular or not
	Timed bool // some time is not the start of a day
}

// A tally counts the gaps of the series that have about one step.
type tally struct {
	Step Step
	Gaps int
}

// Add takes in the ascending times at which a series was measured.
func (s *Survey) Add(c Calendar, times []float64) {
	times = recent(times)
	next := Survey{Gaps: max(len(times)-1, 0), Timed: slices.ContainsFunc(times, func(t float64) bool { return !c.startsDay(t) })}
	if step := c.StepOf(times); step.Regular() {
		next.Steps = []tally{{step, next.Gaps}}
	}
	s.Merge(next)
}

// Merge takes in the survey of some later series.
func (s *Survey) Merge(next Survey) {
	const mostSteps = 64
	s.Gaps, s.Timed = s.Gaps+next.Gaps, s.Timed || next.Timed
	for _, other := range next.Steps {
		i := slices.IndexFunc(s.Steps, func(t tally) bool {
			a, b := t.Step, other.Step
			return a.Months == b.Months && a.Closed == b.Closed && math.Abs(a.Length-b.Length) <= jitter/2*a.Length
		})
		switch {
		case i >= 0:
			if other.Gaps > s.Steps[i].Gaps {
				s.Steps[i].Step = other.Step
			}
			s.Steps[i].Gaps += other.Gaps
		case len(s.Steps) < mostSteps:
			s.Steps = append(s.Steps, other)
		}
	}
}

// Describe returns c with what the survey has found. A step is the run's if most of the regular series have it, and they are not rare.
func (s Survey) Describe(c Calendar) Calendar {
	const rare = 4
	usual := lo.MaxBy(s.Steps, func(a, b tally) bool { return a.Gaps > b.Gaps })
	if 2*usual.Gaps > lo.SumBy(s.Steps, func(t tally) int { return t.Gaps }) && rare*usual.Gaps >= s.Gaps {
		c.Step = usual.Step
	}
	c.Dates = c.Origin != nil && (!s.Timed || c.Step.Length >= c.Day())
	return c
}

// WithGaps completes the calendar of a run that had no survey, as far as its shortest, mean and longest gaps tell.
func (c Calendar) WithGaps(shortest, mean, longest float64) Calendar {
	if c.Step.Regular() || c.Dates || !(shortest > 0) {
		return c
	}
	least, most := shortest/c.Day(), longest/c.Day()
	c.Dates = c.startsDay(0) && isWhole(least, Rounding) && isWhole(most, Rounding) && least > Rounding
	months := math.Round(mean / c.Day() / monthDays)
	switch slip := monthSlip.Hours() / day.Hours(); {
	case longest-shortest <= Rounding*shortest:
		c.Step = Step{Length: c.simplest([]float64{shortest, longest})}
	case c.Dates && least > months*monthDays-slip && most < months*monthDays+slip:
		c.Step = Step{Length: months * monthDays * c.Day(), Months: int(months)}
	}
	return c
}

func (c Calendar) startsDay(t float64) bool {
	at, dated := c.wall(t)
	return dated && at.Equal(at.Truncate(day))
}
