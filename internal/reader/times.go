package reader

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"time"
)

// dating sums up the dates in a file's time column.
type dating struct {
	excluded orders // in which some date does not exist
	earliest [len(dateOrders)]*time.Time
}

// noteDate records the date of a row, if it has one. Its mistakes are reported as the rows are read.
func (p *part) noteDate(cells []cell, row int) {
	if times := &p.profiles[p.time]; times.dates+times.compact == 0 {
		return
	}
	s, err := p.stamp(cells, row)
	if err != nil || s.valid == 0 {
		return
	}
	p.excluded |= allOrders &^ s.valid
	for i, at := range s.at {
		if s.valid.has(i) && (p.earliest[i] == nil || at.Before(*p.earliest[i])) {
			p.earliest[i] = new(at)
		}
	}
}

// stamp reads a row's time as a date or a clock time, and adds the --clock column to a date.
func (p *part) stamp(cells []cell, row int) (stamp, error) {
	text := cells[p.time].String()
	s, ok := parseStamp(text)
	if !ok {
		return s, p.mistake(row, p.time, quote(text)+" is no date or clock time", "Write it like 2024-03-31 08:30, or remove the row if it holds units, totals or notes.")
	}
	if p.clock < 0 {
		return s, nil
	}
	if s.valid == 0 || s.clock != 0 {
		return s, p.mistake(row, p.time, quote(text)+" has a clock time of its own", "With --clock, give --time a column of plain dates.")
	}
	text = cells[p.clock].String()
	clock, ok := parseStamp(text)
	if !ok || clock.valid != 0 {
		return s, p.mistake(row, p.clock, quote(text)+" is no clock time", "Write it like 08:30 or 8:30:15 PM.")
	}
	for i := range s.at {
		s.at[i] = s.at[i].Add(clock.clock)
	}
	return s, nil
}

// resolveTimes decides whether the times are numbers, clock times or dates, and how they count.
func (s *Source) resolveTimes(seen *survey) error {
	var all profile
	for _, p := range s.parts {
		all.merge(p.profiles[p.time])
	}
	c, first := (*Calendar)(&s.mapping.Calendar), s.parts[0]
	mistake := func(problem, advice string) error {
		return &Error{File: s.Name(), Column: first.columns[first.time].header, Problem: problem, Advice: advice}
	}
	// Read as numbers, the days on either side of a month's end would be 70 apart.
	if all.compact == all.numbers && (!s.given.Resolved || c.Unit != "") {
		all.dates, all.numbers = all.dates+all.compact, 0
	}
	stamped := all.dates+all.clocks > all.numbers
	dated := stamped && all.dates >= all.clocks
	switch {
	case s.given.Resolved && c.Origin != nil && !dated:
		return mistake("the times are not dates, and the run's were", "Give dates, or name a column of them with --time.")
	case s.given.Resolved && c.Unit == "" && stamped:
		return mistake("the times are dates or clock times, and the run's were numbers", "Say what those numbers counted with --time-unit, such as h or d.")
	case !dated && first.clock >= 0:
		return mistake("the times are not dates", "With --clock, give --time a column of plain dates.")
	case !stamped:
		if c.Unit != "" && !s.given.Resolved {
			s.notice("the times are numbers, which --time-unit leaves as they are")
		}
		const serial2000, serial2050 = 36526, 54789
		if serial2000 <= first.start && first.start < serial2050 {
			s.notice("the times are read as numbers; if they are a spreadsheet's dates, they count days, and formatting them as dates gives forecasts a timestamp")
		}
		c.Unit, _ = c.unit()
		return nil
	case !dated:
		c.Unit = cmp.Or(c.Unit, "h")
		c.Unit, _ = c.unit()
		s.clocks = true
		if !seen.elapsed {
			s.clockSteps = seen.clockSteps
		}
		s.notice("times are read as hours:minutes, and count %s from 0:00", c.Unit)
		return s.checkNoDates(seen)
	}
	c.Unit = cmp.Or(c.Unit, "d")
	c.Unit, _ = c.unit()
	return s.resolveDates()
}

