package calendar

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// A Step is the interval between a series' times. The zero Step is none.
type Step struct {
	Length float64 `json:"length"`           // in the calendar's unit; a typical one, if Months is set
	Months int     `json:"months,omitempty"` // of the calendar
	Day    int     `json:"day,omitempty"`    // of the month that those keep to; 31 is its last
	// Closed has a bit for each time.Weekday that a step of one day passes over.
	Closed uint8 `json:"closed,omitempty"`
	// Elapsed is set if the times keep to UTC when the local clock changes.
	Elapsed bool `json:"elapsed,omitempty"`
	// Irregular is set if the times keep to no step. Length is then their median gap.
	Irregular bool `json:"irregular,omitempty"`
}

const (
	monthDays = 365.25 / 12
	lastDay   = 31
	weekDays  = 7
	// Rounding is the share of a step within which two times are one. It lets 0.1 step to 0.3.
	Rounding = 1e-6
)

// Regular reports whether s is one to go on by.
func (s Step) Regular() bool { return s.Length > 0 && !s.Irregular }

func (s Step) closes(at time.Time) bool { return s.Closed>>at.Weekday()&1 == 1 }

// Spell writes a step as the likes of "3 months", "0.25 d" or "1 d, but no Saturday or Sunday".
func (c Calendar) Spell(s Step) string {
	switch {
	case s.Months == 1:
		return "1 month"
	case s.Months > 1:
		return fmt.Sprint(s.Months, " months")
	}
	text, joint := strings.TrimSpace(fmt.Sprintf("%.6g %s", s.Length, c.Unit)), ", but no "
	for weekday := range time.Weekday(weekDays) {
		weekday = (weekday + time.Monday) % weekDays
		if s.Closed>>weekday&1 == 1 {
			text, joint = text+joint+weekday.String(), " or "
		}
	}
	return text
}

// Add returns the time so many steps after t, or before it, with the bits that it would have if it were read from a file.
// A step of months leads from a month's last day to another's, and one of days keeps the time of day on the local clock.
func (c Calendar) Add(t float64, s Step, steps int) float64 {
	sum := t + float64(steps)*s.Length
	at, dated := c.wall(t)
	switch {
	case steps == 0:
		return t
	case !dated:
		return tidied(sum, Rounding*s.Length)
	case s.Months > 0:
		return c.Since(c.OnClock(s.addMonths(at, steps)))
	case s.Closed != 0:
		return c.Since(c.OnClock(s.addOpenDays(at, steps)))
	case c.followsClock(s):
		return c.Since(c.OnClock(time.Unix(at.Unix()+int64(steps)*int64(math.Round(c.seconds(s.Length))), int64(at.Nanosecond())).UTC()))
	}
	if at, dated := c.Instant(sum); dated && math.Abs(c.Since(at)-sum) <= Rounding*s.Length {
		return c.Since(at)
	}
	return sum
}

// followsClock reports whether s is whole days, or a part of one that is longer than the hour by which clocks change.
func (c Calendar) followsClock(s Step) bool {
	days := s.Length / c.Day()
	return c.Zone != "" && !s.Elapsed && c.seconds(s.Length) > time.Hour.Seconds()*(1+Rounding) && isWhole(max(days, 1/days), Rounding)
}

func isWhole(x, tolerance float64) bool { return math.Abs(x-math.Round(x)) <= tolerance }

func (s Step) addMonths(at time.Time, steps int) time.Time {
	day := s.Day
	if day == 0 || offMonthDay(at, day) > monthSlip {
		day = monthDay(at)
	}
	return onMonthDay(nearestMonth(at, day), steps*s.Months, day)
}

// monthDay returns the day of the month, or lastDay for its last.
func monthDay(at time.Time) int {
	if at.AddDate(0, 0, 1).Day() == 1 {
		return lastDay
	}
	return at.Day()
}

// onMonthDay moves a date by some months, and then to a day of that month or to its last.
func onMonthDay(at time.Time, months, day int) time.Time {
	last := at.AddDate(0, months+1, -at.Day())
	return last.AddDate(0, 0, min(day-last.Day(), 0))
}

// nearestMonth moves a date to the nearest that is on a day of the month.
func nearestMonth(at time.Time, day int) time.Time {
	return onMonthDay(at, int(math.Round(float64(at.Day()-day)/lastDay)), day)
}

func offMonthDay(at time.Time, day int) time.Duration { return nearestMonth(at, day).Sub(at).Abs() }

func (s Step) addOpenDays(at time.Time, steps int) time.Time {
	open, direction := weekDays-bits.OnesCount8(s.Closed), 1
	if steps < 0 {
		steps, direction = -steps, -1
	}
	weeks := (steps - 1) / max(open, 1)
	at = at.AddDate(0, 0, direction*weeks*weekDays)
	for left := steps - weeks*open; left > 0 && open > 0; {
		at = at.AddDate(0, 0, direction)
		if !s.closes(at) {
			left--
		}
	}
	return at
}

// tidied returns the decimal that a computed time stands for, if one lies within the tolerance: 0.3 for 3 × 0.1.
func tidied(t, tolerance float64) float64 {
	const digits = 14
	if short := rounded(t, digits); math.Abs(short-t) <= tolerance {
		return short
	}
	return t
}

func rounded(x float64, digits int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return short
}
