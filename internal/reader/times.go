package reader

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"time"

	"condp/internal/calendar"
	"condp/internal/prose"
	"condp/schemas/input"
)

// A Dating sums up the dates in a file's time column.
type Dating struct {
	Excluded     orders                   // in which some date does not exist
	Earliest     map[int]time.Time        // by the index of an order
	Offsets      [len(dateOrders)]offsets // likewise
	Universal    [len(dateOrders)]offsets // and those that are written Z
	Zoned, Naive bool                     // some date says what its zone is, and some does not

	Numbered map[int]bool // the likes of 201812
	Short    map[int]bool // and of Dec-18, as months since the year 0
}

func (d *Dating) merge(next Dating) {
	d.Excluded, d.Zoned, d.Naive = d.Excluded|next.Excluded, d.Zoned || next.Zoned, d.Naive || next.Naive
	for order, at := range next.Earliest {
		d.noteInstant(order, at)
	}
	for order, written := range next.Offsets {
		d.Offsets[order].merge(written)
		d.Universal[order].merge(next.Universal[order])
	}
	for value := range next.Numbered {
		addTo(&d.Numbered, value)
	}
	for value := range next.Short {
		addTo(&d.Short, value)
	}
}

func addTo(set *map[int]bool, value int) {
	if *set == nil {
		*set = map[int]bool{}
	}
	(*set)[value] = true
}

// dating returns that of all the files.
func (s *Source) dating() (all Dating) {
	for _, p := range s.Parts {
		all.merge(p.Dating)
	}
	return all
}

func (d *Dating) noteInstant(order int, at time.Time) {
	if d.Earliest == nil {
		d.Earliest = map[int]time.Time{}
	}
	if earliest, ok := d.Earliest[order]; !ok || at.Before(earliest) {
		d.Earliest[order] = at
	}
}

func (d *Dating) noteStamp(s stamp) {
	d.Excluded, d.Zoned, d.Naive = d.Excluded|allOrders&^s.valid, d.Zoned || s.zoned, d.Naive || !s.zoned
	for i, at := range s.at {
		if !s.valid.has(i) {
			continue
		}
		d.noteInstant(i, at)
		if s.zoned && s.utc {
			d.Universal[i].noteInstant(at, 0)
		} else if s.zoned {
			d.Offsets[i].noteInstant(at, s.offset)
		}
	}
	if s.shortYear {
		addTo(&d.Short, 12*s.at[0].Year()+int(s.at[0].Month()-time.January))
	}
}

// noteDate records the date of a row, if it has one, given its time as a number. Its mistakes are reported as the rows are read.
func (p *Part) noteDate(cells []cell, row int, number float64) {
	times := &p.Profiles[p.Time]
	if times.Periods > 0 && mayBePeriod(number) {
		addTo(&p.Numbered, int(number))
	}
	if times.Dates+times.Compact == 0 {
		return
	}
	if s, err := p.stamp(cells, row); err == nil && s.valid != 0 {
		p.noteStamp(s)
	}
}

// stamp reads a row's time as a date or a clock time, and adds the --clock column to a date.
func (p *Part) stamp(cells []cell, row int) (stamp, error) {
	text := cells[p.Time].String()
	s, ok := parseStamp(text)
	if !ok {
		return s, p.Mistake(row, p.Time, Quote(text)+" is no date or clock time", "Write it like 2024-03-31 08:30, or remove the row if it holds units, totals or notes.")
	}
	if p.Clock < 0 {
		return s, nil
	}
	if s.valid == 0 || s.clock != 0 {
		return s, p.Mistake(row, p.Time, Quote(text)+" has a clock time of its own", "With --clock, give --time a column of plain dates.")
	}
	text = cells[p.Clock].String()
	clock, ok := parseStamp(text)
	if !ok || clock.valid != 0 {
		return s, p.Mistake(row, p.Clock, Quote(text)+" is no clock time", "Write it like 08:30 or 8:30:15 PM.")
	}
	s.zoning = clock.zoning
	return s.shifted(clock.clock), nil
}

