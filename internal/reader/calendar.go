package reader

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"condp/internal/calendar"
	"condp/schemas/input"
)

const day, daySeconds = 24 * time.Hour, 24 * 60 * 60

func checkCalendar(c input.Calendar) error {
	if name, _ := calendar.UnitOf(c.Unit); name == "" && (c.Unit != "" || c.Origin != nil) {
		return &Error{Problem: fmt.Sprintf("--time-unit is %s", Quote(c.Unit)), Advice: "Use ms, s, min, h, d, w or y."}
	}
	if c.Order != "" && !slices.Contains(dateOrders[:], c.Order) {
		return &Error{Problem: fmt.Sprintf("--date-order is %s", Quote(c.Order)), Advice: "Use dmy, mdy or ymd."}
	}
	return nil
}

// ParseTime reads a flag's time: a number, or a date or clock time if the data have such.
func ParseTime(in input.Calendar, flag, text string) (float64, error) {
	c := calendar.Calendar(in)
	text = strings.TrimSpace(text)
	if n := parseNumeral(text); !math.IsNaN(n.value) && !math.IsInf(n.value, 0) && !strings.Contains(text, ",") {
		return n.value, nil
	}
	s, ok := parseStamp(text)
	readings := s.readings(allOrders.narrowed(c.Order))
	switch {
	case ok && c.Origin != nil && len(readings) == 1:
		return c.Since(readings[0]), nil
	case ok && c.Origin == nil && c.Unit != "" && s.valid == 0:
		return c.Count(s.clock.Seconds()), nil
	case c.Origin != nil:
		return 0, &Error{Problem: fmt.Sprintf("%s is %s", flag, Quote(text)), Advice: "Give a finite time, or a date such as 2024-03-31T08:00."}
	}
	return 0, &Error{Problem: fmt.Sprintf("%s is %s, but must be a finite time", flag, Quote(text)), Advice: "Give a number in the unit of the data's times."}
}

// narrowed returns just the named order, if that is one of o.
func (o orders) narrowed(name string) orders {
	if i := slices.Index(dateOrders[:], name); i >= 0 && o.has(i) {
		return 1 << i
	}
	return o
}
