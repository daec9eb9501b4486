package calendar

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // for a worker that has no database of zones
)

// OffsetLayout spells a zone that is only an offset from UTC.
const OffsetLayout = "-07:00"

// ChangingZones has a zone for each common way in which clocks change, with the more populous first.
var ChangingZones = []string{
	"Europe/Berlin", "Europe/London", "Europe/Athens", "Atlantic/Azores", "America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles",
	"America/Anchorage", "America/Halifax", "America/St_Johns", "America/Mexico_City", "America/Havana", "America/Santiago", "America/Sao_Paulo",
	"America/Asuncion", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland", "Asia/Jerusalem", "Africa/Cairo", "Asia/Beirut", "Africa/Casablanca",
	"Asia/Tehran", "Europe/Moscow", "Europe/Istanbul",
}

var locations sync.Map // by name

// Location returns the zone that has a name such as Europe/Berlin or +05:30, or nil. No name is UTC.
func Location(name string) *time.Location {
	if name == "" {
		return time.UTC
	}
	if known, ok := locations.Load(name); ok {
		return known.(*time.Location)
	}
	var zone *time.Location
	if at, err := time.Parse(OffsetLayout, name); err == nil {
		_, offset := at.Zone()
		zone = time.FixedZone(name, offset)
	} else if name != "Local" { // which differs between machines
		zone, _ = time.LoadLocation(name)
	}
	locations.Store(name, zone)
	return zone
}

func (c Calendar) location() *time.Location {
	if zone := Location(c.Zone); zone != nil {
		return zone
	}
	return time.UTC
}

// Local is like Instant, but the date and the clock of its result are those of the place where the data were measured.
func (c Calendar) Local(t float64) (time.Time, bool) {
	at, dated := c.Instant(t)
	return at.In(c.location()), dated
}

// wall returns the time at which a clock in UTC shows what the local one does at t. Its days all have 24 hours.
func (c Calendar) wall(t float64) (time.Time, bool) {
	if c.Zone == "" {
		return c.Instant(t)
	}
	at, dated := c.Local(t)
	_, offset := at.Zone()
	return at.Add(time.Duration(offset) * time.Second).UTC(), dated
}

// OnClock returns the instant at which the local clock shows what one in UTC does at wall. Of an hour
// that comes twice it is the first, and one that is skipped is taken as if the clock had not yet changed.
func (c Calendar) OnClock(wall time.Time) time.Time {
	if c.Zone == "" {
		return wall
	}
	zone := c.location()
	offsetAt := func(at time.Time) time.Duration {
		_, offset := at.In(zone).Zone()
		return time.Duration(offset) * time.Second
	}
	before, after := offsetAt(wall.Add(-day)), offsetAt(wall.Add(day))
	if offsetAt(wall.Add(-before)) != before && offsetAt(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}

// Agrees reports whether the clocks of a zone show what c's do at time 0.
func (c Calendar) Agrees(zone string) bool {
	other := c
	other.Zone = zone
	return other.Format(0) == c.Format(0)
}

// MayComeTwice reports whether t is in an hour that the local clock repeats, or if the zone is unknown, that any common one does.
func (c Calendar) MayComeTwice(t float64) bool {
	wall, dated := c.wall(t)
	repeats := func(zone string) bool {
		first := Calendar{Zone: zone}.OnClock(wall).In(Location(zone))
		return first.Add(time.Hour).Hour() == first.Hour()
	}
	return dated && (c.Zone != "" && repeats(c.Zone) || c.Zone == "" && slices.ContainsFunc(ChangingZones, repeats))
}

// Date returns the local date of a time, as the days since 1970 that Parquet and Arrow store. It is nil unless the data are whole dates.
func (c Calendar) Date(t float64) *int32 {
	if !c.Dates {
		return nil
	}
	at, dated := c.wall(t)
	if !dated {
		return nil
	}
	return new(int32(at.Truncate(day).Unix() / int64(day.Seconds())))
}