// checkNoDates refuses clock times whose dates are in another column, as the days would be laid over one another.
func (s *Source) checkNoDates(seen *survey) error {
	for _, p := range s.parts {
		for i, c := range p.columns {
			if !p.isKey(i) && p.profiles[i].mostly(p.profiles[i].dates) && seen.varying(c.name) {
				clock := p.columns[p.time].name
				return &Error{
					File: p.path, Column: clock,
					Problem: fmt.Sprintf("it holds clock times, and their dates seem to be in %s", quote(c.name)),
					Advice:  fmt.Sprintf("Join the two with --time %s --clock %s.", shellWord(c.name), shellWord(clock)),
				}
			}
		}
	}
	return nil
}

// resolveDates finds the order of day and month, and the origin.
func (s *Source) resolveDates() error {
	c, shared := (*Calendar)(&s.mapping.Calendar), allOrders
	for _, p := range s.parts {
		if shared &^= p.excluded; p.excluded == allOrders {
			return &Error{File: p.path, Column: p.columns[p.time].header, Problem: "some dates have the day first, and others the month", Advice: "Write them all like 2024-03-31."}
		}
	}
	if shared = c.allowed(shared); bits.OnesCount8(uint8(shared)) == 1 {
		c.Order = dateOrders[bits.TrailingZeros8(uint8(shared))]
	}
	if c.Origin == nil {
		for _, p := range s.parts {
			at := p.earliest[bits.TrailingZeros8(uint8(c.allowed(allOrders&^p.excluded)))]
			if at != nil && (c.Origin == nil || at.Before(*c.Origin)) {
				c.Origin = at
			}
		}
	}
	if c.Origin == nil {
		c.Origin = new(time.Time) // No date could be read, and the rows will say why.
	}
	if c.Order != "" {
		s.notice("dates that could be read in several ways are read as %s", c.Order)
	}
	s.notice("times count %s from %s", c.Unit, c.Origin.Format(time.RFC3339Nano))
	return nil
}

// unitLike matches the likes of "h", "(days)" and "[mg/l]".
var unitLike = regexp.MustCompile(`^(\(.*\)|\[.*\]|\pL{1,7})$`)

// timeOf reads a row's time.
func (r *rowMaker) timeOf(cells []cell, row int) (float64, error) {
	n, c := cells[r.time].numeral(), Calendar(r.mapping.Calendar)
	switch {
	case !n.word && math.IsNaN(n.value):
		return 0, r.mistake(row, r.time, fmt.Sprintf("the time is missing (%s)", quote(cells[r.time].String())), "Give the row a time, or remove it.")
	case n.word && unitLike.MatchString(cells[r.time].text):
		return 0, r.mistake(row, r.time, quote(cells[r.time].text)+" is no time", "Remove a row of units, totals or notes, or a second header. A unit may go in the header, as in time (h).")
	case c.Origin == nil && !r.clocks:
		return r.number(cells, row, r.time)
	}
	s, err := r.stamp(cells, row)
	if err != nil {
		return 0, err
	}
	mistake := func(problem, advice string) error {
		return r.mistake(row, r.time, quote(cells[r.time].text)+" "+problem, advice)
	}
	switch readings := s.readings(c.allowed(allOrders &^ r.excluded)); {
	case r.clocks != (s.valid == 0):
		return 0, mistake("is unlike the other times", "Give every row a date, or none.")
	case r.clocks:
		return c.count(s.clock.Seconds()), nil
	case len(readings) > 1:
		return 0, mistake(fmt.Sprintf("could be %s or %s", readings[0].Format("2 January 2006"), readings[1].Format("2 January 2006")), "Say which with --date-order dmy, mdy or ymd.")
	default:
		return c.since(readings[0]), nil
	}
}
