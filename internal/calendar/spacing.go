package calendar

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
)

const (
	// recentTimes is how many of a series' last times decide its step: enough for a working week, at a cost that does not grow.
	recentTimes = 100
	// jitter is the share of a step by which a logger's gaps may miss it.
	jitter = 0.1
	// keeping is the share of the gaps that must be whole steps. The rest allows for an extra reading, or a restart.
	keeping = 0.9
	// monthSlip is how far a monthly date may be from its day: the last working day is within a long weekend of the last.
	monthSlip = 3 * day
)

// StepOf returns the step of some ascending times, of which some may be missing or repeated.
func (c Calendar) StepOf(times []float64) Step {
	times = recent(times)
	if len(times) < 2 {
		return Step{}
	}
	gaps := gapsOf(times)
	dates, onClock := c.onClock(times)
	if s, ok := c.monthly(dates); ok {
		return s
	}
	// Across a change of the clocks, a regular series has one odd gap on the clock that it does not follow.
	clockGaps := gapsOf(onClock)
	elapsed := c.Zone != "" && c.uneven(gaps) < c.uneven(clockGaps)
	if closed := c.closedDays(dates, clockGaps); closed != 0 {
		return Step{Length: c.Day(), Closed: closed}
	}
	if length, ok := c.usualGap(clockGaps); ok && !elapsed && c.followsClock(Step{Length: length}) {
		return Step{Length: length}
	}
	length, ok := c.usualGap(gaps)
	return Step{Length: length, Irregular: !ok, Elapsed: ok && elapsed && c.followsClock(Step{Length: length})}
}

// StepFor returns the step by which a series goes on: the run's, unless its times show another. If neither has one, it is not Regular.
func (c Calendar) StepFor(times []float64) Step {
	// Two times always have a step. Those that keep to the run's may only seem to have one k times as long, as some
	// are missing: each gap after the first has odds of k to 1 against that.
	const fewest, odds = 3, 30
	times = recent(times)
	own := c.StepOf(times)
	switch {
	case len(times) < fewest, !own.Regular():
		return c.Step
	case own == c.Step, !c.Step.Regular(), !c.keepsTo(c.Step, times):
		return own
	case math.Pow(own.Length/c.Step.Length, float64(len(times)-2)) >= odds, own.Closed&^c.Step.Closed != 0:
		return own
	case own.Months > 0 && own.Months == c.Step.Months && own.Day != c.Step.Day:
		return own
	}
	run := c.Step
	run.Elapsed = run.Elapsed || own.Elapsed
	return run
}

// recent returns the last distinct ones.
func recent(times []float64) []float64 {
	distinct := make([]float64, 0, min(len(times), recentTimes))
	for i := len(times) - 1; i >= 0 && len(distinct) < recentTimes; i-- {
		if i == 0 || times[i] != times[i-1] {
			distinct = append(distinct, times[i])
		}
	}
	slices.Reverse(distinct)
	return distinct
}

// gapsOf returns them sorted.
func gapsOf(times []float64) []float64 {
	gaps := floats.SubTo(make([]float64, len(times)-1), times[1:], times[:len(times)-1])
	slices.Sort(gaps)
	return gaps
}

// onClock returns what the local clock shows at each time, as a date and in the calendar's unit. Numbers have no dates.
func (c Calendar) onClock(times []float64) (dates []time.Time, counts []float64) {
	dates, counts = make([]time.Time, 0, len(times)), make([]float64, 0, len(times))
	for _, t := range times {
		at, dated := c.wall(t)
		if !dated {
			return nil, times
		}
		dates, counts = append(dates, at), append(counts, c.Since(at))
	}
	return dates, counts
}

// uneven counts the sorted gaps that are no multiple of the median one, to within half the hour by which clocks change.
func (c Calendar) uneven(gaps []float64) int {
	median := gaps[(len(gaps)-1)/2]
	return lo.CountBy(gaps, func(gap float64) bool {
		return c.seconds(math.Abs(math.Remainder(gap, median))) > time.Hour.Seconds()/2
	})
}

// usualGap returns the shortest common one among some sorted gaps of which the others are multiples, or else their median.
func (c Calendar) usualGap(gaps []float64) (gap float64, regular bool) {
	// A common gap is half of them, or a fifth if that is too many for chance.
	const many, fifth = 8, 5
	upTo := func(limit float64) int { return sort.Search(len(gaps), func(i int) bool { return gaps[i] > limit }) }
	for i := upTo(0); i < len(gaps); i = upTo(gaps[i]) {
		middle := gaps[(i+upTo(gaps[i]*(1+2*jitter))-1)/2]
		alike := gaps[upTo(middle*(1-jitter)):upTo(middle*(1+jitter))]
		if n := len(alike); 2*n >= len(gaps) || n >= many && fifth*n >= len(gaps) {
			if gap := c.simplest(alike); areMultiples(gaps, gap) {
				return gap, true
			}
		}
	}
	return gaps[(len(gaps)-1)/2], false
}

