package reader

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"condp/schemas/input"
)

const day, daySeconds = 24 * time.Hour, 24 * 60 * 60

// timeUnits lists each unit's names, of which the first is the one remembered.
var timeUnits = []struct {
	names  []string
	length time.Duration
}{
	{[]string{"ms", "millisecond", "milliseconds"}, time.Millisecond},
	{[]string{"s", "sec", "secs", "second", "seconds"}, time.Second},
	{[]string{"min", "mins", "minute", "minutes"}, time.Minute},
	{[]string{"h", "hr", "hrs", "hour", "hours"}, time.Hour},
	{[]string{"d", "day", "days"}, day},
	{[]string{"w", "week", "weeks"}, 7 * day},
	{[]string{"y", "year", "years"}, 365*day + day/4},
}

// A Calendar turns dates and clock times into numbers, and back.
type Calendar input.Calendar

// unit returns the short name and the length of c.Unit, or zeros.
func (c Calendar) unit() (string, time.Duration) {
	for _, u := range timeUnits {
		if slices.Contains(u.names, strings.ToLower(c.Unit)) {
			return u.names[0], u.length
		}
	}
	return "", 0
}

func (c Calendar) check() error {
	if name, _ := c.unit(); name == "" && (c.Unit != "" || c.Origin != nil) {
		return &Error{Problem: fmt.Sprintf("--time-unit is %s", Quote(c.Unit)), Advice: "Use ms, s, min, h, d, w or y."}
	}
	if c.Order != "" && !slices.Contains(dateOrders[:], c.Order) {
		return &Error{Problem: fmt.Sprintf("--date-order is %s", Quote(c.Order)), Advice: "Use dmy, mdy or ymd."}
	}
	return nil
}

// Day returns how many units a day has, or 0 if there is no unit.
func (c Calendar) Day() float64 {
	if c.Unit == "" {
		return 0
	}
	return c.count(day.Seconds())
}

func (c Calendar) count(seconds float64) float64 {
	_, unit := c.unit()
	return seconds / unit.Seconds()
}

// since avoids time.Duration, which spans only 292 years.
func (c Calendar) since(at time.Time) float64 {
	return c.count(float64(at.Unix()-c.Origin.Unix()) + float64(at.Nanosecond()-c.Origin.Nanosecond())/1e9)
}

// Instant returns the date of a time to the microsecond, or false if there is
// none in the years 1 to 9999.
func (c Calendar) Instant(t float64) (time.Time, bool) {
	const tenThousandYears = 3.2e11
	_, unit := c.unit()
	seconds, fraction := math.Modf(t * unit.Seconds())
	if c.Origin == nil || !(math.Abs(seconds) < tenThousandYears) {
		return time.Time{}, false
	}
	at := time.Unix(c.Origin.Unix()+int64(seconds), int64(c.Origin.Nanosecond())+int64(fraction*1e9)).Round(time.Microsecond).UTC()
	return at, 1 <= at.Year() && at.Year() <= 9999
}

// Format writes a time as a user would look for it in a file: as a date, or else as a number with no exponent.
func (c Calendar) Format(t float64) string {
	if at, dated := c.Instant(t); dated {
		return strings.TrimSuffix(at.Format(time.DateTime), " 00:00:00")
	}
	if size := math.Abs(t); size != 0 && (size < 1e-6 || size > 1e20) {
		return strconv.FormatFloat(t, 'g', -1, 64)
	}
	return strconv.FormatFloat(t, 'f', -1, 64)
}

// ParseTime reads a flag's time: a number, or a date or clock time if the data have such.
func (c Calendar) ParseTime(flag, text string) (float64, error) {
	text = strings.TrimSpace(text)
	if n := parseNumeral(text); !math.IsNaN(n.value) && !math.IsInf(n.value, 0) && !strings.Contains(text, ",") {
		return n.value, nil
	}
	s, ok := parseStamp(text)
	readings := s.readings(c.allowed(allOrders))
	switch {
	case ok && c.Origin != nil && len(readings) == 1:
		return c.since(readings[0]), nil
	case ok && c.Origin == nil && c.Unit != "" && s.valid == 0:
		return c.count(s.clock.Seconds()), nil
	case c.Origin != nil:
		return 0, &Error{Problem: fmt.Sprintf("%s is %s", flag, Quote(text)), Advice: "Give a finite time, or a date such as 2024-03-31T08:00."}
	}
	return 0, &Error{Problem: fmt.Sprintf("%s is %s, but must be a finite time", flag, Quote(text)), Advice: "Give a number in the unit of the data's times."}
}

// allowed narrows the orders that a file's dates fit to c.Order, if that is one of them.
func (c Calendar) allowed(possible orders) orders {
	if i := slices.Index(dateOrders[:], c.Order); i >= 0 && possible.has(i) {
		return 1 << i
	}
	return possible
}
