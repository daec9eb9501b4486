package reader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"condp/schemas/input"
)

// TimeUnit returns what the times count, if a calendar, a row of units or the column's name says.
func TimeUnit(m input.Mapping) string {
	return cmp.Or(m.Calendar.Unit, m.Units.Time, timeUnitIn(m.Time))
}

// timeUnitIn returns "h" for the likes of "Time (hours)", or "".
func timeUnitIn(name string) string {
	unit, _ := Calendar{Unit: unitKey(strings.TrimPrefix(name, withoutUnit(name)))}.unit()
	return unit
}

var unitSpellings = strings.NewReplacer(" ", "", "(", "", ")", "", "[", "", "]", "", "^", "", "μ", "u")

// unitKey gives one spelling to "[µg/L]" and "ug/l", and to "h" and "Hours". It is "" for no unit.
func unitKey(unit string) string {
	key := unitSpellings.Replace(fold(unit))
	if isPlaceholder(key) || isMissing(key) {
		return ""
	}
	short, _ := Calendar{Unit: strings.TrimSuffix(key, ".")}.unit()
	return cmp.Or(short, key)
}

// resolveUnits refuses a column whose unit is not that of the run or of another file, and records the units of a new run.
func (s *Source) resolveUnits() (err error) {
	known, found := s.given.Units, input.Units{}
	if !s.clocks && s.mapping.Calendar.Origin == nil { // Dates and clock times carry their own.
		run := ""
		if s.given.Resolved {
			run = TimeUnit(s.given)
		}
		for _, p := range s.parts {
			if c := &p.columns[p.time]; run != "" && c.unit == "" {
				c.unit = timeUnitIn(c.name)
			}
		}
		if found.Time, err = s.sharedUnit(run, func(p *part) int { return p.time }); err != nil {
			return err
		}
	}
	found.States, err = s.sharedUnits(known.States, len(s.mapping.States), func(p *part, channel int) int { return p.columnOf(channel) })
	if err != nil {
		return err
	}
	found.Drivers, err = s.sharedUnits(known.Drivers, len(driversOf(&s.mapping)), func(p *part, i int) int { return p.drivers[i] })
	if !s.given.Resolved {
		s.mapping.Units = found
	}
	return err
}

// sharedUnits returns the units of n columns, or nil if none has one.
func (s *Source) sharedUnits(run []string, n int, column func(*part, int) int) (units []string, err error) {
	units = make([]string, n)
	copy(units, run)
	for i := range units {
		if units[i], err = s.sharedUnit(units[i], func(p *part) int { return column(p, i) }); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(units, func(unit string) bool { return unit != "" }) {
		return nil, nil
	}
	return units, nil
}

// sharedUnit returns the one unit that the run and the files give a column.
func (s *Source) sharedUnit(unit string, column func(*part) int) (string, error) {
	where := "the run"
	for _, p := range s.parts {
		i := column(p)
		if i < 0 || unitKey(p.columns[i].unit) == "" {
			continue
		}
		own := p.columns[i].unit
		if unit == "" {
			unit, where = own, p.path
		} else if unitKey(own) != unitKey(unit) {
			return "", p.mistake(p.unitsRow, i, fmt.Sprintf("the unit is %s here, and %s in %s", quote(own), quote(unit), where), fmt.Sprintf("Convert the column to %s, and write that as its unit.", quote(unit)))
		}
	}
	return unit, nil
}
