package reader

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"condp/internal/calendar"
)

// A zoneDay is a day of UTC, and an offset in seconds that some time was written with on it.
type zoneDay struct{ Day, Offset int64 }

// offsets has the first and the last such time, as Unix seconds. That is enough to tell when the clocks changed.
type offsets map[zoneDay][2]int64

func (o *offsets) note(key zoneDay, span [2]int64) {
	if *o == nil {
		*o = offsets{}
	}
	if known, ok := (*o)[key]; ok {
		span = [2]int64{min(span[0], known[0]), max(span[1], known[1])}
	}
	(*o)[key] = span
}

func (o *offsets) merge(other offsets) {
	for key, span := range other {
		o.note(key, span)
	}
}

func (o *offsets) noteInstant(at time.Time, offset time.Duration) {
	o.note(zoneDay{at.Unix() / daySeconds, int64(offset.Seconds())}, [2]int64{at.Unix(), at.Unix()})
}

// fit reports whether all are those of a zone.
func (o offsets) fit(name string) bool {
	zone := calendar.Location(name)
	for key, span := range o {
		for _, at := range span {
			if _, offset := time.Unix(at, 0).In(zone).Zone(); int64(offset) != key.Offset {
				return false
			}
		}
	}
	return true
}

// zone returns the one offset if there is only that, or else a zone whose clocks change as they do, or "".
func (o offsets) zone() string {
	distinct := lo.Uniq(lo.Map(slices.Collect(maps.Keys(o)), func(key zoneDay, _ int) int64 { return key.Offset }))
	if len(distinct) == 1 {
		return time.Time{}.In(time.FixedZone("", int(distinct[0]))).Format(calendar.OffsetLayout)
	}
	return lo.FindOrElse(calendar.ChangingZones, "", o.fit)
}

// declaredZone returns the zone that Parquet and Arrow files give their times, if all give the same one and it is not UTC.
func (s *Source) declaredZone() string {
	zones := lo.Uniq(lo.Map(s.Parts, func(p *Part, _ int) string { return p.Columns[p.Time].Zone }))
	if len(zones) > 1 || calendar.Location(zones[0]) == nil || slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "+00:00"}, zones[0]) {
		return ""
	}
	return zones[0]
}

// resolveZone finds that of the local clock, unless a flag has named it. A run keeps its own, except that one which
// has seen a single offset learns of summer time when it comes.
func (s *Source) resolveZone() {
	c, declared := &s.Mapping.Calendar, s.declaredZone()
	var written, universal offsets
	for _, p := range s.Parts {
		written.merge(p.Offsets[p.order(c.Order)])
		universal.merge(p.Universal[p.order(c.Order)])
	}
	// Times with no offset are in UTC if they stand beside others that have one.
	open := c.Zone == "" && !s.Given.Resolved && !s.dating().Naive
	var seen offsets
	if only, err := time.Parse(calendar.OffsetLayout, c.Zone); err == nil && c.ZoneFound && c.Origin != nil {
		_, seconds := only.Zone()
		seen.noteInstant(*c.Origin, time.Duration(seconds)*time.Second)
		open = true
	}
	seen.merge(written)
	if open && declared != "" && seen.fit(declared) {
		c.Zone, c.ZoneFound = declared, true
	} else if open && len(written) > 0 {
		universal.merge(seen) // Z is London's winter, if that fits.
		if zone := cmp.Or(universal.zone(), seen.zone()); zone != "" {
			c.Zone, c.ZoneFound = zone, true
		}
	}
	if !written.fit(c.Zone) && (c.ZoneFound || c.Zone == "") {
		s.notice("days are those of %s, though the times have other offsets too; to choose a zone, fit with --time-zone", cmp.Or(c.Zone, "UTC"))
	} else if c.Zone != "" && c.Zone != "+00:00" {
		s.notice("days, and times with no offset, are those of the zone %s", c.Zone)
	}
}
