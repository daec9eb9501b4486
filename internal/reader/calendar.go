package reader

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"condp/internal/calendar"
	"condp/schemas/input"
)

const day, daySeconds = 24 * time.Hour, 24 * 60 * 60

// A Calendar turns dates and clock times into numbers, and back.
type Calendar input.Calendar

// unit returns the short name and the length of c.Unit, or zeros.
func (c Calendar) unit() (string, time.Duration) { return calendar.UnitOf(c.Unit) }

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
func (c Calendar) Day() float64 { return calendar.Calendar(c).Day() }

func (c Calendar) count(seconds float64) float64 { return calendar.Calendar(c).Count(seconds) }

// since avoids time.Duration, which spans only 292 years.
func (c Calendar) since(at time.Time) float64 { return calendar.Calendar(c).Since(at) }

// Instant returns the date of a time to the microsecond, or false if there is
// none in the years 1 to 9999.
func (c Calendar) Instant(t float64) (time.Time, bool) { return calendar.Calendar(c).Instant(t) }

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
