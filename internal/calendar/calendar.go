// Package calendar relates a run's times, which are numbers, to dates.
package calendar

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// units lists each unit's names, of which the first is the one remembered.
var units = []struct {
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

// A Calendar has the fields of input.Calendar, which explains them.
type Calendar struct {
	Unit      string     `json:"unit,omitempty"`
	Order     string     `json:"order,omitempty"`
	Origin    *time.Time `json:"origin,omitempty"`
	Zone      string     `json:"zone,omitempty"`
	ZoneFound bool       `json:"zone_found,omitempty"`
	Step      Step       `json:"step,omitzero"`
	Dates     bool       `json:"dates,omitempty"`
}

// UnitOf returns the short name and the length of a unit, or zeros.
func UnitOf(name string) (string, time.Duration) {
	for _, u := range units { // A run's own, which a model asks for at every row.
		if u.names[0] == name {
			return name, u.length
		}
	}
	for _, u := range units {
		if slices.Contains(u.names, strings.ToLower(name)) {
			return u.names[0], u.length
		}
	}
	return "", 0
}

// Day returns how many units a day has, or 0 if there is no unit.
func (c Calendar) Day() float64 {
	if c.Unit == "" {
		return 0
	}
	return c.Count(day.Seconds())
}

// Count returns so many seconds in units.
func (c Calendar) Count(seconds float64) float64 {
	_, unit := UnitOf(c.Unit)
	return seconds / unit.Seconds()
}

// seconds undoes Count.
func (c Calendar) seconds(t float64) float64 {
	_, unit := UnitOf(c.Unit)
	return t * unit.Seconds()
}

// Since returns the time of an instant. It avoids time.Duration, which spans only 292 years.
func (c Calendar) Since(at time.Time) float64 {
	return c.Count(float64(at.Unix()-c.Origin.Unix()) + float64(at.Nanosecond()-c.Origin.Nanosecond())/1e9)
}

// Instant returns the date of a time to the microsecond, or false if there is
// none in the years 1 to 9999.
func (c Calendar) Instant(t float64) (time.Time, bool) {
	const tenThousandYears, year1, year10000 = 3.2e11, -62135596800, 253402300800 // in seconds, and since 1970
	seconds, fraction := math.Modf(c.seconds(t))
	if c.Origin == nil || !(math.Abs(seconds) < tenThousandYears) {
		return time.Time{}, false
	}
	at := time.Unix(c.Origin.Unix()+int64(seconds), int64(c.Origin.Nanosecond())+int64(fraction*1e9)).Round(time.Microsecond).UTC()
	return at, year1 <= at.Unix() && at.Unix() < year10000
}

// Format writes a time as a user would look for it in a file: as a date, or else as a number with no exponent.
func (c Calendar) Format(t float64) string {
	if at, dated := c.Local(t); dated {
		return strings.TrimSuffix(at.Format(time.DateTime), " 00:00:00")
	}
	if size := math.Abs(t); size != 0 && (size < 1e-6 || size > 1e20) {
		return strconv.FormatFloat(t, 'g', -1, 64)
	}
	return strconv.FormatFloat(t, 'f', -1, 64)
}