// resolveTimes decides whether the times are numbers, clock times or dates, and how they count.
func (s *Source) resolveTimes(seen *Survey) error {
	var all profile
	for _, p := range s.Parts {
		all.merge(p.Profiles[p.Time])
	}
	c, first := &s.Mapping.Calendar, s.Parts[0]
	mistake := func(problem, advice string) error {
		return &Error{File: s.Name(), Column: first.Columns[first.Time].Header, Problem: problem, Advice: advice}
	}
	// Read as numbers, the days on either side of a month's end would be 70 apart.
	if all.Compact == all.Numbers && (!s.Given.Resolved || c.Unit != "") && c.Order != input.NoDates {
		all.Dates, all.Numbers = all.Dates+all.Compact, 0
	}
	if all.Periods > 0 && all.Periods == all.Numbers {
		if err := s.resolvePeriods(); err != nil {
			return err
		} else if s.Numbered != "" {
			all.Dates, all.Numbers = all.Dates+all.Periods, 0
		}
	}
	if c.Order == input.NoDates { // A run knows by its lack of an origin.
		c.Order = ""
	}
	stamped := all.Dates+all.Clocks > all.Numbers
	dated := stamped && all.Dates >= all.Clocks
	switch {
	case s.Given.Resolved && c.Origin != nil && !dated:
		return mistake("the times are not dates, and the run's were", "Give dates, or name a column of them with --time.")
	case s.Given.Resolved && c.Unit == "" && stamped:
		return mistake("the times are dates or clock times, and the run's were numbers", "Say what those numbers counted with --time-unit, such as h or d.")
	case !dated && c.Zone != "":
		return mistake("the times are not dates, so they have no zone", "Leave out --time-zone.")
	case !stamped && numbered[c.Order].name != nil:
		return mistake("the times are not all a year and two digits, such as 201804", "Correct them, or leave out --date-order.")
	case !dated && first.Clock >= 0:
		return mistake("the times are not dates", "With --clock, give --time a column of plain dates.")
	case !stamped:
		if c.Unit != "" && !s.Given.Resolved {
			s.notice("the times are numbers, which --time-unit leaves as they are")
		}
		const serial2000, serial2050 = 36526, 54789
		if serial2000 <= first.Start && first.Start < serial2050 {
			s.notice("the times are read as numbers; if they are a spreadsheet's dates, they count days, and formatting them as dates gives forecasts a timestamp")
		}
		c.Unit, _ = calendar.UnitOf(c.Unit)
		return nil
	case !dated:
		c.Unit = cmp.Or(c.Unit, "h")
		c.Unit, _ = calendar.UnitOf(c.Unit)
		s.Clocks, s.Elapsed = true, seen.Elapsed
		s.notice("times are read as hours:minutes, and count %s from 0:00", c.Unit)
		return s.checkNoDates(seen)
	}
	if IsRecords(s.Given) { // as in NONMEM, whose intervals and rates count so too
		c.Unit = cmp.Or(c.Unit, "h")
	}
	c.Unit = cmp.Or(c.Unit, "d")
	c.Unit, _ = calendar.UnitOf(c.Unit)
	return cmp.Or(s.checkShortYears(), s.resolveDates())
}

// checkNoDates refuses clock times whose dates are in another column, as the days would be laid over one another.
func (s *Source) checkNoDates(seen *Survey) error {
	for _, p := range s.Parts {
		for i, c := range p.Columns {
			if !p.isKey(i) && p.Profiles[i].mostly(p.Profiles[i].Dates) && s.varying(seen, c.Name) {
				clock := p.Columns[p.Time].Name
				return &Error{
					File: p.Path, Column: clock,
					Problem: fmt.Sprintf("it holds clock times, and their dates seem to be in %s", Quote(c.Name)),
					Advice:  fmt.Sprintf("Join the two with --time %s --clock %s.", prose.ShellWord(c.Name), prose.ShellWord(clock)),
				}
			}
		}
	}
	return nil
}

