package chart

import (
	"fmt"
	"math"
	"time"
)

const (
	day          = 24 * time.Hour
	monthSeconds = 365.25 / 12 * 24 * 60 * 60
)

// A stride is the interval between the ticks of an axis of dates: so many months, or else a duration.
type stride struct {
	months int
	length time.Duration
}

// strideOver returns the shortest round one of so many seconds or more.
func strideOver(seconds float64) stride {
	for _, unit := range []struct {
		length time.Duration
		counts []int
	}{
		{time.Millisecond, []int{1, 2, 5, 10, 20, 50, 100, 200, 500}}, {time.Second, []int{1, 2, 5, 10, 15, 30}},
		{time.Minute, []int{1, 2, 5, 10, 15, 30}}, {time.Hour, []int{1, 2, 3, 6, 12}}, {day, []int{1, 2, 3, 7, 14}},
	} {
		for _, count := range unit.counts {
			if length := time.Duration(count) * unit.length; length.Seconds() >= seconds {
				return stride{length: length}
			}
		}
	}
	for _, months := range []int{1, 2, 3, 4, 6} {
		if float64(months)*monthSeconds >= seconds {
			return stride{months: months}
		}
	}
	return stride{months: 12 * int(roundStep(math.Max(seconds/monthSeconds/12, 1)))}
}

// tick returns the one with a number, on the local clock. Tick 0 is the last round date that is no later than from: a Monday, for weeks.
func (s stride) tick(from time.Time, i int) time.Time {
	year, month, date := from.Date()
	if s.months > 0 {
		return time.Date(0, time.Month(1+((12*year+int(month)-1)/s.months+i)*s.months), 1, 0, 0, 0, 0, from.Location())
	}
	// Truncate counts from the zero time, which is a Monday's midnight.
	at := time.Date(year, month, date, from.Hour(), from.Minute(), from.Second(), from.Nanosecond(), time.UTC).Truncate(s.length).Add(time.Duration(i) * s.length)
	return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), from.Location())
}

// label names a tick by the largest part of its date that it begins.
func (s stride) label(at time.Time) string {
	switch {
	case s.months > 0 && at.Month() == time.January:
		return at.Format("2006")
	case s.months > 0:
		return at.Format("Jan")
	case at.Format("15:04:05.999") == "00:00:00":
		return at.Format("2 Jan")
	case s.length >= time.Minute:
		return at.Format("15:04")
	case s.length >= time.Second:
		return at.Format(time.TimeOnly)
	}
	return at.Format("04:05.000")
}

// dateTicks returns round dates, and what their labels leave unsaid. It returns none if the range is not one of dates.
func (s scale) dateTicks(most int) (ticks []tick, unsaid string) {
	from, dated := s.Calendar.Local(s.low)
	to, inRange := s.Calendar.Local(s.high)
	if !dated || !inRange {
		return nil, ""
	}
	by := strideOver((s.high - s.low) / s.Calendar.Count(1) / float64(most))
	var first, last time.Time
	for i := range most + 2 {
		if at := by.tick(from, i); !at.Before(from) && !at.After(to) && (ticks == nil || at.After(last)) {
			last = at
			if ticks == nil {
				first = at
			}
			ticks = append(ticks, tick{s.Calendar.Since(at), by.label(at)})
		}
	}
	layout := "2006"
	switch {
	case ticks == nil || by.months > 0 && (first.Year() < last.Year() || first.Month() == time.January):
		return ticks, ""
	case by.months == 0 && by.length < time.Second:
		layout = "2 Jan 2006, 15:04"
	case by.months == 0 && by.length < day:
		layout = "2 Jan 2006"
	}
	if start, end := first.Format(layout), last.Format(layout); start != end {
		return ticks, fmt.Sprintf("%s to %s", start, end)
	}
	return ticks, first.Format(layout)
}

// label returns the axis's own, with any part of the dates that its ticks leave out.
func (s scale) label(ticks int) string {
	if _, unsaid := s.dateTicks(ticks); unsaid != "" {
		return s.Label + ", " + unsaid
	}
	return s.Label
}