func areMultiples(gaps []float64, step float64) bool {
	whole := lo.CountBy(gaps, func(gap float64) bool { return gap > step/2 && isWhole(gap/step, jitter) })
	return float64(whole) >= keeping*float64(len(gaps))
}

// simplest returns the roundest length that is within the doubt of some sorted gaps' mean.
func (c Calendar) simplest(gaps []float64) float64 {
	const precision, mostDigits = 1e-12, 13
	n := float64(len(gaps))
	mean := floats.Sum(gaps) / n
	doubt := max((gaps[len(gaps)-1]-gaps[0])/math.Sqrt(n), precision*mean)
	if c.Unit != "" {
		for _, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second, time.Millisecond} {
			whole := c.Count(math.Round(c.seconds(mean)/unit.Seconds()) * unit.Seconds())
			if math.Abs(whole-mean) <= max(doubt, Rounding*mean) {
				return whole
			}
		}
	}
	for digits := 1; digits <= mostDigits; digits++ {
		if short := rounded(mean, digits); math.Abs(short-mean) <= doubt {
			return short
		}
	}
	return mean
}

// monthly returns the step of dates that keep to one day of the month, or to the working day that is nearest to it.
func (c Calendar) monthly(dates []time.Time) (Step, bool) {
	const shortest = 28*day - 2*monthSlip
	if dates == nil || dates[1].Sub(dates[0]) < shortest {
		return Step{}, false
	}
	anchor, most := 0, 0
	for _, candidate := range lo.Uniq(append(lo.Map(dates, func(at time.Time, _ int) int { return at.Day() }), lastDay)) {
		if slices.ContainsFunc(dates, func(at time.Time) bool { return offMonthDay(at, candidate) > monthSlip }) {
			continue
		}
		exact := lo.CountBy(dates, func(at time.Time) bool { return offMonthDay(at, candidate) == 0 })
		if exact > most || exact == most && candidate > anchor {
			anchor, most = candidate, exact
		}
	}
	if 2*most <= len(dates) {
		return Step{}, false
	}
	months := gapsOf(lo.Map(dates, func(at time.Time, _ int) float64 {
		year, month, _ := nearestMonth(at, anchor).Date()
		return float64(12*year + int(month))
	}))
	// Every fourth week, or every thirtieth day, stays near a day of the month for a while.
	days := gapsOf(lo.Map(dates, func(at time.Time, _ int) float64 { return float64(at.Unix()) }))
	if months[0] == 0 || most < len(dates) && days[0] == days[len(days)-1] {
		return Step{}, false
	}
	usual := months[0] // Whole months need no allowance for jitter.
	if !areMultiples(months, usual) {
		usual = 1
	}
	return Step{Length: usual * monthDays * c.Day(), Months: int(usual), Day: anchor}, true
}

// closedDays returns the days of the week that a daily series never has, if too many of those pass for that to be chance.
func (c Calendar) closedDays(dates []time.Time, gaps []float64) uint8 {
	const weekend, weekendChance, otherChance = 1<<time.Saturday | 1<<time.Sunday, 1e-2, 1e-4
	if dates == nil || gaps[(len(gaps)-1)/2] >= (weekDays-jitter)*c.Day() || !areMultiples(gaps, c.Day()) || gaps[0] < c.Day()/2 {
		return 0
	}
	s, first := Step{Closed: 1<<weekDays - 1}, dates[0]
	for _, at := range dates {
		s.Closed &^= 1 << at.Weekday()
	}
	span := int(math.Round(floats.Sum(gaps)/c.Day())) + 1
	closed := 0
	for i := range weekDays {
		if s.closes(first.AddDate(0, 0, i)) {
			closed += (span - i + weekDays - 1) / weekDays
		}
	}
	// Laplace's rule gives the chance that an open day is missing.
	open := float64(span - closed)
	chance := math.Pow((open-float64(len(dates))+1)/(open+2), float64(closed))
	if chance <= otherChance || s.Closed == weekend && chance <= weekendChance {
		return s.Closed
	}
	return 0
}

// keepsTo reports whether some times could be what is left of a series with that step.
func (c Calendar) keepsTo(s Step, times []float64) bool {
	dates, onClock := c.onClock(times)
	if s.Months > 0 {
		own, ok := c.monthly(dates)
		return ok && own.Months%s.Months == 0
	}
	return !slices.ContainsFunc(dates, s.closes) && (areMultiples(gapsOf(times), s.Length) || areMultiples(gapsOf(onClock), s.Length))
}
