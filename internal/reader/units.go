package reader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"condp/internal/calendar"
	"condp/schemas/input"
)

// TimeUnit returns what the times count, if a calendar, a row of units or the column's name says.
func TimeUnit(m input.Mapping) string {
	return cmp.Or(m.Calendar.Unit, m.Units.Time, timeUnitIn(m.Time))
}

// timeUnitIn returns "h" for the likes of "Time (hours)", or "".
func timeUnitIn(name string) string {
	unit, _ := calendar.UnitOf(unitKey(strings.TrimPrefix(name, withoutUnit(name))))
	return unit
}

var unitSpellings = strings.NewReplacer(" ", "", "(", "", ")", "", "[", "", "]", "", "^", "", "μ", "u")

// unitKey gives one spelling to "[µg/L]" and "ug/l", and to "h" and "Hours". It is "" for no unit.
func unitKey(unit string) string {
	key := unitSpellings.Replace(fold(unit))
	if isPlaceholder(key) || isMissing(key) {
		return ""
	}
	short, _ := calendar.UnitOf(strings.TrimSuffix(key, "."))
	return cmp.Or(short, key)
}

// resolveUnits refuses a column whose unit is not that of the run or of another file, and records the units of a new run.
func (s *Source) resolveUnits() (err error) {
	known, found := s.Given.Units, input.Units{}
	if !s.Clocks && s.Mapping.Calendar.Origin == nil { // Dates and clock times carry their own.
		run := ""
		if s.Given.Resolved {
			run = TimeUnit(s.Given)
		}
		for _, p := range s.Parts {
			if c := &p.Columns[p.Time]; run != "" && c.Unit == "" {
				c.Unit = timeUnitIn(c.Name)
			}
		}
		if found.Time, err = s.sharedUnit(run, func(p *Part) int { return p.Time }); err != nil {
			return err
		}
	}
	found.States, err = s.sharedUnits(known.States, len(s.Mapping.States), func(p *Part, channel int) int { return p.ColumnOf(channel) })
	if err != nil {
		return err
	}
	found.Drivers, err = s.sharedUnits(known.Drivers, len(driversOf(&s.Mapping)), func(p *Part, i int) int { return p.Drivers[i] })
	if !s.Given.Resolved {
		s.Mapping.Units = found
	}
	return err
}

// sharedUnits returns the units of n columns, or nil if none has one.
func (s *Source) sharedUnits(run []string, n int, column func(*Part, int) int) (units []string, err error) {
	units = make([]string, n)
	copy(units, run)
	for i := range units {
		if units[i], err = s.sharedUnit(units[i], func(p *Part) int { return column(p, i) }); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(units, func(unit string) bool { return unit != "" }) {
		return nil, nil
	}
	return units, nil
}

// sharedUnit returns the one unit that the run and the files give a column.
func (s *Source) sharedUnit(unit string, column func(*Part) int) (string, error) {
	where := "the run"
	for _, p := range s.Parts {
		i := column(p)
		if i < 0 || unitKey(p.Columns[i].Unit) == "" {
			continue
		}
		own := p.Columns[i].Unit
		if unit == "" {
			unit, where = own, p.Path
		} else if unitKey(own) != unitKey(unit) {
			return "", p.Mistake(p.UnitsRow, i, fmt.Sprintf("the unit is %s here, and %s in %s", Quote(own), Quote(unit), where), fmt.Sprintf("Convert the column to %s, and write that as its unit.", Quote(unit)))
		}
	}
	return unit, nil
}
