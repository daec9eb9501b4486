package reader

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/schemas/input"
)

const day, daySeconds = 24 * time.Hour, 24 * 60 * 60

func checkCalendar(c input.Calendar) error {
	if name, _ := calendar.UnitOf(c.Unit); name == "" && (c.Unit != "" || c.Origin != nil) {
		return &Error{Problem: fmt.Sprintf("--time-unit is %s", Quote(c.Unit)), Advice: "Use ms, s, min, h, d, w or y."}
	}
	if _, known := numbered[c.Order]; !known && c.Order != "" && c.Order != input.NoDates && !slices.Contains(dateOrders[:], c.Order) {
		return &Error{Problem: fmt.Sprintf("--date-order is %s", Quote(c.Order)), Advice: "Use dmy, mdy or ymd; or for the likes of 201804, ym, yq, yw or none."}
	}
	if calendar.Location(c.Zone) == nil {
		return &Error{Problem: fmt.Sprintf("--time-zone is %s", Quote(c.Zone)), Advice: "Use a name such as Europe/Berlin or UTC, or an offset such as +05:30."}
	}
	return nil
}

// ParseTime reads a flag's time: a number, or a date or clock time if the data have such. A month, a quarter or a week is its start.
func ParseTime(c input.Calendar, flag, text string) (float64, error) {
	start, _, err := ParseSpan(c, flag, text)
	return start, err
}

// ParseSpan is like [ParseTime], and also returns the end of such a period. For any other time the two are the same.
func ParseSpan(in input.Calendar, flag, text string) (start, end float64, err error) {
	c := calendar.Calendar(in)
	text = strings.TrimSpace(text)
	refuse := func(problem, advice string) (float64, float64, error) {
		return 0, 0, &Error{Problem: fmt.Sprintf("%s is %s%s", flag, Quote(text), problem), Advice: advice}
	}
	s, ok := parseStamp(text)
	if x := parseNumeral(text).value; !math.IsNaN(x) && !math.IsInf(x, 0) && !strings.Contains(text, ",") {
		if c.Origin == nil || strings.Trim(text, digits) != "" || !isCompactDate(x) && !mayBePeriod(x) {
			return x, x, nil
		}
		if order := orderOfRun(in); order != "" && mayBePeriod(x) {
			s, ok = numberedPeriod(x, order)
		}
		const longest = 100 * 365 // days that a number could be meant for
		switch far := x > longest*c.Day(); {
		case !ok && !far:
			return x, x, nil
		case !ok || !far && isCompactDate(x):
			return refuse(", which could be a date or a number of "+c.Unit, "Write a date like 2018-12-31, 2018-12, 2018-Q4 or 2018-W52, or a number with a decimal point.")
		}
	}
	readings := s.readings(allOrders.narrowed(c.Order))
	switch {
	case ok && c.Origin != nil && len(readings) == 1 && s.period != period{}:
		// The end lies before the next period by more than the rounding of any step, and after its own last reading.
		next := readings[0].AddDate(0, s.period.months, s.period.days)
		return s.in(c, readings[0]), s.in(c, next.Add(-lo.Ternary(c.Dates, time.Minute, time.Second))), nil
	case ok && c.Origin != nil && len(readings) == 1:
		start = s.in(c, readings[0])
	case ok && c.Origin == nil && c.Unit != "" && s.valid == 0:
		start = c.Count(s.clock.Seconds())
	case c.Origin != nil:
		return refuse("", "Give a finite time, or a date such as 2024-03-31T08:00.")
	default:
		return refuse(", but must be a finite time", "Give a number in the unit of the data's times.")
	}
	return start, start, nil
}

// narrowed returns just the named order, if that is one of o.
func (o orders) narrowed(name string) orders {
	if i := slices.Index(dateOrders[:], name); i >= 0 && o.has(i) {
		return 1 << i
	}
	return o
}