// order returns the index of one that the file's dates are read in, given the name of the run's.
func (d *Dating) order(name string) int {
	return bits.TrailingZeros8(uint8((allOrders &^ d.Excluded).narrowed(name)))
}

// resolveDates finds the order of day and month, and the origin.
func (s *Source) resolveDates() error {
	c, shared := &s.Mapping.Calendar, allOrders
	for _, p := range s.Parts {
		shared &^= p.Excluded
		if p.Excluded == allOrders {
			return &Error{File: p.Path, Column: p.Columns[p.Time].Header, Problem: "some dates have the day first, and others the month", Advice: "Write them all like 2024-03-31."}
		}
	}
	shared = shared.narrowed(c.Order)
	if bits.OnesCount8(uint8(shared)) == 1 {
		c.Order = dateOrders[bits.TrailingZeros8(uint8(shared))]
	}
	s.resolveZone()
	if c.Origin == nil {
		for _, p := range s.Parts {
			at, ok := p.Earliest[p.order(c.Order)]
			if !p.Zoned {
				at = calendar.Calendar(*c).OnClock(at)
			}
			if ok && (c.Origin == nil || at.Before(*c.Origin)) {
				c.Origin = &at
			}
		}
	}
	if c.Origin == nil {
		c.Origin = new(time.Time) // No date could be read, and the rows will say why.
	}
	if s.Numbered != "" {
		s.notice("the times are read as a year and its %s; if they are plain numbers, fit with --date-order none", numbered[s.Numbered].word)
	} else if slices.Contains(dateOrders[:], c.Order) {
		s.notice("dates that could be read in several ways are read as %s", c.Order)
	}
	s.notice("times count %s from %s", c.Unit, c.Origin.Format(time.RFC3339Nano))
	return nil
}

// unitLike matches the likes of "h", "(days)" and "[mg/l]".
var unitLike = regexp.MustCompile(`^(\(.*\)|\[.*\]|\pL{1,7})$`)

// timeOf reads a row's time.
func (r *rowMaker) timeOf(cells []cell, row int) (float64, error) {
	n, c := cells[r.Time].numeral(), calendar.Calendar(r.mapping.Calendar)
	switch {
	case !n.word && math.IsNaN(n.value):
		return 0, r.Mistake(row, r.Time, fmt.Sprintf("the time is missing (%s)", Quote(cells[r.Time].String())), "Give the row a time, or remove it.")
	case n.word && unitLike.MatchString(cells[r.Time].text):
		return 0, r.Mistake(row, r.Time, Quote(cells[r.Time].text)+" is no time", "Remove a row of units, totals or notes, or a second header. A unit may go in the header, as in time (h).")
	case c.Origin == nil && !r.source.Clocks:
		return r.number(cells, row, r.Time)
	}
	mistake := func(problem, advice string) error {
		return r.Mistake(row, r.Time, Quote(cells[r.Time].String())+" "+problem, advice)
	}
	if order := r.source.Numbered; order != "" && !n.word {
		s, ok := numberedPeriod(n.value, order)
		if !ok {
			return 0, mistake("is no "+numbered[order].word+" of its year", "Correct it, or write dates. If the times are something else, say what with --date-order ym, yq, yw or none.")
		}
		return s.in(c, s.at[0]), nil
	}
	s, err := r.stamp(cells, row)
	if err != nil {
		return 0, err
	}
	switch readings := s.readings((allOrders &^ r.Excluded).narrowed(c.Order)); {
	case r.source.Clocks != (s.valid == 0):
		return 0, mistake("is unlike the other times", "Give every row a date, or none.")
	case r.source.Clocks:
		return c.Count(s.clock.Seconds()), nil
	case len(readings) > 1:
		return 0, mistake(fmt.Sprintf("could be %s or %s", readings[0].Format("2 January 2006"), readings[1].Format("2 January 2006")), "Say which with --date-order dmy, mdy or ymd.")
	default:
		return s.in(c, readings[0]), nil
	}
}
